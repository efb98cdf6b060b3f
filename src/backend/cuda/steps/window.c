#include "plan/steps/window.h"
#include "backend/cuda/kernels/window.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"

enum { LEAST_MEMBER_TAPS = 4 };

TR_CUDA_SAME_OPERAND(TR_WINDOW_VIEWS, TR_CUDA_WINDOW_PLACES);

static tr_cuda_window_axis axis_of(const tr_window_params *window, const tr_cuda_tensor t[],
                                   int axis)
{
    const tr_window_axis *own = &window->axis[axis];
    const tr_view *x = &t[TR_WINDOW_X].view;
    return (tr_cuda_window_axis){.taps = tr_cuda_loop_of(own->taps),
                                 .stride = own->stride,
                                 .dilation = own->dilation,
                                 .before = own->before,
                                 .after = own->after,
                                 .extent = x->shape[axis],
                                 .x_bytes = tr_bytes_along(x, axis),
                                 .weight_bytes =
                                     tr_bytes_along(&t[TR_WINDOW_WEIGHTS].view, axis + 1)};
}

static tr_status nest_outputs(tr_cuda_call *call, tr_cuda_nest *finished, tr_cuda_tensor t[])
{
    const tr_view *out = &t[TR_WINDOW_OUT].view;
    for (int axis = TR_AXIS_CHANNEL; axis < TR_WINDOW_AXES; axis++) {
        if (axis != TR_AXIS_IMAGE)
            t[TR_WINDOW_X].view.stride[axis] = 0;
        if (axis != TR_AXIS_CHANNEL)
            t[TR_WINDOW_WEIGHTS].view.stride[axis] = 0;
    }
    for (int k = 0; k <= TR_CUDA_SPATIAL_AXES; k++)
        t[TR_WINDOW_VIEWS + k] =
            tr_cuda_counter(out, k < TR_CUDA_SPATIAL_AXES ? TR_AXIS_DEPTH + k : TR_AXIS_CHANNEL);
    tr_nest nest;
    tr_cuda_nest_of(&nest, t, TR_CUDA_WINDOW_OPERANDS, TR_WINDOW_OUT, 0);
    return tr_cuda_finish_nest(call, finished, &nest);
}

tr_status tr_cuda_step_window(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    static const tr_cuda_window_kind kinds[] = {
        [TR_WINDOW_CONVOLVE] = TR_CUDA_CONVOLVE, [TR_WINDOW_TRANSPOSED] = TR_CUDA_TRANSPOSED,
        [TR_WINDOW_MAX] = TR_CUDA_POOL_MAX,      [TR_WINDOW_AVERAGE] = TR_CUDA_POOL_AVERAGE,
        [TR_WINDOW_UNFOLD] = TR_CUDA_UNFOLD,     [TR_WINDOW_FOLD] = TR_CUDA_TRANSPOSED};
    const tr_window_params *window = params;
    tr_cuda_window_args a = {.kind = kinds[window->kind],
                             .compute = window->compute,
                             .spatial_taps = 1,
                             .padding = window->padding,
                             .divisor = (double)window->divisor,
                             .counts_padding = window->counts_padding};
    int64_t taps = 1;
    for (int axis = 0; axis < TR_WINDOW_AXES; axis++)
        taps = tr_capped_mul(taps, window->axis[axis].taps);
    if (taps == 0)
        return tr_cuda_decline(call, "a window with no taps");
    TR_TRY(tr_cuda_check_points(call, taps));
    for (int i = 0; i < TR_WINDOW_VIEWS; i++) {
        if (i != TR_WINDOW_OUT && tr_cuda_has(&t[i]))
            TR_TRY(tr_cuda_read_as(call, &t[i], window->compute, 0));
        a.dtype[i] = t[i].view.dtype;
    }
    a.channel = axis_of(window, t, TR_AXIS_CHANNEL);
    a.tap_bytes = window->kind == TR_WINDOW_FOLD ? a.channel.x_bytes : 0;
    for (int k = 0; k < TR_CUDA_SPATIAL_AXES; k++) {
        a.axis[k] = axis_of(window, t, TR_AXIS_DEPTH + k);
        a.spatial_taps *= a.axis[k].taps.extent;
    }
    TR_TRY(nest_outputs(call, &a.nest, t));
    int64_t blocks = tr_ceil_div(a.nest.points, TR_CUDA_THREADS);
    int64_t members =
        tr_min64(tr_cuda_parts_to_fill(call, blocks), a.spatial_taps / LEAST_MEMBER_TAPS);
    if (a.kind != TR_CUDA_UNFOLD)
        a.team_bits = (int)tr_min64(tr_cuda_bits_for(members), TR_CUDA_THREAD_BITS);
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_window,
                          tr_ceil_div(a.nest.points, TR_CUDA_THREADS >> a.team_bits), &a);
}
