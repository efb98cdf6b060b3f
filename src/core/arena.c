#include "core/arena.h"

#include <stdlib.h>

enum { SMALLEST_CHUNK = 16 << 10, LARGEST_CHUNK = 16 << 20 };

// glibc gives the heap's top back to the kernel once it is twice the largest block. Chunks that
// only doubled would add up to that, and each long plan would fault its pages in again.
enum { GROWTH = 4 };

typedef struct chunk {
    struct chunk *older;
    int64_t least_next; // chunks grow, so a long plan is a few allocations
    _Alignas(TR_ARENA_ALIGNMENT) char bytes[];
} chunk;

void tr_arena_init(tr_arena *arena)
{
    arena->next = arena->inline_bytes;
    arena->end = arena->inline_bytes + sizeof arena->inline_bytes;
    arena->chunks = NULL;
}

void tr_arena_release(tr_arena *arena)
{
    for (chunk *newest = arena->chunks, *older; newest; newest = older) {
        older = newest->older;
        free(newest);
    }
    tr_arena_init(arena);
}

void *tr_arena_grow(tr_arena *arena, size_t bytes)
{
    if (bytes > PTRDIFF_MAX / 2)
        return NULL;
    size_t used = (size_t)tr_round_up((int64_t)bytes, TR_ARENA_ALIGNMENT);
    int64_t least = arena->chunks ? ((chunk *)arena->chunks)->least_next : SMALLEST_CHUNK;
    size_t capacity = (size_t)tr_max64((int64_t)used, least);
    chunk *fresh = malloc(sizeof *fresh + capacity);
    if (!fresh)
        return NULL;
    fresh->older = arena->chunks;
    fresh->least_next = tr_min64(GROWTH * least, LARGEST_CHUNK);
    arena->chunks = fresh;
    arena->next = fresh->bytes + used;
    arena->end = fresh->bytes + capacity;
    return fresh->bytes;
}
