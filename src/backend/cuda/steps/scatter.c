#include "plan/steps/scatter.h"
#include "backend/cuda/kernels/scatter.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"

enum {
    SHORT_AXIS = 16,
    MANY_LINES = 1 << 15, // enough to fill a card with a thread for each
    CHEAP_SORT_RATIO = 8, // updates for each index
};
enum { TARGET, SOURCE, INDEX, ORDER, POSITION, OPERANDS };

static bool is_worth_sorting(const tr_view *index, int axis)
{
    tr_view distinct = tr_cuda_distinct(index, 1U << axis);
    int64_t count = tr_count(index);
    return index->shape[axis] > SHORT_AXIS && count <= TR_CUDA_MOST_POINTS &&
           (count / index->shape[axis] < MANY_LINES ||
            tr_count(&distinct) <= count / CHEAP_SORT_RATIO);
}

static tr_status add_order(tr_cuda_call *call, tr_cuda_tensor t[], int axis)
{
    const tr_view *shape = &t[INDEX].view;
    tr_cuda_tensor keys = tr_cuda_seen_as(&t[INDEX], tr_cuda_distinct(shape, 1U << axis));
    TR_TRY(tr_cuda_scratch(call, &t[ORDER], &keys.view, TR_I32, 1U << axis));
    TR_TRY(tr_cuda_argsort(call, &t[ORDER], &keys, axis));
    t[ORDER].view = tr_expand(&t[ORDER].view, shape);
    t[POSITION] = tr_cuda_counter(shape, axis);
    return TR_OK;
}

tr_status tr_cuda_step_scatter(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    static const tr_cuda_update updates[] = {[TR_SCATTER_ADD] = TR_CUDA_ADD,
                                             [TR_SCATTER_MULTIPLY] = TR_CUDA_MULTIPLY,
                                             [TR_SCATTER_LARGEST] = TR_CUDA_KEEP_LARGEST,
                                             [TR_SCATTER_SMALLEST] = TR_CUDA_KEEP_SMALLEST};
    const tr_scatter_params *scatter = params;
    int axis = scatter->axis;
    int64_t size = tr_dtype_size(t[TARGET].view.dtype);
    tr_cuda_scatter_args a = {.length = t[INDEX].view.shape[axis],
                              .entry_bytes = scatter->limit > 1 ? scatter->stride * size : 0,
                              .limit = scatter->limit,
                              .has_wide_indices = t[INDEX].view.dtype == TR_I64,
                              .update = updates[scatter->mode],
                              .dtype = t[TARGET].view.dtype};
    tr_cuda_set_alarm(call, &a.alarm);
    bool is_sorted = is_worth_sorting(&t[INDEX].view, axis);
    if (is_sorted)
        TR_TRY(add_order(call, t, axis));
    for (int i = SOURCE; i <= ORDER; i++)
        a.step[i] = tr_bytes_along(&t[i].view, axis);

    tr_nest nest;
    tr_cuda_nest_of(&nest, t, OPERANDS, SOURCE, is_sorted ? 0 : 1U << axis);
    bool replaces = scatter->mode == TR_SCATTER_REPLACE;
    int64_t unit = replaces ? tr_cuda_widen(&nest, 2, size, a.entry_bytes | a.step[SOURCE]) : size;
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, &nest));
    int64_t blocks = tr_ceil_div(a.nest.points, TR_CUDA_THREADS);
    return replaces ? TR_CUDA_LAUNCH(call, tr_cuda_launch_replace, blocks, &a, unit)
                    : TR_CUDA_LAUNCH(call, tr_cuda_launch_update, blocks, &a);
}
