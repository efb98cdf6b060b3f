#include "plan/by_index.h"

#include <string.h>

void tr_nest_by_index(tr_nest *nest, const tr_view *views, int count)
{
    // The first view decides the order, so the index leads, and is then moved to the end.
    tr_view led[TR_MAX_OPERANDS];
    led[0] = views[0];
    led[0].dtype = TR_U8;
    tr_make_dense(&led[0]);
    memcpy(led + 1, views, (size_t)count * sizeof *views);
    tr_nest_of(nest, led, count + 1, 0);
    int64_t index_stride[TR_MAX_RANK];
    memcpy(index_stride, nest->stride[0], sizeof index_stride);
    memmove(nest->stride[0], nest->stride[1], (size_t)count * sizeof index_stride);
    memcpy(nest->stride[count], index_stride, sizeof index_stride);
}

bool tr_is_dense_in_tile(const tr_tiling *tiling, int operand, int64_t size)
{
    for (int loop = tiling->nest.rank - 1; loop >= 0; loop--) {
        if (tiling->tile[loop] > 1 && tiling->nest.stride[operand][loop] != size)
            return false;
        size *= tiling->tile[loop];
    }
    return true;
}
