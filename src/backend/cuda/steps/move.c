// The steps that move elements unchanged: copies, fills and gathers.
#include "backend/cuda/steps/steps.h"

#include "backend/cuda/kernels/move.h"
#include "backend/cuda/nest.h"
#include "plan/steps/gather.h"

#include <string.h>

enum { NARROWEST_TILE = 16 };

static int64_t blocks_to_move(const tr_cuda_nest *nest)
{
    return tr_ceil_div(nest->points, (int64_t)TR_CUDA_THREADS * TR_CUDA_MOVED_POINTS);
}

int tr_cuda_transposed_loop(const tr_nest *nest, int operand)
{
    const int64_t *stride = nest->stride[operand];
    int inner = nest->rank - 1;
    int closest = inner;
    for (int loop = 0; loop < inner; loop++)
        if (stride[loop] != 0 && tr_abs64(stride[loop]) < tr_abs64(stride[closest]))
            closest = loop;
    bool fills_tiles = tr_min64(nest->shape[closest], nest->shape[inner]) >= NARROWEST_TILE;
    return closest != inner && fills_tiles ? closest : -1;
}

static tr_status queue_tiles(tr_cuda_call *call, tr_nest *nest, int transposed, int64_t unit)
{
    tr_cuda_transpose_args a;
    const int loops[] = {nest->rank - 1, transposed};
    int64_t tiles = 1;
    for (int axis = 0; axis < 2; axis++) {
        int loop = loops[axis];
        a.extent[axis] = (int32_t)nest->shape[loop];
        a.tiles[axis] = tr_cuda_loop_of(tr_ceil_div(nest->shape[loop], TR_CUDA_TILE(unit)));
        for (int i = 0; i < 2; i++)
            a.stride[axis][i] = (int32_t)nest->stride[i][loop];
        tiles *= a.tiles[axis].extent;
        nest->shape[loop] = 1;
    }
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, nest));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_transpose, tiles * a.nest.points, &a, unit);
}

static tr_status queue_copy(tr_cuda_call *call, tr_nest *nest, const void *size)
{
    int64_t unit = tr_cuda_widen(nest, 2, *(const int64_t *)size, 0);
    int transposed = tr_cuda_transposed_loop(nest, 1);
    if (transposed >= 0)
        return queue_tiles(call, nest, transposed, unit);
    tr_cuda_move_args a = {.pattern = {0}};
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, nest));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_move, blocks_to_move(&a.nest), &a, unit);
}

tr_status tr_cuda_move(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *in)
{
    tr_nest nest;
    int64_t size = tr_dtype_size(out->view.dtype);
    tr_cuda_nest_of(&nest, (tr_cuda_tensor[]){*out, *in}, 2, 0, 0);
    return tr_cuda_queue_pieces(call, &nest, queue_copy, &size);
}

typedef struct {
    int64_t size;
    const char *element;
} filling;

static tr_status queue_fill(tr_cuda_call *call, tr_nest *nest, const void *context)
{
    const filling *with = context;
    tr_cuda_move_args a;
    for (size_t i = 0; i < sizeof a.pattern; i++)
        ((char *)a.pattern)[i] = with->element[i & (with->size - 1)];
    int64_t unit = tr_cuda_widen(nest, 1, with->size, 0);
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, nest));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_move, blocks_to_move(&a.nest), &a, unit);
}

tr_status tr_cuda_fill(tr_cuda_call *call, const tr_cuda_tensor *out, const void *element)
{
    tr_nest nest;
    tr_cuda_nest_of(&nest, out, 1, 0, 0);
    return tr_cuda_queue_pieces(call, &nest, queue_fill,
                                &(filling){tr_dtype_size(out->view.dtype), element});
}

typedef struct {
    const tr_gather_params *params;
    int64_t size;
    tr_dtype index_dtype;
} gathering;

static tr_status queue_gather(tr_cuda_call *call, tr_nest *nest, const void *context)
{
    const gathering *g = context;
    tr_cuda_gather_args a = {.entry_bytes = g->params->limit > 1 ? g->params->stride * g->size : 0,
                             .limit = g->params->limit,
                             .wraps = g->params->wraps,
                             .has_wide_indices = g->index_dtype == TR_I64};
    int64_t unit = tr_cuda_widen(nest, 2, g->size, a.entry_bytes);
    tr_cuda_set_alarm(call, &a.alarm);
    TR_TRY(tr_cuda_finish_nest(call, &a.nest, nest));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_gather, blocks_to_move(&a.nest), &a, unit);
}

tr_status tr_cuda_step_gather(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    tr_nest nest;
    tr_cuda_nest_of(&nest, t, 3, 0, 0);
    return tr_cuda_queue_pieces(
        call, &nest, queue_gather,
        &(gathering){params, tr_dtype_size(t[0].view.dtype), t[2].view.dtype});
}
