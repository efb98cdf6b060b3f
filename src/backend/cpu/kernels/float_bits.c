#include "backend/cpu/kernels/float_bits.h"

#include "backend/cpu/kernels/streams.h"
#include "backend/cpu/kernels/unaligned.h"
#include "backend/cpu/kernels/vec_dot.h"
#include "backend/cpu/kernels/vec_words.h"

enum { GROUP = STREAMS, GROUP_BYTES = GROUP * VEC_BYTES };

// As integers, floats without the sign bit are in order and the others are in reverse. So the
// highest signed integer is the largest float, unless all are negative and the lowest is; the
// highest unsigned one is the smallest, unless none is negative and the lowest signed one is. A NaN
// is the highest of one kind.
typedef enum { HIGHEST, LOWEST, HIGHEST_UNSIGNED, CANDIDATES } candidate;

// A loop that the compiler makes one instruction of.
#define PICK(vector, beats)                                             \
    do {                                                                \
        vector first = (vector)a;                                       \
        vector second = (vector)b;                                      \
        for (size_t i = 0; i < VEC_BYTES / sizeof first[0]; i++)        \
            first[i] = first[i] beats second[i] ? first[i] : second[i]; \
        return (vu8)first;                                              \
    } while (0)

TR_INLINE vu8 pick(candidate kind, int64_t size, vu8 a, vu8 b)
{
    if (size == 2 && kind == HIGHEST)
        PICK(vi16, >);
    if (size == 2 && kind == LOWEST)
        PICK(vi16, <);
    if (size == 2)
        PICK(vu16, >);
    if (kind == HIGHEST)
        PICK(vi32, >);
    if (kind == LOWEST)
        PICK(vi32, <);
    PICK(vu32, >);
}

TR_INLINE void pick_from_group(vu8 best[CANDIDATES], const char *x, int64_t apart, int64_t size)
{
    vu8 v[GROUP];
    for (int64_t k = 0; k < GROUP; k++)
        v[k] = (vu8)vec_held((vi32)vec_load(x + k * apart));
#pragma GCC unroll 3
    for (candidate kind = 0; kind < CANDIDATES; kind++) {
        vu8 own = pick(kind, size, pick(kind, size, v[0], v[1]), pick(kind, size, v[2], v[3]));
        best[kind] = pick(kind, size, best[kind], own);
    }
}

// The streams are the quarters of the row, and the last vectors are read twice.
TR_INLINE void pick_from_row(char *to, const char *x, int64_t bytes, int64_t next, int64_t size)
{
    vu8 best[CANDIDATES] = {vec_load(x), vec_load(x), vec_load(x)};
    const int64_t quarter = bytes / STREAMS & -CACHE_LINE;
    const row_lead lead = lead_of_row(quarter, next);
    for (int64_t at = 0; at < quarter; at += CACHE_LINE) {
        for (int64_t k = 0; k < STREAMS; k++)
            vec_prefetch(x + k * quarter + at, lead_at(lead, at));
        for (int64_t part = 0; part < CACHE_LINE; part += VEC_BYTES)
            pick_from_group(best, x + at + part, quarter, size);
    }
    for (int64_t at = STREAMS * quarter; at < bytes; at += GROUP_BYTES)
        pick_from_group(best, x + tr_min64(at, bytes - GROUP_BYTES), VEC_BYTES, size);
    for (int64_t kind = 0; kind < CANDIDATES; kind++)
        vec_store(to + kind * VEC_BYTES, best[kind], false);
}

tr_rows tr_pick_candidates(tr_rows x, int64_t rows, int64_t cols, int64_t ahead, char *buffer)
{
    for (int64_t row = 0; row < rows; row++) {
        char *to = buffer + row * TR_CANDIDATE_BYTES;
        int64_t next = next_row(row, 1, rows, x.stride, ahead);
        if (x.dtype == TR_F32)
            pick_from_row(to, x.data + row * x.stride, cols * 4, next, 4);
        else
            pick_from_row(to, x.data + row * x.stride, cols * 2, next, 2);
    }
    return (tr_rows){buffer, TR_CANDIDATE_BYTES, x.dtype, false};
}

TR_INLINE int64_t find_as(const char *row, int64_t cols, const char *wanted, int64_t size)
{
    const int64_t last = cols * size - GROUP_BYTES;
    const vu8 all = size == 2 ? (vu8)((vu16){0} + READ(uint16_t, wanted))
                              : (vu8)((vu32){0} + READ(uint32_t, wanted));
    vi32 is_equal[GROUP];
    int64_t at = -GROUP_BYTES;
    do {
        at = tr_min64(at + GROUP_BYTES, last);
        for (int64_t k = 0; k < GROUP; k++) {
            vu8 x = vec_load(row + at + k * VEC_BYTES);
            is_equal[k] = size == 2 ? (vi32)((vu16)x == (vu16)all) : (vu32)x == (vu32)all;
        }
    } while (!vec_any(((is_equal[0] | is_equal[1]) | (is_equal[2] | is_equal[3])) != 0) &&
             at < last);
    uint32_t words = 1U << (GROUP * F32_LANES - 1);
    for (int k = 0; k < GROUP; k++)
        words |= vec_bits_of_words(is_equal[k] != 0) << k * F32_LANES;
    at += (int64_t)sizeof(uint32_t) * __builtin_ctz(words);
    return at / size + (size == 2 && READ(uint16_t, row + at) != READ(uint16_t, wanted));
}

int64_t tr_find_bits(const char *row, int64_t cols, const char *wanted, int64_t size)
{
    return size == 2 ? find_as(row, cols, wanted, 2) : find_as(row, cols, wanted, 4);
}
