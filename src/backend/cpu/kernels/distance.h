// The parts of the distance step that exist for each compute type, in distance_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/matrix.h"
#include "plan/steps/distance.h"

// Orders that need no call of pow have their own terms.
typedef enum {
    TR_NORM_COUNT,
    TR_NORM_LARGEST,
    TR_NORM_SUM,
    TR_NORM_ROOTS,
    TR_NORM_SQUARES, // from here on, a term may vanish
    TR_NORM_CUBES,
    TR_NORM_POWERS,
} tr_norm_kind;

// Calls `function(kind, ...)` with the kind as a constant.
#define TR_WITH_NORM_KIND(kind, function, ...)                            \
    ((kind) == TR_NORM_SQUARES   ? function(TR_NORM_SQUARES, __VA_ARGS__) \
     : (kind) == TR_NORM_SUM     ? function(TR_NORM_SUM, __VA_ARGS__)     \
     : (kind) == TR_NORM_LARGEST ? function(TR_NORM_LARGEST, __VA_ARGS__) \
     : (kind) == TR_NORM_COUNT   ? function(TR_NORM_COUNT, __VA_ARGS__)   \
     : (kind) == TR_NORM_ROOTS   ? function(TR_NORM_ROOTS, __VA_ARGS__)   \
     : (kind) == TR_NORM_CUBES   ? function(TR_NORM_CUBES, __VA_ARGS__)   \
                                 : function(TR_NORM_POWERS, __VA_ARGS__))

// A block. Each side sees the first elements of the two rows that every result measures, and has
// `length` of them, `step` bytes apart. Across, side 0 moves only with the block's rows and side 1
// only with its columns.
typedef struct {
    tr_norm_kind kind;
    double order;
    tr_matrix side[2];
    int64_t step[2], length;
    int64_t rows, cols;
    int64_t diagonal; // results with col - row below this are not wanted
    char *scratch;
} tr_pairing;

// These return the results, which are in the scratch.
typedef tr_rows tr_measure(const tr_pairing *block);
tr_measure TR_KERNEL(measure_across_f32), TR_KERNEL(measure_across_f64), TR_KERNEL(measure_along);

// One result, in f64.
double TR_KERNEL(measure_pair)(const tr_pairing *block, int64_t row, int64_t col);
