// The reduce loops of each lane type. Every integer sum uses the i64 ones.
#pragma once

#include "backend/cpu/kernels/pieces.h"
#include "plan/steps/reduce.h"

// What some pieces of a group's lines come to: one or two values of eight bytes for each line.
typedef struct {
    void *values;
    union {
        int64_t *places;
        double *seconds;
    };
    int64_t *points; // how many elements of each line they stand for, if merging needs that
} tr_totals;

enum { TR_TOTALS_ARRAYS = 3, TR_WORKING_ARRAYS = TR_REDUCE_ARRAYS - TR_TOTALS_ARRAYS };

typedef struct {
    // Reduces `pieces` pieces from the cursor on. `scratch` has TR_WORKING_ARRAYS arrays, and then
    // all the buffers but one.
    void (*reduce)(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch);
    // Takes in the totals of the pieces that follow.
    void (*merge)(const tr_cursor *cursor, tr_totals totals, tr_totals later);
    // Turns the totals of whole lines into the output.
    void (*finish)(const tr_cursor *cursor, tr_totals totals);
} tr_reduce_loops;

extern const tr_reduce_loops TR_KERNEL(reduce_f32), TR_KERNEL(reduce_f64), TR_KERNEL(reduce_i64),
    TR_KERNEL(reduce_truth), TR_KERNEL(extremes_f32), TR_KERNEL(extremes_f64),
    TR_KERNEL(extremes_i32), TR_KERNEL(extremes_i64), TR_KERNEL(extremes_u64);

// The piece as `dtype`, and then as `loaded`. It uses two buffers.
static inline tr_rows tr_fetch_terms(const tr_cursor *cursor, tr_dtype dtype, tr_dtype loaded,
                                     char *buffers)
{
    if (dtype == cursor->job->step->operand[TR_REDUCED_IN].dtype || dtype == loaded)
        return tr_fetch_piece(cursor, TR_REDUCED_IN, loaded, false, buffers);
    tr_rows cast = tr_fetch_piece(cursor, TR_REDUCED_IN, dtype, false, buffers);
    tr_rows terms = tr_buffered_piece(cursor, loaded, buffers + tr_piece_bytes(cursor->lines));
    tr_convert_rows(&terms, &cast, cursor->rows, cursor->cols, false);
    return terms;
}

// Those whose totals are pairs of floats.
typedef struct {
    tr_reduce_loops moments, dot, log_sum_exp;
} tr_pair_loops;

extern const tr_pair_loops TR_KERNEL(pairs_f32), TR_KERNEL(pairs_f64);
