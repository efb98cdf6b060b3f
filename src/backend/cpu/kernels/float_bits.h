// Searching long rows of f32 or 16-bit floats as integers, which needs no conversion and no test
// for NaN.
#pragma once

#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/vec.h"

enum { TR_CANDIDATE_BYTES = 3 * VEC_BYTES, TR_SEARCHED_ROW_BYTES = 24 * VEC_BYTES };

// Whether the functions below take such rows.
static inline bool tr_suits_bit_search(tr_dtype dtype, int64_t cols)
{
    return tr_compute_dtype(dtype) == TR_F32 &&
           cols * tr_dtype_size(dtype) >= TR_SEARCHED_ROW_BYTES;
}

// Puts TR_CANDIDATE_BYTES of each row's elements in `buffer`. Among them are a NaN if the row has
// one, and else its largest and its smallest. `ahead` is as tr_next_piece_bytes gives it.
#define tr_pick_candidates TR_KERNEL(pick_candidates)
tr_rows tr_pick_candidates(tr_rows x, int64_t rows, int64_t cols, int64_t ahead, char *buffer);

// The place of the first element of `size` bytes that has the bits at `wanted`. There must be one.
#define tr_find_bits TR_KERNEL(find_bits)
int64_t tr_find_bits(const char *row, int64_t cols, const char *wanted, int64_t size);
