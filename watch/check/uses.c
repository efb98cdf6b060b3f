#include "check/uses.h"

#include "check/check.h"
#include "check/nan.h"
#include "check/pinned.h"
#include "check/runs.h"
#include "plan/overlap.h"

#include <stdlib.h>
#include <string.h>

tr_use *tr_new_use(const char *who, int most_accesses)
{
    tr_use *use = tr_zeroed(1, sizeof *use + most_accesses * sizeof *use->access);
    tr_take_site(&use->site, who, TR_STACK_DEPTH);
    return use;
}

tr_access *tr_add_access(tr_use *use, const char *name, const tr_view *view, const void *data)
{
    tr_span span;
    tr_checked_span(view, &span);
    tr_access *access = &use->access[use->accesses++];
    *access = (tr_access){.view = *view, .data = data};
    access->first = access->data + span.first;
    access->end = access->data + span.end;
    memcpy(access->name, name, strnlen(name, sizeof access->name - 1));
    return access;
}

static bool meets(const tr_access *access, const char *first, const char *end)
{
    return (uintptr_t)access->first < (uintptr_t)end && (uintptr_t)first < (uintptr_t)access->end;
}

static bool overlap(const tr_access *a, const tr_access *b)
{
    return meets(a, b->first, b->end) &&
           tr_views_overlap(&a->view, a->data, &b->view, b->data) == TR_OVERLAPS;
}

static bool conflict(const tr_access *a, const tr_access *b)
{
    bool has_writer = a->writes || b->writes;
    return a->is_workspace == b->is_workspace && (has_writer || a->is_workspace) && overlap(a, b);
}

typedef struct {
    const tr_access *own;
    tr_waiting found;
} search;

static bool find_conflict(const tr_use *other, void *context)
{
    search *s = context;
    for (int i = 0; i < other->accesses && !s->found.use; i++)
        if (conflict(s->own, &other->access[i]))
            s->found = (tr_waiting){other, &other->access[i]};
    return s->found.use;
}

static bool find_meeting(const tr_use *other, void *context)
{
    search *s = context;
    for (int i = 0; i < other->accesses; i++) {
        const tr_access *access = &other->access[i];
        if ((!s->found.use || access->writes) && overlap(access, s->own))
            s->found = (tr_waiting){other, access};
    }
    return s->found.use && s->found.access->writes;
}

tr_waiting tr_waiting_access(const char *first, size_t bytes)
{
    tr_access own = {
        .view = tr_rows_view(1, bytes, 0), .data = first, .first = first, .end = first + bytes};
    search s = {.own = &own};
    tr_any_unordered(NULL, find_meeting, &s);
    return s.found;
}

void tr_check_idle(const char *first, size_t bytes, const tr_site *site, const char *name)
{
    tr_waiting waiting = tr_waiting_access(first, bytes);
    if (!waiting.use)
        return;
    tr_report_finding((tr_finding){TR_FOUND_USE_AFTER_FREE, site, name, &waiting.use->site,
                                   "the work was queued by", .block = tr_allocation_at(first)},
                      "is freed while %s may still use it as %s; synchronise that stream first",
                      waiting.use->site.who, waiting.access->name);
    tr_finish_all_queues();
}

static bool only_reads(const tr_access *access)
{
    return !access->writes && !access->is_workspace;
}

static void check_order(const tr_queue *queue, const tr_use *use, const tr_access *access,
                        const tr_allocation *block)
{
    search s = {.own = access};
    if (!tr_any_unordered(queue, find_conflict, &s))
        return;
    tr_report_finding((tr_finding){queue ? TR_FOUND_RACE : TR_FOUND_UNSYNCHRONISED, &use->site,
                                   access->name, &s.found.use->site, "that work was queued by",
                                   block, access->is_tensor ? &access->view : NULL},
                      "is %s while %s may still be %s it as %s%s",
                      only_reads(access) ? "read" : "written", s.found.use->site.who,
                      only_reads(s.found.access) ? "reading" : "writing", s.found.access->name,
                      queue ? " on another stream; put an event between them"
                            : "; synchronise its stream first");
}

// The host may not touch pinned memory that the device is to write, nor change what it is to read.
static void guard_pinned(tr_access *access, const tr_allocation *block)
{
    size_t bytes = (size_t)(access->end - access->first);
    if (access->writes) {
        tr_guard_pages(block, access->first, access->end);
        return;
    }
    tr_waiting earlier = tr_waiting_access(access->first, bytes);
    if (access->reads && !(earlier.use && earlier.access->writes))
        access->as_queued = memcpy(tr_resized(NULL, bytes, 1), tr_backing_of(access->first), bytes);
}

void tr_begin_use(tr_queue *queue, tr_use *use)
{
    for (int i = 0; i < use->accesses; i++) {
        tr_access *access = &use->access[i];
        const tr_allocation *block = tr_allocation_at(access->first);
        if (block && block->is_freed)
            tr_report_finding(
                (tr_finding){TR_FOUND_USE_AFTER_FREE, &use->site, access->name, .block = block},
                "is in memory that was freed");
        if (block)
            check_order(queue, use, access, block);
        if (block && block->kind == TR_PINNED_MEMORY && queue)
            guard_pinned(access, block);
    }
}

static bool is_unchanged(const char *run, int64_t bytes, void *context)
{
    const tr_access *access = context;
    return memcmp(tr_backing_of(run), access->as_queued + (run - access->first), bytes) == 0;
}

// The call's own output may be the very memory that it read.
static bool was_changed(const tr_use *use, const tr_access *access)
{
    for (int i = 0; i < use->accesses; i++)
        if (use->access[i].writes && meets(&use->access[i], access->first, access->end))
            return false;
    return !tr_each_run(&access->view, access->data, is_unchanged, (void *)access);
}

static void retire_use(void *context)
{
    tr_use *use = context;
    for (int i = 0; i < use->accesses; i++) {
        tr_access *access = &use->access[i];
        const tr_allocation *block = tr_allocation_at(access->first);
        if (block && block->kind == TR_PINNED_MEMORY && access->writes)
            tr_release_pages(block, access->first, access->end);
        if (access->as_queued && was_changed(use, access))
            tr_report_finding(
                (tr_finding){TR_FOUND_BUFFER_CHANGED, &use->site, access->name, .block = block},
                "was changed on the host before the stream was synchronised");
        free(access->as_queued);
    }
    tr_judge_outputs(use);
    free(use);
}

void tr_end_use(tr_queue *queue, tr_use *use)
{
    if (!queue) {
        free(use);
        return;
    }
    size_t bytes = 0;
    bool is_done = false;
    for (int i = 0; i < use->accesses; i++) {
        const tr_access *access = &use->access[i];
        bytes += access->as_queued ? (size_t)(access->end - access->first) : 0;
        is_done |= !tr_allocation_at(access->first); // work on ordinary memory waits
    }
    tr_defer(queue, (tr_deferred){retire_use, use, use, bytes});
    if (is_done)
        tr_finish_queue(queue);
}
