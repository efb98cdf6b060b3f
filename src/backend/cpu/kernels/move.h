// Moving elements without looking at them.
#pragma once

#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/vec.h"

// Two pieces of `piece` bytes that may overlap, for piece <= bytes <= 2 * piece.
TR_INLINE void move_ends(char *to, const char *from, int64_t bytes, size_t piece)
{
    if (piece == VEC_BYTES) {
        vec_store(to, vec_load(from), false);
        vec_store(to + bytes - piece, vec_load(from + bytes - piece), false);
    } else {
        memcpy(to, from, piece);
        memcpy(to + bytes - piece, from + bytes - piece, piece);
    }
}

// Four scattered elements to consecutive places. Only for words does joining them first pay.
TR_INLINE void move_four(char *to, const char *const from[4], int64_t size)
{
    typedef uint32_t four_words __attribute__((vector_size(16)));
    uint32_t word[4];
    for (int k = 0; k < 4; k++)
        memcpy(size == 4 ? (char *)&word[k] : to + k * size, from[k], (size_t)size);
    if (size == 4)
        memcpy(to, &(four_words){word[0], word[1], word[2], word[3]}, sizeof word);
}

// Streams the whole cache lines of a run that has at least one.
TR_INLINE void stream_run(char *to, const char *from, int64_t bytes)
{
    int64_t at = (int64_t)(-(uintptr_t)to % CACHE_LINE);
    if (at)
        memcpy(to, from, (size_t)at);
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
        vec_prefetch(from, at + PREFETCH_DISTANCE);
        for (int v = 0; v < CACHE_LINE; v += VEC_BYTES)
            vec_store(to + at + v, vec_load(from + at + v), true);
    }
    if (at < bytes)
        memcpy(to + at, from + at, (size_t)(bytes - at));
}

// Whether streaming pays for such a run. Partial cache lines at its ends are written as usual.
TR_INLINE bool suits_streaming(const char *to, int64_t bytes)
{
    return bytes >= (int64_t)32 * CACHE_LINE ||
           ((uintptr_t)to | (uintptr_t)bytes) % CACHE_LINE == 0;
}

// memcpy of at least one byte, without a call for short runs.
TR_INLINE void move_run(char *to, const char *from, int64_t bytes, bool streams)
{
    if (bytes >= VEC_BYTES) {
        if (streams && suits_streaming(to, bytes)) {
            stream_run(to, from, bytes);
            return;
        }
        int64_t at = 0;
        for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
            vec_prefetch(to, at + PREFETCH_DISTANCE);
            for (int v = 0; v < CACHE_LINE; v += VEC_BYTES)
                vec_store(to + at + v, vec_load(from + at + v), false);
        }
        if (at == bytes)
            return;
        for (; at + VEC_BYTES < bytes; at += VEC_BYTES)
            vec_store(to + at, vec_load(from + at), false);
        vec_store(to + bytes - VEC_BYTES, vec_load(from + bytes - VEC_BYTES), false);
    } else if (bytes >= 16) {
        move_ends(to, from, bytes, 16);
    } else if (bytes >= 8) {
        move_ends(to, from, bytes, 8);
    } else if (bytes >= 4) {
        move_ends(to, from, bytes, 4);
    } else if (bytes >= 2) {
        move_ends(to, from, bytes, 2);
    } else {
        *to = *from;
    }
}

// Elements in up to eight nested loops; strides are in bytes.
typedef struct {
    int rank;
    const int64_t *extent;
    int64_t size;
} tr_box;

// Copies a box between any two layouts that do not overlap. A NULL stride list means dense. The
// caller fences if it streams.
#define tr_move_box TR_KERNEL(move_box)
void tr_move_box(const tr_box *box, char *to, const int64_t *to_stride, const char *from,
                 const int64_t *from_stride, bool streams);
