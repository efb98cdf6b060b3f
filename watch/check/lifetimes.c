// Handles that are used after their end, and whatever the program still holds at exit.
#include "check/check.h"
#include "check/finding.h"
#include "runtime/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    QUARANTINE = 2048, // so many later handles of a kind must die before an address is reused
    HANDLE_DEPTH = 9,  // a model makes thousands of descriptors a token
};

typedef struct record {
    tr_cell *cell;
    tr_handle_kind kind;
    int process;
    tr_site made, destroyed;
    struct record *next, *next_dead;
} record;

static record *oldest, *newest;
static struct {
    record *first, *last;
    int count;
} dead[TR_HANDLE_KINDS];

static record *find_unused(tr_handle_kind kind, size_t bytes)
{
    record *r = dead[kind].first;
    if (dead[kind].count > QUARANTINE) {
        dead[kind].first = r->next_dead;
        dead[kind].count--;
        return r;
    }
    r = tr_zeroed(1, sizeof *r);
    r->cell = tr_zeroed(1, sizeof *r->cell + bytes);
    r->cell->next = (tr_cell *)r;
    r->kind = kind;
    *(oldest ? &newest->next : &oldest) = r;
    return newest = r;
}

static int own_process;

static void note_process(void)
{
    own_process = getpid();
}

__attribute__((constructor)) static void follow_forks(void)
{
    note_process();
    pthread_atfork(NULL, NULL, note_process);
}

static tr_cell *take(tr_handle_kind kind, size_t bytes, const char *who)
{
    tr_site made;
    tr_take_site(&made, who, kind < TR_HANDLE_EXECUTOR ? HANDLE_DEPTH : TR_STACK_DEPTH);
    tr_lock_watch();
    record *r = find_unused(kind, bytes);
    r->made = made;
    r->process = own_process;
    tr_unlock_watch();
    return r->cell;
}

static void give_back(tr_cell *cell)
{
    record *r = (record *)cell->next;
    tr_site destroyed;
    tr_take_site(&destroyed, "", HANDLE_DEPTH);
    tr_lock_watch();
    r->destroyed = destroyed;
    r->next_dead = NULL;
    *(dead[r->kind].count++ ? &dead[r->kind].last->next_dead : &dead[r->kind].first) = r;
    dead[r->kind].last = r;
    tr_unlock_watch();
}

static void refused(tr_handle_kind kind, const void *handle, const char *who, const char *name)
{
    tr_site site;
    tr_take_site(&site, who, TR_STACK_DEPTH);
    tr_lock_watch();
    const record *r = dead[kind].first;
    while (r && r->cell + 1 != handle)
        r = r->next_dead;
    tr_finding finding = {TR_FOUND_DESTROYED_HANDLE, &site, name, r ? &r->destroyed : NULL,
                          .relation = "it was destroyed at"};
    if (r && kind == TR_HANDLE_EXECUTOR) {
        finding.kind = TR_FOUND_USED_EXECUTOR;
        finding.relation = "it was run or destroyed at";
        tr_report_finding(finding,
                          "is used up: phase 2 frees an executor, unless it is made repeatable");
    } else {
        tr_report_finding(finding, r ? "is an %s that was destroyed" : "is not an %s",
                          tr_handle_type_name(kind));
    }
    tr_unlock_watch();
}

const tr_handle_keeper tr_checked_handles = {take, give_back, refused};

static bool is_held(const record *r)
{
    return r->process == own_process && tr_is_live(r->kind, r->cell + 1);
}

// A context's own stream goes with it, and the context of aclrtSetDevice is never destroyed.
static bool is_runtimes(const record *r)
{
    const void *handle = r->cell + 1;
    if (r->kind == TR_HANDLE_CONTEXT)
        return ((const tr_context *)handle)->is_primary;
    for (const record *c = r->kind == TR_HANDLE_STREAM ? oldest : NULL; c; c = c->next)
        if (c->kind == TR_HANDLE_CONTEXT && is_held(c) &&
            ((const tr_context *)(c->cell + 1))->stream == handle)
            return true;
    return false;
}

static void report_block(const tr_allocation *block)
{
    if (!block->is_freed && block->process == own_process)
        tr_report_finding((tr_finding){TR_FOUND_LEAK, .site = &block->made},
                          "%zu bytes were never freed", block->bytes);
}

void tr_check_exit(void)
{
    tr_lock_watch();
    if (tr_has_queued_work())
        tr_finish_all_queues();
    tr_each_allocation(report_block);
    for (const record *r = oldest; r; r = r->next)
        if (is_held(r) && !is_runtimes(r))
            tr_report_finding((tr_finding){TR_FOUND_LEAK, .site = &r->made}, "an %s was never %s",
                              tr_handle_type_name(r->kind),
                              r->kind == TR_HANDLE_EXECUTOR ? "run or destroyed" : "destroyed");
    tr_unlock_watch();
}
