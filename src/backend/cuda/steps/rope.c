#include "plan/steps/rope.h"
#include "backend/cuda/kernels/rope.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/map.h"

static tr_status rotate_by_matrix(tr_cuda_call *call, tr_cuda_tensor t[])
{
    tr_dtype compute = tr_compute_dtype(t[TR_ROPE_OUT].view.dtype);
    const tr_view *shape = &t[TR_ROPE_X].view;
    int64_t width = shape->shape[shape->rank - 1];
    tr_cuda_tensor x = t[TR_ROPE_X];
    if (!tr_is_dense(shape))
        TR_TRY(tr_cuda_stage(call, &x, shape->dtype, ~0U));
    tr_cuda_tensor rotated;
    TR_TRY(tr_cuda_scratch(call, &rotated, shape, compute, 0));

    tr_view rows = {.shape = {tr_count(shape) / width, width}, .stride = {width, 1}, .rank = 2};
    tr_cuda_tensor matrix[] = {rotated, x};
    for (size_t i = 0; i < TR_COUNT_OF(matrix); i++) {
        rows.offset = matrix[i].view.offset;
        rows.dtype = matrix[i].view.dtype;
        matrix[i].view = rows;
    }
    TR_TRY(tr_cuda_product(call, &matrix[0], &matrix[1], &t[TR_ROPE_ROTATE], compute));
    return tr_cuda_nested(
        call, tr_cuda_step_map, &(tr_map_params){TR_FN_mul_add_mul, compute},
        (tr_cuda_tensor[]){t[TR_ROPE_OUT], t[TR_ROPE_X], t[TR_ROPE_COS], rotated, t[TR_ROPE_SIN]});
}

tr_status tr_cuda_step_rope(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    tr_rope_mode mode = ((const tr_rope_params *)params)->mode;
    if (mode == TR_ROPE_MATRIX)
        return rotate_by_matrix(call, t);
    const tr_view *out = &t[TR_ROPE_OUT].view;
    unsigned last = 1U << (out->rank - 1);
    // In this mode a thread writes other places than it reads.
    if (mode == TR_ROPE_INTERLEAVE_HALF &&
        tr_cuda_address(&t[TR_ROPE_X]) == tr_cuda_address(&t[TR_ROPE_OUT]))
        TR_TRY(tr_cuda_stage(call, &t[TR_ROPE_X], out->dtype, last));

    tr_cuda_rope_args a = {.sections = tr_cuda_loop_of(mode == TR_ROPE_QUARTER ? 2 : 1),
                           .x_has_neighbours =
                               mode == TR_ROPE_INTERLEAVE || mode == TR_ROPE_INTERLEAVE_HALF,
                           .others_have_neighbours = mode == TR_ROPE_INTERLEAVE};
    TR_TRY(tr_cuda_lines_of(call, &a.rows, t,
                            (tr_cuda_line_spec){last, 1, TR_ROPE_ROTATE, TR_ROPE_OUT, 1}));
    int64_t each = TR_CUDA_ROPE_PAIRS(out->dtype);
    a.pairs = a.rows.length / a.sections.extent / 2;
    if (a.pairs % each != 0)
        a.rows.dense = 0;
    int64_t threads = tr_ceil_div(a.pairs, each);
    int64_t points = threads * a.sections.extent * a.rows.nest.points;
    TR_TRY(tr_cuda_check_points(call, points));
    a.threads = tr_cuda_loop_of(threads);
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_rope, tr_ceil_div(points, TR_CUDA_THREADS), &a);
}
