// The pad step: a block's patches are copied one by one, while it is in the cache.
#include "plan/steps/pad.h"

#include "backend/cpu/kernels/move.h"
#include "core/strides.h"

typedef struct {
    tr_work work;
    int axis[TR_MAX_RANK]; // of each loop
} pad_work;

static tr_status copy_patch(void *context, const tr_patch *patch)
{
    const pad_work *shared = context;
    const tr_job *job = shared->work.job;
    const tr_nest *nest = &shared->work.tiling.nest;
    const tr_pad_params *pad = job->step->params;
    const tr_view *in = &job->step->operand[1];
    const bool fills = patch->is_border && pad->mode == TR_PAD_CONSTANT;
    int64_t extent[TR_MAX_RANK];
    int64_t from_stride[TR_MAX_RANK];
    const tr_box box = {nest->rank, extent, tr_dtype_size(in->dtype)};
    char *to = job->data[0];
    const char *from = fills ? pad->constant : job->data[1];
    for (int loop = 0; loop < nest->rank; loop++) {
        const int axis = shared->axis[loop];
        const tr_stretch *along = &patch->along[axis];
        const int64_t stride = fills ? 0 : tr_bytes_along(in, axis);
        extent[loop] = along->length;
        from_stride[loop] = along->step * stride;
        to += along->first * nest->stride[0][loop];
        from += along->source * stride;
    }
    tr_move_box(&box, to, nest->stride[0], from, from_stride, shared->work.streams);
    return TR_OK;
}

static void pad_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const pad_work *shared = context;
    const tr_step *step = shared->work.job->step;
    const tr_tiling *tiling = &shared->work.tiling;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, tiling, begin, end) {
        int64_t first[TR_MAX_RANK];
        int64_t extent[TR_MAX_RANK];
        for (int loop = 0; loop < tiling->nest.rank; loop++) {
            first[shared->axis[loop]] = block.origin[loop];
            extent[shared->axis[loop]] = block.extent[loop];
        }
        tr_visit_patches(step->params, &step->operand[1], first, extent, copy_patch,
                         (void *)shared);
    }
    vec_fence(shared->work.streams);
}

TR_CPU_STEP(pad)(const tr_job *job)
{
    pad_work shared;
    tr_work_init(&shared.work, job);
    tr_pad_axes(job->step, shared.axis);
    return tr_run_work(&shared.work, pad_blocks, &shared);
}
