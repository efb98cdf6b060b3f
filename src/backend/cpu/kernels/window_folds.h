// Pooling, and convolution to a few channels: folds the taps straight from the stage. Define first
// what lane.h needs.
#pragma once

#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/window.h"

enum { MOST_VECTORS = 8 };

// A run of vectors, `step` elements apart in both the stage and the sums.
typedef struct {
    scalar *sums;
    const scalar *stage;
    int64_t vectors, step;
    const int32_t *tap_offset;
    int64_t taps;
    bool is_across_groups;  // so the lanes differ in weights and bias, and share a divisor
    const scalar *weights;  // a tap's are `step` elements after the last one's, if across groups
    const scalar *bias;     // for the first chunk of a convolution; or NULL
    bool continues;         // from the sums of earlier chunks
    const scalar *divisors; // for the last chunk of an average; or NULL
} fold;

TR_INLINE lane load_or_repeat(bool loads, const scalar *from)
{
    return loads ? (lane)vec_load(from) : lane_of(*from);
}

TR_INLINE lane fold_tap(tr_window_kind kind, lane result, lane x, lane weight)
{
    if (kind == TR_WINDOW_MAX)
        return lane_maximum(x, result);
    return kind == TR_WINDOW_CONVOLVE ? lane_fma(x, weight, result) : result + x;
}

TR_INLINE void fold_vectors(tr_window_kind kind, bool across, int count, const fold *f, int64_t at)
{
    const int64_t step = across ? f->step : LANES;
    const char *stage = (const char *)(f->stage + at * step);
    scalar *sums = f->sums + at * step;
    lane start = lane_of(kind == TR_WINDOW_MAX ? -INFINITY : 0);
    if (kind == TR_WINDOW_CONVOLVE && f->bias)
        start = load_or_repeat(across, f->bias);
    lane result[MOST_VECTORS];
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        result[i] = start;
    for (int64_t tap = 0; tap < f->taps; tap++) {
        const scalar *x = (const scalar *)(stage + f->tap_offset[tap]);
        lane weight = start;
        if (kind == TR_WINDOW_CONVOLVE)
            weight = load_or_repeat(across, f->weights + tap * (across ? step : 1));
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            result[i] = fold_tap(kind, result[i], (lane)vec_load(x + i * step), weight);
    }
    if (f->continues) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            result[i] = fold_tap(kind, (lane)vec_load(sums + i * step), result[i], lane_of(1));
    }
    if (kind == TR_WINDOW_AVERAGE && f->divisors) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            result[i] /= load_or_repeat(!across, f->divisors + (at + i) * (across ? 1 : LANES));
    }
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        vec_store(sums + i * step, (vu8)result[i], false);
}

TR_INLINE void fold_run_as(tr_window_kind kind, bool across, const fold *f)
{
    int64_t at = 0;
    for (; at + MOST_VECTORS <= f->vectors; at += MOST_VECTORS)
        fold_vectors(kind, across, MOST_VECTORS, f, at);
    for (; at + 3 <= f->vectors; at += 3)
        fold_vectors(kind, across, 3, f, at);
    for (; at < f->vectors; at++)
        fold_vectors(kind, across, 1, f, at);
}

TR_INLINE void fold_run_of(tr_window_kind kind, const fold *f)
{
    if (f->is_across_groups)
        fold_run_as(kind, true, f);
    else
        fold_run_as(kind, false, f);
}

static void fold_run(tr_window_kind kind, const fold *f)
{
    if (kind == TR_WINDOW_CONVOLVE)
        fold_run_of(TR_WINDOW_CONVOLVE, f);
    else if (kind == TR_WINDOW_MAX)
        fold_run_of(TR_WINDOW_MAX, f);
    else
        fold_run_of(TR_WINDOW_AVERAGE, f);
}

// One for each place in the rows of a plane of sums. An average's window is two-dimensional.
static void list_divisors(const tr_window_cursor *c, int64_t pitch, scalar *divisor)
{
    const tr_window_params *window = c->window;
    const int64_t *extent = c->view[TR_WINDOW_X].shape;
    const int64_t *origin = c->block.origin;
    for (int64_t col = 0; col < pitch; col++) {
        int64_t at = origin[WIDTH] + tr_min64(col, c->block.extent[WIDTH] - 1);
        divisor[col] =
            (scalar)(window->divisor ? window->divisor
                                     : tr_counted_taps(window, WIDTH, extent[WIDTH], at));
    }
    for (int64_t row = c->block.extent[HEIGHT] - 1; row >= 0; row--) {
        int64_t taps = tr_counted_taps(window, HEIGHT, extent[HEIGHT], origin[HEIGHT] + row);
        scalar factor = (scalar)(window->divisor ? 1 : taps);
        for (int64_t col = 0; col < pitch; col++)
            divisor[row * pitch + col] = divisor[col] * factor;
    }
}

