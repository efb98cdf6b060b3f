// Folds taps straight from the stage, in vectors that run along the rows of a plane.
#pragma once

#include "backend/cpu/kernels/window_lanes.h"

enum { MOST_VECTORS = 8, FEW_VECTORS = 3, TALLEST_STACK = 3 };

// A stack is taps that lie one above another in the stage. Outputs that do so too share its loads.
typedef struct {
    int32_t offset; // in the stage, in bytes
    int32_t tap;
} stack;

typedef struct {
    const stack *stacks;
    int64_t end[TALLEST_STACK + 1]; // by height; the tallest come first
    int64_t kernel_width;
    const char *stage;
    char *to;
    int64_t pitch, to_pitch; // bytes from row to row
    int64_t lines_ahead;
    tr_dtype to_dtype;
    int64_t rows, width; // the width is at least a vector
    const scalar *weights;
    scalar bias;
    bool continues; // from the sums of earlier chunks
    // For the last chunk of an average, or NULL.
    const scalar *row_divisors, *column_divisors;
} plane;

// With a `watch`, a maximum ignores NaN, and adds its taps up there instead to show if it met any.
// That takes half the instructions, and other units of the core.
TR_INLINE void fold_stack(tr_window_kind kind, int count, int height, const char *x, int64_t step,
                          const scalar *weights, int64_t kernel_width, lane *result, lane *watch)
{
    lane seen = {0};
    lane weight[TALLEST_STACK] = {{0}};
#pragma GCC unroll 3
    for (int k = 0; k < height && kind == TR_WINDOW_CONVOLVE; k++)
        weight[k] = lane_of(weights[k * kernel_width]);
#pragma GCC unroll 10
    for (int i = 0; i < count + height - 1; i++) {
        const lane value = (lane)vec_load(x + i * step);
        seen = i ? seen + value : value;
#pragma GCC unroll 3
        for (int k = 0; k < height; k++)
            if (i >= k && i - k < count)
                result[i - k] = watch ? (lane)lane_max(value, result[i - k])
                                      : fold_tap(kind, result[i - k], value, weight[k]);
    }
    if (watch)
        *watch += seen;
}

TR_INLINE void store_vectors(tr_dtype stored, int count, char *to, int64_t step, const lane *result)
{
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        lane_store(stored, to + i * step, result[i], false);
}

// `count` vectors that start at this place and go down its column, or else along its row.
TR_INLINE void fold_vectors(tr_window_kind kind, bool down, int count, const plane *p, int64_t row,
                            int64_t col, lane *watch)
{
    const char *x = p->stage + row * p->pitch + col * LANE_SIZE;
    const int64_t step = down ? p->pitch : VEC_BYTES;
    lane result[MOST_VECTORS];
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        result[i] = kind == TR_WINDOW_CONVOLVE ? lane_of(p->bias) : fold_of_nothing(kind);
    const stack *s = p->stacks;
#pragma GCC unroll 3
    for (int height = down ? TALLEST_STACK : 1; height > 0; height--)
        for (; s != p->stacks + p->end[height]; s++)
            fold_stack(kind, count, height, x + s->offset, step, p->weights + s->tap,
                       p->kernel_width, result, watch);
    const int64_t size = tr_dtype_size(p->to_dtype);
    const int64_t to_step = down ? p->to_pitch : LANES * size;
    char *to = p->to + row * p->to_pitch + col * size;
    if (p->continues) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            result[i] = fold_on(kind, to + i * to_step, result[i]);
    }
    if (kind == TR_WINDOW_AVERAGE && p->row_divisors) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            result[i] /= (lane)vec_load(p->column_divisors + col + (down ? 0 : i * LANES)) *
                         p->row_divisors[row + (down ? i : 0)];
    }
    if (LANE_SIZE > sizeof(float) || p->to_dtype == TR_F32)
        store_vectors(LANE_DTYPE, count, to, to_step, result);
    else if (p->to_dtype == TR_F16)
        store_vectors(TR_F16, count, to, to_step, result);
    else
        store_vectors(TR_BF16, count, to, to_step, result);
}

// A row's last vector steps back to stay inside it. The processor cannot foresee this order of
// reads, so each column asks for a share of the next band.
TR_INLINE void fold_band(tr_window_kind kind, int rows, const plane *p, int64_t row, int64_t col,
                         lane *watch)
{
    int64_t ahead = (row + rows + 2) * p->pitch;
    for (; col < p->width; col += LANES) {
        for (int64_t i = 0; rows == MOST_VECTORS && i < p->lines_ahead; i++, ahead += CACHE_LINE)
            vec_prefetch(p->stage, ahead);
        fold_vectors(kind, true, rows, p, row, tr_min64(col, p->width - LANES), watch);
    }
}

TR_INLINE void fold_rows(tr_window_kind kind, const plane *p, lane *watch)
{
    int64_t row = 0;
    for (; VEC_IS_CURRENT && row + MOST_VECTORS <= p->rows; row += MOST_VECTORS)
        fold_band(kind, MOST_VECTORS, p, row, 0, watch);
    for (; row + FEW_VECTORS <= p->rows; row += FEW_VECTORS)
        fold_band(kind, FEW_VECTORS, p, row, 0, watch);
    for (; row < p->rows; row++) {
        int64_t col = 0;
        for (; p->end[2] == 0 && col + MOST_VECTORS * LANES <= p->width;
             col += MOST_VECTORS * LANES)
            fold_vectors(kind, false, MOST_VECTORS, p, row, col, watch);
        fold_band(kind, 1, p, row, col, watch);
    }
}

