// The steps in which a thread makes one result from a stretch of elements.
#include "backend/cuda/kernels/stretches.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/bag.h"
#include "plan/steps/distance.h"
#include "plan/steps/scan.h"
#include "plan/steps/segments.h"

static tr_cuda_list list_of(const tr_cuda_tensor *t)
{
    if (!tr_cuda_has(t))
        return (tr_cuda_list){0};
    return (tr_cuda_list){tr_cuda_address(t), tr_bytes_along(&t->view, 0), t->view.shape[0],
                          t->view.dtype};
}

tr_status tr_cuda_step_bag(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_bag_params *bag = params;
    const tr_view *out = &t[TR_BAG_OUT].view;
    tr_view *table = &t[TR_BAG_TABLE].view;
    tr_view *sizes = &t[TR_BAG_SIZES].view;
    tr_cuda_bag_args a = {.index = list_of(&t[TR_BAG_INDEX]),
                          .ends = list_of(&t[TR_BAG_ENDS]),
                          .factors = list_of(&t[TR_BAG_FACTORS]),
                          .row_bytes = tr_bytes_along(table, 0),
                          .rows = table->shape[0],
                          .padding = bag->padding,
                          .dtype = out->dtype,
                          .names_dtype = t[TR_BAG_NAMES].view.dtype,
                          .sizes_dtype = sizes->dtype,
                          .averages = bag->mode == TR_BAG_MEAN,
                          .keeps_largest = bag->mode == TR_BAG_MAX};
    tr_cuda_set_alarm(call, &a.alarm);
    table->stride[0] = sizes->stride[1] = 0;
    const tr_cuda_tensor moved[] = {t[TR_BAG_OUT],           t[TR_BAG_NAMES],
                                    t[TR_BAG_SIZES],         t[TR_BAG_TABLE],
                                    tr_cuda_counter(out, 0), tr_cuda_counter(out, 1)};
    tr_nest nest;
    tr_cuda_nest_of(&nest, moved, TR_COUNT_OF(moved), 0, 0);
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, &nest));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_bag, tr_ceil_div(a.nest.points, TR_CUDA_THREADS),
                          &a);
}

tr_status tr_cuda_step_segments(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_segments_params *segments = params;
    const tr_cuda_tensor *lengths = &t[TR_SEGMENTS_LENGTHS];
    tr_cuda_tensor ends = *lengths;
    if (!segments->are_ends && ends.view.shape[0] > 0) {
        TR_TRY(tr_cuda_scratch(call, &ends, &lengths->view, TR_I64, 0));
        TR_TRY(tr_cuda_nested(call, tr_cuda_step_scan, &(tr_scan_params){.axis = 0},
                              (tr_cuda_tensor[]){ends, *lengths}));
    }
    tr_cuda_segments_args a = {list_of(&t[TR_SEGMENTS_OUT]), list_of(&ends),
                               list_of(&t[TR_SEGMENTS_SOURCE]), .must_cover = !segments->are_ends};
    tr_cuda_set_alarm(call, &a.alarm);
    const int64_t points = tr_max64(a.out.count, a.ends.count);
    TR_TRY(tr_cuda_check_points(call, points));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_segments, tr_ceil_div(points, TR_CUDA_THREADS), &a);
}

tr_status tr_cuda_step_distance(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    tr_view given[TR_DISTANCE_OPERANDS];
    tr_view spread[TR_DISTANCE_OPERANDS];
    for (int i = 0; i < TR_DISTANCE_OPERANDS; i++)
        given[i] = t[i].view;
    tr_spread_distance(given, spread);
    const tr_view *rows = &given[TR_DISTANCE_A];
    const int last = rows->rank - 1;
    tr_cuda_distance_args a = {
        .pairs = list_of(&t[TR_DISTANCE_PAIRS]),
        .rows = rows->shape[0],
        .length = rows->shape[last],
        .step = {tr_bytes_along(rows, last), tr_bytes_along(&given[TR_DISTANCE_B], last)},
        .order = ((const tr_distance_params *)params)->order,
        .dtype = rows->dtype};
    const tr_cuda_tensor moved[] = {tr_cuda_seen_as(&t[TR_DISTANCE_OUT], spread[TR_DISTANCE_OUT]),
                                    tr_cuda_seen_as(&t[TR_DISTANCE_A], spread[TR_DISTANCE_A]),
                                    tr_cuda_seen_as(&t[TR_DISTANCE_B], spread[TR_DISTANCE_B]),
                                    tr_cuda_counter(spread, last - 1),
                                    tr_cuda_counter(spread, last)};
    tr_nest nest;
    tr_cuda_nest_of(&nest, moved, TR_COUNT_OF(moved), 0, 0);
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, &nest));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_distance,
                          tr_ceil_div(a.nest.points, TR_CUDA_THREADS), &a);
}
