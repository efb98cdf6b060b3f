// The join step: a block takes its share of each part, while it is in the cache.
#include "plan/steps/join.h"

#include "backend/cpu/kernels/move.h"
#include "core/strides.h"

typedef struct {
    tr_work work;
    int joined; // the loop
    int64_t stride[TR_MAX_OPERANDS][TR_MAX_RANK];
    int64_t length[TR_MAX_OPERANDS]; // along that loop
} join_work;

static void join_block(const join_work *shared, const tr_block *block)
{
    const tr_job *job = shared->work.job;
    const tr_nest *nest = &shared->work.tiling.nest;
    const int joined = shared->joined;
    tr_block share = *block;
    const tr_box box = {nest->rank, share.extent, tr_dtype_size(job->step->operand[0].dtype)};
    char *to = job->data[0] + block->offset[0];
    int64_t left = block->extent[joined];
    for (int i = 1; left > 0; i++) {
        if (share.origin[joined] >= shared->length[i]) {
            share.origin[joined] -= shared->length[i];
            continue;
        }
        const char *from = job->data[i];
        for (int loop = 0; loop < nest->rank; loop++)
            from += share.origin[loop] * shared->stride[i][loop];
        share.extent[joined] = tr_min64(left, shared->length[i] - share.origin[joined]);
        tr_move_box(&box, to + (block->extent[joined] - left) * nest->stride[0][joined],
                    nest->stride[0], from, shared->stride[i], shared->work.streams);
        left -= share.extent[joined];
        share.origin[joined] = 0;
    }
}

static void join_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const join_work *shared = context;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &shared->work.tiling, begin, end)
        join_block(shared, &block);
    vec_fence(shared->work.streams);
}

TR_CPU_STEP(join)(const tr_job *job)
{
    const tr_step *step = job->step;
    const int joined = ((const tr_join_params *)step->params)->axis;
    join_work shared;
    int axis[TR_MAX_RANK];
    tr_work_init(&shared.work, job);
    tr_pad_axes(step, axis);
    for (int i = 1; i < step->operands; i++) {
        const tr_view *part = &step->operand[i];
        shared.length[i] = part->shape[joined];
        for (int loop = 0; loop < part->rank; loop++) {
            shared.stride[i][loop] = tr_bytes_along(part, axis[loop]);
            if (axis[loop] == joined)
                shared.joined = loop;
        }
    }
    return tr_run_work(&shared.work, join_blocks, &shared);
}
