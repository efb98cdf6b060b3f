// The steps that make numbers from places.
#include "backend/cuda/kernels/indices.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/compact.h"
#include "plan/steps/locate.h"
#include "plan/steps/scan.h"
#include "plan/steps/sequence.h"

static int64_t blocks_for(int64_t points)
{
    return tr_ceil_div(points, TR_CUDA_THREADS);
}

tr_status tr_cuda_step_sequence(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_sequence_params *sequence = params;
    tr_cuda_sequence_args a = {.dtype = t[0].view.dtype,
                               .is_exact = sequence->compute == TR_I64,
                               .whole_start = (uint64_t)sequence->start.bits,
                               .whole_step = (uint64_t)sequence->step.bits,
                               .start = sequence->start.re,
                               .step = sequence->step.re};
    tr_nest nest;
    t[1] = tr_cuda_counter(&t[0].view, 0);
    tr_cuda_nest_of(&nest, t, 2, 0, 0);
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, &nest));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_sequence, blocks_for(a.nest.points), &a);
}

tr_status tr_cuda_step_locate(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_locate_params *locate = params;
    for (int k = 0; k < TR_MAX_RANK && tr_cuda_has(&t[k + 1]); k++) {
        tr_cuda_locate_args a = {.base = locate->base,
                                 .stride = locate->axis[k].stride,
                                 .limit = locate->axis[k].limit,
                                 .nowhere = TR_NOWHERE,
                                 .is_first = k == 0,
                                 .wraps = locate->axis[k].wraps,
                                 .has_wide_indices = t[k + 1].view.dtype == TR_I64};
        tr_cuda_set_alarm(call, &a.alarm);
        tr_nest nest;
        tr_cuda_nest_of(&nest, (tr_cuda_tensor[]){t[0], t[k + 1]}, 2, 0, 0);
        TR_TRY(tr_cuda_finish_nest(call, &a.nest, &nest));
        TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_locate, blocks_for(a.nest.points), &a));
    }
    return TR_OK;
}

tr_status tr_cuda_step_compact(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_compact_params *compact = params;
    const tr_view *out = &t[TR_COMPACT_OUT].view;
    const tr_cuda_tensor *flags = &t[TR_COMPACT_FLAGS];
    TR_TRY(tr_cuda_check_points(call, flags->view.shape[0]));
    tr_cuda_tensor totals;
    TR_TRY(tr_cuda_scratch(call, &totals, &flags->view, TR_I32, 0));
    TR_TRY(tr_cuda_nested(call, tr_cuda_step_scan, &(tr_scan_params){.axis = 0},
                          (tr_cuda_tensor[]){totals, *flags}));
    tr_cuda_compact_args a = {.out = tr_cuda_address(&t[TR_COMPACT_OUT]),
                              .count = (int64_t *)tr_cuda_address(&t[TR_COMPACT_COUNT]),
                              .totals = (int32_t *)totals.storage,
                              .row_bytes = tr_bytes_along(out, 0),
                              .flags = (uint32_t)flags->view.shape[0]};
    if (tr_cuda_has(&t[TR_COMPACT_SOURCE])) {
        a.deals = tr_cuda_has(&t[TR_COMPACT_KEPT]);
        a.source_length = t[TR_COMPACT_SOURCE].view.shape[0];
        tr_cuda_set_alarm(call, &a.alarm);
        a.source = tr_cuda_address(&t[TR_COMPACT_SOURCE]);
        a.source_step = tr_bytes_along(&t[TR_COMPACT_SOURCE].view, 0);
    } else {
        a.columns = (int)out->shape[1];
        a.column_bytes = tr_bytes_along(out, 1);
        for (int column = 0; column < a.columns; column++)
            a.axis[column] = tr_cuda_loop_of(compact->shape[column]);
    }
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_compact, blocks_for(a.flags), &a,
                          tr_dtype_size(out->dtype));
}
