#include "backend/cuda/steps/attention.h"

#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"

enum {
    WARPS = TR_CUDA_THREADS / TR_CUDA_WARP,
    LEAST_PART = 2 * TR_CUDA_WARP, // keys
    MOST_PARTS = 128,
    LEAST_TILE_ROWS = 16,
    SHORT_KEYS = 512, // for which a card is not worth filling
    TILE_VECTOR = 8,
};

static tr_cuda_heads heads_of(const tr_cuda_tensor *t)
{
    const tr_view *view = &t->view;
    if (!tr_cuda_has(t))
        return (tr_cuda_heads){0};
    tr_cuda_heads heads = {.data = tr_cuda_address(t), .dtype = view->dtype};
    for (int axis = 0; axis < view->rank; axis++)
        heads.stride[axis] = tr_bytes_along(view, axis);
    heads.has_vectors = view->stride[TR_ATTENTION_LAST_AXIS] == 1 &&
                        tr_cuda_is_aligned(t, 1U << TR_ATTENTION_LAST_AXIS, TR_CUDA_VECTOR_BYTES);
    return heads;
}

tr_status tr_cuda_describe_attention(tr_cuda_call *call, tr_cuda_attention_args *a,
                                     const tr_attention_params *attention, const tr_cuda_tensor t[])
{
    const int64_t *shape = t[TR_ATTENTION_OUT].view.shape;
    const int64_t *key = t[TR_ATTENTION_KEY].view.shape;
    const tr_view *top = &t[TR_ATTENTION_TOP].view;
    int64_t queries = shape[TR_ATTENTION_ROW_AXIS];
    int64_t keys = key[TR_ATTENTION_ROW_AXIS];
    int64_t rows = shape[TR_ATTENTION_GROUP_AXIS] * queries;
    TR_TRY(tr_cuda_check_points(call, tr_capped_mul(keys, 2)));
    TR_TRY(tr_cuda_check_points(call, tr_capped_mul(shape[0] * shape[1] * rows, 2)));
    *a = (tr_cuda_attention_args){
        .out = heads_of(&t[TR_ATTENTION_OUT]),
        .top = heads_of(&t[TR_ATTENTION_TOP]),
        .total = heads_of(&t[TR_ATTENTION_TOTAL]),
        .query = heads_of(&t[TR_ATTENTION_QUERY]),
        .key = heads_of(&t[TR_ATTENTION_KEY]),
        .value = heads_of(&t[TR_ATTENTION_VALUE]),
        .bias = heads_of(&t[TR_ATTENTION_BIAS]),
        .mask = heads_of(&t[TR_ATTENTION_MASK]),
        .kept = heads_of(&t[TR_ATTENTION_KEPT]),
        .first_bit = attention->first_bit,
        .scale = attention->scale,
        .bias_scale = attention->bias_scale,
        .kept_scale = attention->kept_scale,
        .least = (int)(attention->band.is_set ? attention->band.least : -queries),
        .most = (int)(attention->band.is_set ? attention->band.most : keys),
        .queries = (int)queries,
        .keys = (int)keys,
        .depth = (int)key[TR_ATTENTION_LAST_AXIS],
        .width = (int)shape[TR_ATTENTION_LAST_AXIS],
        .copies = top->slot == TR_NO_SLOT ? 0 : (int)top->shape[TR_ATTENTION_LAST_AXIS],
        .rows = (uint32_t)rows,
        .all_heads = (uint32_t)(shape[0] * shape[1]),
        .group = tr_cuda_loop_of(shape[TR_ATTENTION_GROUP_AXIS]),
        .heads = tr_cuda_loop_of(shape[1])};
    return TR_OK;
}

static bool suits_tensor_cores(const tr_cuda_call *call, const tr_cuda_attention_args *a)
{
    const tr_cuda_heads *const inputs[] = {&a->query, &a->key, &a->value};
    for (size_t i = 0; i < TR_COUNT_OF(inputs); i++)
        if (inputs[i]->dtype != a->out.dtype || !inputs[i]->has_vectors)
            return false;
    int64_t blocks = a->all_heads * tr_ceil_div(a->rows, TR_CUDA_TILE_ROWS);
    return tr_dtype_in(a->out.dtype, TR_HALVES) && a->depth == a->width &&
           a->width % TILE_VECTOR == 0 && a->width <= TR_CUDA_TILE_WIDTH &&
           a->rows >= LEAST_TILE_ROWS &&
           (a->keys <= SHORT_KEYS || 4 * blocks >= call->queue->card->processors);
}

static tr_status queue_strips(tr_cuda_call *call, tr_cuda_attention_args *a)
{
    a->strips = tr_cuda_loop_of(tr_ceil_div(a->rows, TR_CUDA_WARP_ROWS));
    a->slabs = tr_cuda_loop_of(tr_ceil_div(a->width, TR_CUDA_SLAB));
    int64_t warps = (int64_t)a->all_heads * a->strips.extent * a->slabs.extent;
    int64_t room = tr_min64(tr_cuda_parts_to_fill(call, tr_ceil_div(warps, WARPS)), MOST_PARTS);
    int64_t keys = tr_max64(a->keys, 1);
    a->part_keys = (int)tr_round_up(tr_ceil_div(keys, a->only_repairs ? 1 : room), LEAST_PART);
    int64_t parts = tr_ceil_div(keys, a->part_keys);
    a->parts = tr_cuda_loop_of(parts);
    TR_TRY(tr_cuda_check_points(call, warps * parts));
    int64_t rows = (int64_t)a->all_heads * a->rows;
    int64_t row_bytes = (TR_CUDA_PARTIAL_HEADER + a->width) * (int64_t)sizeof *a->partials;
    if (parts > 1)
        TR_TRY(tr_cuda_take(call, rows * parts * row_bytes, &a->partials));
    TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_attention, tr_ceil_div(warps * parts, WARPS), a));
    if (parts == 1)
        return TR_OK;
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_attention_merge, tr_ceil_div(rows, WARPS), a);
}

tr_status tr_cuda_step_attention(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    tr_cuda_attention_args a;
    TR_TRY(tr_cuda_describe_attention(call, &a, params, t));
    if (suits_tensor_cores(call, &a)) {
        a.strips = tr_cuda_loop_of(tr_ceil_div(a.rows, TR_CUDA_TILE_ROWS));
        TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_attention_tiles,
                              (int64_t)a.all_heads * a.strips.extent, &a));
        a.only_repairs = true;
    }
    return queue_strips(call, &a);
}
