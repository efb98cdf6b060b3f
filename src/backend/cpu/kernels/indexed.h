// The loops of the steps whose operands are an output, a source and an index.
#pragma once

#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/unaligned.h"

// One loop, with each operand's stride in bytes.
typedef struct {
    int64_t extent, out, source, index;
} loop;

typedef struct {
    char *out;
    const char *source, *index;
} place;

static inline loop loop_at(const tr_tiling *tiling, const tr_block *block, int depth)
{
    return (loop){tr_block_extent(tiling, block, depth), tr_loop_stride(tiling, 0, depth),
                  tr_loop_stride(tiling, 1, depth), tr_loop_stride(tiling, 2, depth)};
}

// An operand that sees an axis with no entries may have no address. It is never touched, and
// borrows the index's.
static inline place place_of(const tr_job *job, const tr_block *block)
{
    char *index = job->data[2] + block->offset[2];
    return (place){job->data[0] ? job->data[0] + block->offset[0] : index,
                   job->data[1] ? job->data[1] + block->offset[1] : index, index};
}

TR_INLINE place advance(place at, loop along, int64_t steps)
{
    return (place){at.out + steps * along.out, at.source + steps * along.source,
                   at.index + steps * along.index};
}
