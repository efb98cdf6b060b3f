// The loops behind tr_map_rows: a table for each compute type.
#pragma once

#include "backend/cpu/kernels/loops.h"
#include "math/functions.h"

// As tr_map_rows, for rows at least a vector long.
typedef void tr_map_loop(const tr_rows *operand, int64_t rows, int64_t cols, bool streams);

typedef struct {
    tr_map_loop *map[TR_FN_COUNT];       // NULL outside the function's domain
    tr_map_loop *with_bool[TR_FN_COUNT]; // for when the tr_map_bool_operand is bool
} tr_map_loops;

#define TR_DECLARE_MAP_LOOPS(DTYPE, dtype) extern const tr_map_loops TR_KERNEL(map_loops_##dtype);
TR_COMPUTE_TYPES(TR_DECLARE_MAP_LOOPS)
