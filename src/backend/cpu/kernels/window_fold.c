// The window step's fold: the plane of each tap is added to the block's sums in turn.
#include "backend/cpu/kernels/window_landing.h"

// The first tap from `tap` on through which some element of x lands in the block, along an axis; or
// the number of taps. A kernel may be far longer than a block, so this skips the others.
static int64_t next_tap(const tr_window_cursor *c, int axis, int64_t tap)
{
    const tr_window_axis *a = &c->window->axis[axis];
    const int64_t reach = (c->view[TR_WINDOW_X].shape[axis] - 1) * a->stride;
    while (tap < a->taps) {
        const int64_t start = tap * a->dilation - a->before - c->block.origin[axis];
        if (start >= c->block.extent[axis])
            break;
        // Where the first element that does not fall short of the block lands, or else the last.
        const int64_t place = start + tr_min64(tr_round_up(tr_max64(-start, 0), a->stride), reach);
        if (place >= 0 && place < c->block.extent[axis])
            return tap;
        tap += tr_ceil_div(place < 0 ? -place : a->stride - place, a->dilation);
    }
    return a->taps;
}

static void add_planes(const tr_window_cursor *c, const landing *l, int64_t channel)
{
    const tr_view *x = &c->view[TR_WINDOW_X];
    for (int64_t group = 0; group < c->block.extent[GROUP]; group++) {
        char *to = c->scratch + c->layout->sums + group * c->layout->sums_stride[GROUP] * c->size;
        const char *from =
            c->job->data[TR_WINDOW_X] +
            ((c->block.origin[GROUP] + group) * x->stride[GROUP] + channel * x->stride[CHANNEL]) *
                tr_dtype_size(x->dtype);
        if (x->dtype == TR_F32)
            add_landing(TR_F32, l, to, from);
        else if (x->dtype == TR_F16)
            add_landing(TR_F16, l, to, from);
        else if (x->dtype == TR_BF16)
            add_landing(TR_BF16, l, to, from);
        else
            add_landing(TR_F64, l, to, from);
    }
}

void TR_KERNEL(fold_columns)(tr_window_cursor *c)
{
    const tr_view *x = &c->view[TR_WINDOW_X];
    const int64_t *taps = c->all_taps.extent;
    tr_region inputs = {{0}, {0}};
    landing l = {0};
    memcpy(inputs.extent, x->shape, sizeof inputs.extent);
    memcpy(l.from_stride, x->stride, sizeof l.from_stride);
    memset(c->scratch + c->layout->sums, 0,
           (size_t)(c->block.extent[GROUP] * c->layout->sums_stride[GROUP] * c->size));
    for (int64_t h = next_tap(c, HEIGHT, 0); h < taps[HEIGHT]; h = next_tap(c, HEIGHT, h + 1))
        for (int64_t w = next_tap(c, WIDTH, 0); w < taps[WIDTH]; w = next_tap(c, WIDTH, w + 1))
            if (find_landing(c, &inputs, (int64_t[AXES]){[HEIGHT] = h, [WIDTH] = w}, &l))
                add_planes(c, &l, h * taps[WIDTH] + w);
    tr_store_sums(c);
}
