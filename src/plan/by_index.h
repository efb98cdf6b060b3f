// Loops for steps whose result depends on each element's row-major index.
#pragma once

#include "plan/tiling.h"

// As tr_nest_of, but in the order of the indices. The nest has one more operand, `count`, whose
// offset is the index. A block that tr_grow_tile makes over all loops is one run of indices.
void tr_nest_by_index(tr_nest *nest, const tr_view *views, int count);

// Whether an operand's part of every such block is one dense run of elements of `size` bytes.
bool tr_is_dense_in_tile(const tr_tiling *tiling, int operand, int64_t size);