// A plane is one run along its rows and the margins between them, or else a run for each row.
static void fold_plane(const tr_window_cursor *c, fold f)
{
    const int64_t *stride = c->layout->sums_stride;
    const int64_t *extent = c->block.extent;
    if (!f.is_across_groups) {
        f.vectors = tr_ceil_div((extent[HEIGHT] - 1) * stride[HEIGHT] + extent[WIDTH], LANES);
        fold_run(c->window->kind, &f);
        return;
    }
    f.vectors = extent[WIDTH];
    for (int64_t row = 0; row < extent[HEIGHT]; row++) {
        fold_run(c->window->kind, &f);
        f.stage += stride[HEIGHT];
        f.sums += stride[HEIGHT];
        if (f.divisors)
            f.divisors += stride[HEIGHT] / stride[WIDTH];
    }
}

// `f` has been placed at one channel of one group, or of a vector of groups.
static void fold_planes(const tr_window_cursor *c, const fold *f)
{
    const tr_stage_axis *stage = c->layout->stage_axis;
    const int64_t *stride = c->layout->sums_stride;
    for (int64_t image = 0; image < c->block.extent[IMAGE]; image++) {
        for (int64_t depth = 0; depth < c->block.extent[DEPTH]; depth++) {
            fold plane = *f;
            plane.stage += image * stage[IMAGE].place_stride + depth * stage[DEPTH].place_stride;
            plane.sums += image * stride[IMAGE] + depth * stride[DEPTH];
            fold_plane(c, plane);
        }
    }
}

// Weights lie as [channel][group][tap], or across groups as [channel][tap][group].
static void fetch_weights(const tr_window_cursor *c, const tr_region *taps, const fold *f,
                          int64_t *stride)
{
    int64_t elements = f->is_across_groups ? f->step : 1;
    for (int axis = WIDTH; axis >= CHANNEL; axis--) {
        stride[axis + 1] = elements;
        elements *= taps->extent[axis];
    }
    stride[GROUP] = f->is_across_groups ? 1 : elements;
    stride[CHANNEL] = elements * (f->is_across_groups ? 1 : c->block.extent[GROUP]);
    tr_fetch_weights(c, taps, 0, c->block.extent[CHANNEL], stride);
}

static void fold_chunk(const tr_window_cursor *c, const tr_region *taps, const fold *whole)
{
    const tr_window_layout *layout = c->layout;
    const int64_t groups = c->block.extent[GROUP];
    const bool convolves = c->window->kind == TR_WINDOW_CONVOLVE;
    int64_t weights_stride[AXES + 1] = {0};
    if (convolves)
        fetch_weights(c, taps, whole, weights_stride);
    const scalar *bias =
        convolves && !whole->continues ? (const scalar *)tr_fetch_biases(c, groups) : NULL;
    for (int64_t group = 0; group < groups; group += whole->is_across_groups ? LANES : 1) {
        for (int64_t channel = 0; channel < c->block.extent[CHANNEL]; channel++) {
            fold f = *whole;
            f.stage += group * layout->stage_axis[GROUP].place_stride;
            f.sums += group * layout->sums_stride[GROUP] + channel * layout->sums_stride[CHANNEL];
            f.weights += group * weights_stride[GROUP] + channel * weights_stride[CHANNEL];
            f.bias = bias ? bias + channel * groups + group : NULL;
            fold_planes(c, &f);
        }
    }
}

static void fold_block(tr_window_cursor *c)
{
    const tr_window_layout *layout = c->layout;
    fold f = {.sums = (scalar *)(c->scratch + layout->sums),
              .stage = (const scalar *)(c->scratch + layout->stage),
              .step = layout->sums_stride[WIDTH],
              .tap_offset = c->tap_offset,
              .is_across_groups = c->variant == TR_WINDOW_GROUPS,
              .weights = (const scalar *)(c->scratch + layout->weights)};
    tr_region next = tr_first_part(&c->all_taps, layout->chunk);
    for (bool has_more = true; has_more; f.continues = true) {
        const tr_region taps = next;
        has_more = tr_next_part(&c->all_taps, layout->chunk, &next);
        if (!has_more && c->window->kind == TR_WINDOW_AVERAGE) {
            scalar *divisors = (scalar *)(c->scratch + layout->divisors);
            list_divisors(c, layout->sums_stride[HEIGHT] / f.step, divisors);
            f.divisors = divisors;
        }
        f.taps = tr_region_count(&taps, CHANNEL);
        tr_stage(c, c->window->axis, &c->block, &taps);
        fold_chunk(c, &taps, &f);
    }
    tr_store_sums(c);
}