TR_INLINE void fold_plane_as(tr_window_kind kind, const plane *p)
{
    lane watch = {0};
    fold_rows(kind, p, kind == TR_WINDOW_MAX ? &watch : NULL);
    bool may_hold_nan = false;
    for (int i = 0; i < LANES && kind == TR_WINDOW_MAX; i++)
        may_hold_nan |= isnan(watch[i]);
    for (int64_t row = 0; may_hold_nan && row < p->rows; row++)
        fold_band(kind, 1, p, row, 0, NULL);
}

static void fold_plane(tr_window_kind kind, const plane *p)
{
    WITH_KIND(kind, fold_plane_as, p);
}

static void list_stacks(const tr_window_cursor *c, const tr_region *taps, stack *stacks, plane *p)
{
    const tr_window_axis *vertical = &c->window->axis[HEIGHT];
    const bool can_stack = vertical->stride == vertical->dilation;
    const int64_t rows = taps->extent[HEIGHT];
    const int64_t cols = taps->extent[WIDTH];
    const int64_t all = tr_region_count(taps, CHANNEL);
    int64_t count = 0;
    for (int64_t height = TALLEST_STACK, row = 0; height > 0; p->end[height--] = count)
        for (; row + height <= rows && (can_stack || height == 1); row += height)
            for (int64_t first = row * cols; first < all; first += rows * cols)
                for (int64_t tap = first; tap < first + cols; tap++)
                    stacks[count++] = (stack){c->tap_offset[tap], (int32_t)tap};
    p->stacks = stacks;
    p->kernel_width = cols;
}

static void list_divisors(const tr_window_cursor *c, plane *p)
{
    scalar *divisor = (scalar *)(c->scratch + c->layout->divisors);
    for (int64_t row = 0; row < p->rows; row++)
        divisor[row] = divisor_along(c, HEIGHT, row);
    for (int64_t col = 0; col < p->width; col++)
        divisor[p->rows + col] = divisor_along(c, WIDTH, tr_min64(col, c->block.extent[WIDTH] - 1));
    p->row_divisors = divisor;
    p->column_divisors = divisor + p->rows;
}

// The stage, the weights and the biases are ready for the chunk.
static void fold_planes(const tr_window_cursor *c, const target *to, const int64_t *weights_stride,
                        const scalar *bias, plane p)
{
    const tr_stage_axis *stage = c->layout->stage_axis;
    const int64_t *extent = c->block.extent;
    const int64_t one[AXES] = {1, 1, 1, 1, 1, 1};
    const tr_region planes = {{0},
                              {extent[GROUP], extent[CHANNEL], extent[IMAGE], extent[DEPTH], 1, 1}};
    tr_region one_plane = tr_first_part(&planes, one);
    const int64_t *at = one_plane.origin;
    do {
        p.stage = c->scratch + c->layout->stage +
                  (at[GROUP] * stage[GROUP].place_stride + at[IMAGE] * stage[IMAGE].place_stride +
                   at[DEPTH] * stage[DEPTH].place_stride) *
                      LANE_SIZE;
        p.to = to->data + tr_offset_of(at, to->stride);
        p.weights = (const scalar *)(c->scratch + c->layout->weights) +
                    at[GROUP] * weights_stride[GROUP] + at[CHANNEL] * weights_stride[CHANNEL];
        p.bias = bias ? bias[at[CHANNEL] * extent[GROUP] + at[GROUP]] : 0;
        fold_plane(c->window->kind, &p);
    } while (tr_next_part(&planes, one, &one_plane));
}

static void fold_block_by_planes(tr_window_cursor *c)
{
    const tr_window_layout *layout = c->layout;
    const tr_view *out = &c->view[TR_WINDOW_OUT];
    const int64_t width = c->block.extent[WIDTH];
    const bool convolves = c->window->kind == TR_WINDOW_CONVOLVE;
    tr_region next = tr_first_part(&c->all_taps, layout->chunk);
    const bool is_direct = memcmp(&next, &c->all_taps, sizeof next) == 0 && width >= LANES &&
                           out->stride[WIDTH] == 1 && tr_compute_dtype(out->dtype) == LANE_DTYPE;
    const target to = target_of(c, is_direct);
    stack stacks[TR_WINDOW_MOST_TAPS];
    plane p = {.pitch = layout->stage_axis[HEIGHT].place_stride * LANE_SIZE,
               .to_pitch = to.stride[HEIGHT],
               .to_dtype = to.dtype,
               .rows = c->block.extent[HEIGHT],
               .width = is_direct ? width : tr_round_up(width, LANES)};
    p.lines_ahead = tr_ceil_div(MOST_VECTORS * p.pitch, tr_ceil_div(width, LANES) * CACHE_LINE);
    const scalar *bias =
        convolves ? (const scalar *)tr_fetch_biases(c, c->block.extent[GROUP]) : NULL;
    for (bool has_more = true; has_more; p.continues = true, bias = NULL) {
        const tr_region taps = next;
        has_more = tr_next_part(&c->all_taps, layout->chunk, &next);
        if (!has_more && c->window->kind == TR_WINDOW_AVERAGE)
            list_divisors(c, &p);
        int64_t weights_stride[AXES + 1] = {0};
        if (convolves) {
            for (int axis = CHANNEL; axis <= AXES; axis++)
                weights_stride[axis] = tr_region_count(&taps, axis);
            weights_stride[GROUP] = weights_stride[CHANNEL] * c->block.extent[CHANNEL];
            tr_fetch_weights(c, &taps, 0, c->block.extent[CHANNEL], weights_stride);
        }
        list_stacks(c, &taps, stacks, &p);
        tr_stage(c, c->window->axis, &c->block, &taps);
        fold_planes(c, &to, weights_stride, bias, p);
    }
    if (!is_direct)
        tr_store_sums(c);
}
