#include "plan/steps/locate.h"
#include "backend/cpu/kernels/indexed.h"

TR_INLINE void locate_line(const tr_job *job, place at, loop line, bool is_wide)
{
    const tr_gather_params axis = *(const tr_gather_params *)job->step->params;
    int64_t wrap = axis.wraps ? axis.limit : 0;
    for (int64_t i = 0; i < line.extent; i++, at = advance(at, line, 1)) {
        int64_t given = read_index(at.index, is_wide);
        int64_t entry = given + (given >> 63 & wrap);
        int64_t found = READ(int64_t, at.source);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)axis.limit, 0)) {
            tr_raise_bad_index(job->fault, given, axis.limit);
            found = TR_NOWHERE;
        } else if (found != TR_NOWHERE) {
            found += entry * axis.stride;
        }
        memcpy(at.out, &found, sizeof found);
    }
}

static void locate_block(const tr_work *work, const tr_block *block, void *scratch)
{
    (void)scratch;
    loop outer = loop_at(&work->tiling, block, 1);
    loop inner = loop_at(&work->tiling, block, 0);
    for (int64_t row = 0; row < outer.extent; row++) {
        place start = advance(place_of(work->job, block), outer, row);
        if (work->job->step->operand[2].dtype == TR_I64)
            locate_line(work->job, start, inner, true);
        else
            locate_line(work->job, start, inner, false);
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
