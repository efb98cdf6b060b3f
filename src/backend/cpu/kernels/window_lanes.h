// What the two loops that fold taps share. Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/window.h"

// Runs `call(kind, ...)` with the kind as a constant.
#define WITH_KIND(kind, call, ...)                 \
    do {                                           \
        if ((kind) == TR_WINDOW_CONVOLVE)          \
            call(TR_WINDOW_CONVOLVE, __VA_ARGS__); \
        else if ((kind) == TR_WINDOW_MAX)          \
            call(TR_WINDOW_MAX, __VA_ARGS__);      \
        else                                       \
            call(TR_WINDOW_AVERAGE, __VA_ARGS__);  \
    } while (0)

TR_INLINE lane fold_of_nothing(tr_window_kind kind)
{
    return lane_of(kind == TR_WINDOW_MAX ? -INFINITY : 0);
}

TR_INLINE lane fold_tap(tr_window_kind kind, lane result, lane x, lane weight)
{
    if (kind == TR_WINDOW_MAX)
        return lane_maximum(x, result);
    return kind == TR_WINDOW_CONVOLVE ? lane_fma(x, weight, result) : result + x;
}

// Joins a chunk's result to that of the earlier chunks.
TR_INLINE lane fold_on(tr_window_kind kind, const char *earlier, lane result)
{
    return fold_tap(kind, (lane)vec_load(earlier), result, lane_of(1));
}

// An average's divisor is the product of these for its height and its width.
TR_INLINE scalar divisor_along(const tr_window_cursor *c, int axis, int64_t at)
{
    if (c->window->divisor)
        return (scalar)(axis == WIDTH ? c->window->divisor : 1);
    return (scalar)tr_counted_taps(c->window, axis, c->view[TR_WINDOW_X].shape[axis],
                                   c->block.origin[axis] + at);
}

// Where the block's results go: out itself, or the sums. The strides count bytes.
typedef struct {
    char *data;
    int64_t stride[AXES];
    tr_dtype dtype;
} target;

static target target_of(const tr_window_cursor *c, bool is_out)
{
    const tr_view *out = &c->view[TR_WINDOW_OUT];
    const bool converts = is_out || c->variant == TR_WINDOW_PIXELS;
    target to = {converts ? tr_converted_sums(c) : c->scratch + c->layout->sums,
                 {0},
                 converts ? out->dtype : LANE_DTYPE};
    for (int axis = 0; axis < AXES; axis++)
        to.stride[axis] =
            (is_out ? out->stride : c->layout->sums_stride)[axis] * tr_dtype_size(to.dtype);
    if (is_out)
        to.data = c->job->data[TR_WINDOW_OUT] + tr_offset_of(c->block.origin, to.stride);
    return to;
}
