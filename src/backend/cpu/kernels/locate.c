// The locate step. A block takes a pass for each index, while its sums stay in the cache.
#include "plan/steps/locate.h"
#include "backend/cpu/kernels/indexed.h"

// The source is the sums so far.
TR_INLINE void locate_line(tr_fault *fault, tr_gather_params axis, place at, loop line,
                           bool is_wide)
{
    int64_t wrap = axis.wraps ? axis.limit : 0;
    for (int64_t i = 0; i < line.extent; i++, at = advance(at, line, 1)) {
        int64_t given = read_index(at.index, is_wide);
        int64_t entry = given + (given >> 63 & wrap);
        int64_t found = READ(int64_t, at.source);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)axis.limit, 0)) {
            tr_raise_bad_index(fault, given, axis.limit);
            found = TR_NOWHERE;
        } else if (__builtin_expect(found != TR_NOWHERE, 1)) {
            found += entry * axis.stride;
        }
        memcpy(at.out, &found, sizeof found);
    }
}

static loop loop_of_index(const tr_tiling *tiling, const tr_block *block, int k, int depth)
{
    const int64_t out = tr_loop_stride(tiling, 0, depth);
    return (loop){tr_block_extent(tiling, block, depth), out, k ? out : 0,
                  tr_loop_stride(tiling, k + 1, depth)};
}

static void locate_block(const tr_work *work, const tr_block *block, void *scratch)
{
    (void)scratch;
    const tr_job *job = work->job;
    const tr_locate_params *locate = job->step->params;
    char *out = job->data[0] + block->offset[0];
    for (int k = 0; k + 1 < job->step->operands; k++) {
        const place start = {out, k ? out : (const char *)&locate->base,
                             job->data[k + 1] + block->offset[k + 1]};
        const loop outer = loop_of_index(&work->tiling, block, k, 1);
        const loop inner = loop_of_index(&work->tiling, block, k, 0);
        for (int64_t row = 0; row < outer.extent; row++) {
            if (job->step->operand[k + 1].dtype == TR_I64)
                locate_line(job->fault, locate->axis[k], advance(start, outer, row), inner, true);
            else
                locate_line(job->fault, locate->axis[k], advance(start, outer, row), inner, false);
        }
    }
}

static void locate_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    for_each_block(context, begin, end, scratch, locate_block);
}

TR_CPU_STEP(locate)(const tr_job *job)
{
    return tr_run_blocks(job, locate_blocks);
}
