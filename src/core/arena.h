// Memory that is handed out piece by piece and freed at once. The first pieces come from the
// arena itself, so a small plan costs no malloc. An arena must not be moved once in use.
#pragma once

#include "core/base.h"

enum { TR_ARENA_ALIGNMENT = 16, TR_ARENA_INLINE_BYTES = 3072 };

typedef struct {
    char *next, *end;
    void *chunks;
    _Alignas(TR_ARENA_ALIGNMENT) char inline_bytes[TR_ARENA_INLINE_BYTES];
} tr_arena;

void tr_arena_init(tr_arena *arena);
void tr_arena_release(tr_arena *arena);
void *tr_arena_grow(tr_arena *arena, size_t bytes);

// Uninitialised memory, or NULL if there is none.
static inline void *tr_arena_take(tr_arena *arena, size_t bytes)
{
    if (bytes > (size_t)(arena->end - arena->next))
        return tr_arena_grow(arena, bytes);
    void *piece = arena->next;
    arena->next += (bytes + TR_ARENA_ALIGNMENT - 1) & -(size_t)TR_ARENA_ALIGNMENT;
    return piece;
}
