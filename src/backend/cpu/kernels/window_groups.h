// Folds taps in vectors that run across the groups, from the stage or from x where it lies.
#pragma once

#include "backend/cpu/kernels/window_lanes.h"

enum { GROUP_VECTORS = 4, NEIGHBOURS = 2 };

// One row of outputs. Addresses are integers, since a tap may lie in x or in a row of padding.
typedef struct {
    uintptr_t x; // what the offsets of the first output count from
    char *to;
    int64_t step, to_step; // bytes from one output to the next
    const int64_t *offset;
    int64_t taps, groups; // at least a vector of groups
    const scalar *weights, *bias;
    int64_t weights_stride;
    bool continues;     // from the sums of earlier chunks
    scalar row_divisor; // for the last chunk of an average, or 0
} line;

// `count` vectors of groups for each of some neighbouring outputs, which share the weights.
TR_INLINE void fold_groups(tr_window_kind kind, tr_dtype stored, int outputs, int count,
                           const line *l, int64_t at, int64_t group, lane divisor)
{
    const int64_t size = stored_size(stored);
    const uintptr_t x = l->x + at * l->step + group * size;
    lane result[NEIGHBOURS][GROUP_VECTORS];
#pragma GCC unroll 8
    for (int i = 0; i < outputs * count; i++)
        result[i / count][i % count] = kind == TR_WINDOW_CONVOLVE && l->bias
                                           ? (lane)vec_load(l->bias + group + i % count * LANES)
                                           : fold_of_nothing(kind);
    const scalar *weights = l->weights + group;
    for (int64_t tap = 0; tap < l->taps; tap++, weights += l->weights_stride) {
#pragma GCC unroll 4
        for (int v = 0; v < count; v++) {
            lane weight =
                kind == TR_WINDOW_CONVOLVE ? (lane)vec_load(weights + v * LANES) : divisor;
#pragma GCC unroll 2
            for (int i = 0; i < outputs; i++) {
                const char *from = (const char *)(x + l->offset[tap] + i * l->step);
                result[i][v] = fold_tap(kind, result[i][v],
                                        lane_load(stored, from + v * LANES * size), weight);
            }
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < outputs * count; i++) {
        char *to = l->to + (at + i / count) * l->to_step + (group + i % count * LANES) * size;
        lane total = result[i / count][i % count];
        if (stored == LANE_DTYPE && l->continues)
            total = fold_on(kind, to, total);
        if (kind == TR_WINDOW_AVERAGE && l->row_divisor != 0)
            total /= divisor;
        lane_store(stored, to, total, false);
    }
}

// The last vector steps back to stay inside the groups.
TR_INLINE void fold_outputs(tr_window_kind kind, tr_dtype stored, int outputs, const line *l,
                            int64_t at, lane divisor)
{
    int64_t group = 0;
    for (; group + GROUP_VECTORS * LANES <= l->groups; group += GROUP_VECTORS * LANES)
        fold_groups(kind, stored, outputs, GROUP_VECTORS, l, at, group, divisor);
    for (; group < l->groups; group += LANES)
        fold_groups(kind, stored, outputs, 1, l, at, tr_min64(group, l->groups - LANES), divisor);
}

TR_INLINE void fold_line_as(tr_window_kind kind, tr_dtype stored, const tr_window_cursor *c, line l,
                            tr_run run)
{
    int64_t at = run.first;
    for (; VEC_IS_CURRENT && kind == TR_WINDOW_CONVOLVE && at + NEIGHBOURS <= run.end;
         at += NEIGHBOURS)
        fold_outputs(kind, stored, NEIGHBOURS, &l, at, lane_of(1));
    for (; at < run.end; at++) {
        scalar divisor =
            kind == TR_WINDOW_AVERAGE ? l.row_divisor * divisor_along(c, WIDTH, at) : 1;
        fold_outputs(kind, stored, 1, &l, at, lane_of(divisor));
    }
}

// `stored` is the dtype of both the taps and the results.
static void fold_line(const tr_window_cursor *c, tr_dtype stored, const line *l, tr_run run)
{
    if (LANE_SIZE > sizeof(float) || stored == TR_F32)
        WITH_KIND(c->window->kind, fold_line_as, LANE_DTYPE, c, *l, run);
    else if (stored == TR_F16)
        WITH_KIND(c->window->kind, fold_line_as, TR_F16, c, *l, run);
    else
        WITH_KIND(c->window->kind, fold_line_as, TR_BF16, c, *l, run);
}

// The places in the block, along an axis, at which the taps in `taps` all lie inside x.
static tr_run places_seeing(const tr_window_cursor *c, int axis, tr_run taps)
{
    const tr_window_axis *a = &c->window->axis[axis];
    int64_t start = c->block.origin[axis] * a->stride - a->before + taps.first * a->dilation;
    int64_t limit = c->view[TR_WINDOW_X].shape[axis] - (taps.end - 1 - taps.first) * a->dilation;
    tr_run run = tr_run_inside(start, a->stride, c->block.extent[axis], limit);
    return (tr_run){run.first, tr_max64(run.end, run.first)};
}

static bool holds(tr_run run, int64_t at)
{
    return run.first <= at && at < run.end;
}

// Folds one output whose window leaves x, with those taps pointed at the row of padding.
static void fold_at_border(const tr_window_cursor *c, tr_dtype stored, line l, const int64_t *at)
{
    tr_run inside[AXES];
    for (int axis = DEPTH; axis < AXES; axis++) {
        const tr_window_axis *a = &c->window->axis[axis];
        inside[axis] = tr_run_inside((c->block.origin[axis] + at[axis]) * a->stride - a->before,
                                     a->dilation, a->taps, c->view[TR_WINDOW_X].shape[axis]);
    }
    const int64_t *taps = c->all_taps.extent;
    const int64_t padding =
        (int64_t)((uintptr_t)(c->scratch + c->layout->raw) - l.x - at[WIDTH] * l.step);
    int64_t offset[TR_WINDOW_MOST_TAPS];
    int64_t tap = 0;
    for (int64_t d = 0; d < taps[DEPTH]; d++) {
        for (int64_t h = 0; h < taps[HEIGHT]; h++) {
            bool is_row_inside = holds(inside[DEPTH], d) && holds(inside[HEIGHT], h);
            for (int64_t w = 0; w < taps[WIDTH]; w++, tap++)
                offset[tap] = is_row_inside && holds(inside[WIDTH], w) ? l.offset[tap] : padding;
        }
    }
    l.offset = offset;
    fold_line(c, stored, &l, (tr_run){at[WIDTH], at[WIDTH] + 1});
}

// Where the taps are read: the stage, or x itself. The strides count bytes.
typedef struct {
    uintptr_t start;
    int64_t stride[AXES];
    int64_t offset[TR_WINDOW_MOST_TAPS];
    tr_run inner[AXES]; // the places whose taps can all be read there
} source;

static void read_stage(tr_window_cursor *c, const tr_region *taps, source *s)
{
    tr_stage(c, c->window->axis, &c->block, taps);
    s->start = (uintptr_t)(c->scratch + c->layout->stage);
    for (int axis = 0; axis < AXES; axis++) {
        s->stride[axis] = axis < IMAGE ? 0 : c->layout->stage_axis[axis].place_stride * LANE_SIZE;
        s->inner[axis] = (tr_run){0, c->block.extent[axis]};
    }
    for (int64_t tap = 0; tap < tr_region_count(taps, CHANNEL); tap++)
        s->offset[tap] = c->tap_offset[tap];
}

static void read_in_place(const tr_window_cursor *c, source *s)
{
    const tr_view *x = &c->view[TR_WINDOW_X];
    s->start = (uintptr_t)c->job->data[TR_WINDOW_X];
    s->offset[0] = 0;
    int64_t count = 1;
    for (int axis = WIDTH; axis >= GROUP; count *= c->all_taps.extent[axis--]) {
        const tr_window_axis *a = &c->window->axis[axis];
        int64_t stride = x->stride[axis] * tr_dtype_size(x->dtype);
        s->stride[axis] = axis == CHANNEL ? 0 : a->stride * stride;
        s->start += c->block.origin[axis] * s->stride[axis] - a->before * stride;
        s->inner[axis] = places_seeing(c, axis, (tr_run){0, a->taps});
        for (int64_t tap = count; tap < count * a->taps; tap++)
            s->offset[tap] = s->offset[tap - count] + a->dilation * stride;
    }
    tr_fill_with_padding(c, c->block.extent[GROUP]);
}

static void fold_lines(const tr_window_cursor *c, const source *s, const target *to, line whole,
                       bool divides)
{
    const int64_t *extent = c->block.extent;
    const int64_t one[AXES] = {extent[GROUP], 1, 1, 1, 1, extent[WIDTH]};
    tr_region lines = c->block;
    memset(lines.origin, 0, sizeof lines.origin);
    tr_region one_line = tr_first_part(&lines, one);
    do {
        int64_t *at = one_line.origin;
        line l = whole;
        l.x = s->start + tr_offset_of(at, s->stride);
        l.to = to->data + tr_offset_of(at, to->stride);
        l.weights += at[CHANNEL] * l.taps * l.weights_stride;
        l.bias = l.bias ? l.bias + at[CHANNEL] * extent[GROUP] : NULL;
        l.row_divisor = divides ? divisor_along(c, HEIGHT, at[HEIGHT]) : 0;
        bool is_inner = holds(s->inner[DEPTH], at[DEPTH]) && holds(s->inner[HEIGHT], at[HEIGHT]);
        const tr_run inner = is_inner ? s->inner[WIDTH] : (tr_run){0, 0};
        for (; at[WIDTH] < inner.first; at[WIDTH]++)
            fold_at_border(c, to->dtype, l, at);
        fold_line(c, to->dtype, &l, inner);
        for (at[WIDTH] = inner.end; at[WIDTH] < extent[WIDTH]; at[WIDTH]++)
            fold_at_border(c, to->dtype, l, at);
        at[WIDTH] = 0;
    } while (tr_next_part(&lines, one, &one_line));
}

// The weights lie as [channel][tap][group].
static void fold_block_by_groups(tr_window_cursor *c)
{
    const tr_window_layout *layout = c->layout;
    const int64_t groups = c->block.extent[GROUP];
    const bool is_in_place = c->variant == TR_WINDOW_PIXELS;
    const bool convolves = c->window->kind == TR_WINDOW_CONVOLVE;
    const bool is_direct = is_in_place && c->view[TR_WINDOW_OUT].stride[GROUP] == 1;
    const target to = target_of(c, is_direct);
    source s;
    line l = {.to_step = to.stride[WIDTH],
              .offset = s.offset,
              .groups = is_in_place ? groups : tr_round_up(groups, LANES),
              .weights = (const scalar *)(c->scratch + layout->weights),
              .weights_stride = convolves ? tr_round_up(groups, LANES) : 0,
              .bias = convolves ? (const scalar *)tr_fetch_biases(c, groups) : NULL};
    tr_region next = tr_first_part(&c->all_taps, layout->chunk);
    for (bool has_more = true; has_more; l.continues = true, l.bias = NULL) {
        const tr_region taps = next;
        has_more = tr_next_part(&c->all_taps, layout->chunk, &next);
        if (convolves) {
            int64_t stride[AXES + 1] = {1};
            for (int axis = CHANNEL; axis <= AXES; axis++)
                stride[axis] = tr_region_count(&taps, axis) * l.weights_stride;
            tr_fetch_weights(c, &taps, 0, c->block.extent[CHANNEL], stride);
        }
        if (is_in_place)
            read_in_place(c, &s);
        else
            read_stage(c, &taps, &s);
        l.taps = tr_region_count(&taps, CHANNEL);
        l.step = s.stride[WIDTH];
        fold_lines(c, &s, &to, l, !has_more && c->window->kind == TR_WINDOW_AVERAGE);
    }
    if (!is_direct)
        tr_store_sums(c);
}
