#include "core/arena.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 16384 };

typedef struct chunk {
    struct chunk *older;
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
    size_t capacity = used > CHUNK_BYTES ? used : CHUNK_BYTES;
    chunk *fresh = malloc(sizeof *fresh + capacity);
    if (!fresh)
        return NULL;
    fresh->older = arena->chunks;
    arena->chunks = fresh;
    arena->next = fresh->bytes + used;
    arena->end = fresh->bytes + capacity;
    return fresh->bytes;
}
