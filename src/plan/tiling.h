// How a step's work is cut into blocks. Pure arithmetic on shapes: the CPU back end runs exactly
// these blocks, and `toprope explain` prints them.
#pragma once

#include "plan/step.h"

// Nested loops that move several operands at once, the outermost first.
typedef struct {
    int rank, operands;
    int64_t shape[TR_MAX_RANK];
    int64_t stride[TR_MAX_OPERANDS][TR_MAX_RANK]; // bytes
    int64_t start[TR_MAX_OPERANDS];               // bytes from the operand's address
} tr_nest;

// The fewest loops that visit every index of the views, which have one shape and are not empty,
// in the order of the first view's memory. Axes in the bit set `skip` are left out. The rank is at
// least 1.
void tr_nest_of(tr_nest *nest, const tr_view *views, int count, unsigned skip);
// Adds a loop over an axis that was skipped, at `position`.
void tr_nest_insert(tr_nest *nest, int position, const tr_view *views, int axis);
// Makes loop `from` loop `to`, keeping the order of the others.
void tr_nest_move(tr_nest *nest, int from, int to);
// Moves the longest of the loops up to `last` there, if it is longer than that one.
void tr_nest_bring_longest(tr_nest *nest, int last);
int64_t tr_nest_count(const tr_nest *nest);

// The blocks are the boxes of extents `tile` that cover the nest, in row-major order; the last
// along each axis is smaller if the tile does not divide it.
typedef struct {
    const char *kernel; // the loop shape, for people
    int variant;        // the same, as the step kind's own enum
    tr_nest nest;
    int64_t tile[TR_MAX_RANK];
    int64_t blocks;
    int64_t unit;    // output elements at each point of the nest
    int threads;     // how many are worth waking
    int64_t scratch; // bytes for each thread
    unsigned packed; // bit i: operand i passes through a dense buffer in the scratch
} tr_tiling;

// Calls the kind's own tr_tile_<kind>.
void tr_tile(const tr_step *step, int cores, tr_tiling *tiling);

// For the tr_tile_<kind> functions, in this order: fill `nest`; tr_tiling_begin; set `tile` by
// hand or with tr_grow_tile; tr_tiling_end.

// `bytes` is the memory traffic, or as many bytes as could be moved in the time of the work.
void tr_tiling_begin(tr_tiling *tiling, int cores, int64_t bytes);
// A block size of at most `most` points that leaves each thread several blocks.
int64_t tr_block_points(const tr_tiling *tiling, int64_t most);
// Grows the tile to about `points` points, over the axes from `innermost` out to `outermost`.
void tr_grow_tile(tr_tiling *tiling, int innermost, int outermost, int64_t points);
void tr_tiling_end(tr_tiling *tiling);

// One block, and a way to step to the next without dividing.
typedef struct {
    int64_t origin[TR_MAX_RANK], extent[TR_MAX_RANK];
    int64_t offset[TR_MAX_OPERANDS]; // bytes from each operand's address to the block's origin
} tr_block;

void tr_block_at(const tr_tiling *tiling, int64_t index, tr_block *block);

// After the last block comes the first.
static inline void tr_block_next(const tr_tiling *tiling, tr_block *block)
{
    const tr_nest *nest = &tiling->nest;
    for (int axis = nest->rank - 1; axis >= 0; axis--) {
        bool wraps = block->extent[axis] == nest->shape[axis] - block->origin[axis];
        int64_t move = wraps ? -block->origin[axis] : block->extent[axis];
        block->origin[axis] += move;
        block->extent[axis] = tr_min64(tiling->tile[axis], nest->shape[axis] - block->origin[axis]);
        for (int i = 0; i < nest->operands; i++)
            block->offset[i] += move * nest->stride[i][axis];
        if (!wraps)
            return;
    }
}
