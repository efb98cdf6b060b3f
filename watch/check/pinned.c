#include "check/pinned.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { OPEN = PROT_READ | PROT_WRITE };

static char *new_pages(size_t bytes)
{
    char *pages = mmap(NULL, bytes, OPEN, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static bool map_again(char *pages, size_t bytes, char *at)
{
    return mremap(pages, 0, tr_page_up(bytes), MREMAP_MAYMOVE | MREMAP_FIXED, at) != MAP_FAILED;
}

bool tr_map_pinned(tr_allocation *block)
{
    block->backing = new_pages(block->bytes);
    if (!block->backing)
        return false;
    block->guards = calloc(tr_page_up(block->bytes) / getpagesize(), sizeof *block->guards);
    return block->guards && map_again(block->backing, block->bytes, block->begin);
}

void tr_unmap_pinned(tr_allocation *block)
{
    if (block->backing)
        munmap(block->backing, block->bytes);
    free(block->guards);
    block->guards = NULL;
}

typedef struct {
    size_t first, end;
} page_range;

// A page that also holds other data stays open, because a system call on that data would fail. The
// exception is a small result, which would otherwise never be guarded.
static page_range pages_for(const tr_allocation *block, const char *first, const char *end)
{
    size_t page = getpagesize();
    size_t from = first - block->begin;
    size_t to = end - block->begin;
    page_range inner = {tr_page_up(from) / page, (to == block->bytes ? tr_page_up(to) : to) / page};
    return inner.first < inner.end ? inner : (page_range){from / page, tr_page_up(to) / page};
}

static void protect(const tr_allocation *block, page_range pages, int protection)
{
    size_t page = getpagesize();
    if (pages.first < pages.end)
        mprotect(block->begin + pages.first * page, (pages.end - pages.first) * page, protection);
}

void tr_guard_pages(const tr_allocation *block, const char *first, const char *end)
{
    page_range pages = pages_for(block, first, end);
    for (size_t i = pages.first; i < pages.end; i++)
        block->guards[i]++;
    protect(block, pages, PROT_NONE);
}

void tr_release_pages(const tr_allocation *block, const char *first, const char *end)
{
    page_range pages = pages_for(block, first, end);
    for (size_t i = pages.first; i < pages.end; i++)
        if (--block->guards[i] > 0) {
            protect(block, (page_range){pages.first, i}, OPEN);
            pages.first = i + 1;
        }
    protect(block, pages, OPEN);
}

void tr_open_page(const char *address)
{
    mprotect((void *)tr_page_down((uintptr_t)address), 1, OPEN);
}

// Only shared pages can be mapped twice, so a child of fork() is given copies in their place.
typedef struct copy {
    const char *of;
    char *pages;
    size_t bytes;
    struct copy *next;
} copy;
static _Thread_local copy *copies;

static void copy_block(const tr_allocation *block)
{
    char *pages = block->guards ? new_pages(block->bytes) : NULL;
    if (!pages)
        return;
    copy *made = tr_zeroed(1, sizeof *made);
    *made = (copy){block->begin, memcpy(pages, block->backing, block->bytes), block->bytes, copies};
    copies = made;
}

static void make_copies(void)
{
    tr_lock_watch();
    tr_each_allocation(copy_block);
    tr_unlock_watch();
}

static void drop_copies(void)
{
    while (copies) {
        copy *first = copies;
        copies = first->next;
        munmap(first->pages, first->bytes);
        free(first);
    }
}

static void adopt_copies(void)
{
    for (const copy *c = copies; c; c = c->next) {
        const tr_allocation *block = tr_allocation_at(c->of);
        if (block && block->guards) { // or another thread has freed it meanwhile
            map_again(c->pages, c->bytes, block->backing);
            map_again(c->pages, c->bytes, block->begin);
        }
    }
    drop_copies();
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(make_copies, drop_copies, adopt_copies);
}
