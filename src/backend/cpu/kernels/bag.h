// The part of the bag step that exists once for each compute type, in bag_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/list.h"
#include "backend/cpu/kernels/matrix.h"
#include "plan/steps/bag.h"

// Some columns of some bags.
typedef struct {
    tr_bag_params params;
    tr_fault *fault;
    tr_list index, ends, factors;
    tr_matrix table; // from the block's first column
    int64_t rows;    // of the table
    int64_t first, bags, cols;
    int64_t prefetched; // the rows of the indices before this place are worth prefetching
    tr_rows values;     // with the table's dtype
    bool streams;       // every vector of those is aligned, and is best written around the cache
    int64_t *names, *sizes; // dense
} tr_bag_block;

typedef void tr_join_bags(const tr_bag_block *block);
tr_join_bags TR_KERNEL(join_bags_f32), TR_KERNEL(join_bags_f64);
