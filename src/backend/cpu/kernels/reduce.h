// The reduce loops of each lane type. Every integer sum uses the i64 ones.
#pragma once

#include "backend/cpu/kernels/pieces.h"
#include "plan/steps/reduce.h"

// What some pieces of a group's lines come to: a value of eight bytes for each line and, for an
// argmax, its place.
typedef struct {
    void *values;
    int64_t *places;
} tr_totals;

typedef struct {
    // Reduces `pieces` pieces from the cursor on. `scratch` has two arrays and two buffers.
    void (*reduce)(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch);
    // Takes in the totals of the pieces that follow.
    void (*merge)(const tr_cursor *cursor, tr_totals totals, tr_totals later);
    // Turns the totals of whole lines into the output.
    void (*finish)(const tr_cursor *cursor, tr_totals totals);
} tr_reduce_loops;

extern const tr_reduce_loops TR_KERNEL(reduce_f32), TR_KERNEL(reduce_f64), TR_KERNEL(reduce_i64),
    TR_KERNEL(reduce_u64);
