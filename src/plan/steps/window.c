#include "plan/steps/window.h"

#include "plan/kinds.h"
#include "plan/steps/matmul.h"
#include "plan/window_scratch.h"
#include "plan/winograd.h"

#include <string.h>

enum {
    SMALL_PLANE = 16,
    MOST_TAPS = TR_WINDOW_MOST_TAPS,

    FOLDED_TAPS = 64,
    PLANES_BYTES = 128 << 10,
    LEAST_PLANE_POINTS = 512,
    GROUPS_BYTES = 64 << 10,
    GROUP_RUN_BYTES = 256,
    PIXELS_BYTES = 256 << 10,
    PIXEL_WEIGHTS_BYTES = 12 << 10,
    MOST_PIXEL_GROUPS = 2048,
    CACHED_SUMS_BYTES = 24 << 10,

    PANEL_BYTES = 256 << 10, // half of a small second-level cache
    MOST_COLUMNS = 1024,
    BLOCK_COST = 8, // what starting on a block costs, in columns
    MOST_ROWS = 384,
    LEAST_ROWS = 24,

    SCATTERED_ROWS = 192, // channels times taps, that share one packing of x
    SCATTERED_DEPTH = 256,
    SCATTERED_COLUMNS = 192,
    SCATTERED_SUMS_BYTES = 256 << 10,

    BLOCKS_PER_THREAD = 4,
    PRODUCTS_PER_BYTE = 3, // multiply-adds in the time that one byte takes to arrive
};

const int tr_window_order[][AXES] = {
    [TR_WINDOW_PLANES] = {CHANNEL, IMAGE, GROUP, DEPTH, HEIGHT, WIDTH},
    [TR_WINDOW_MAXIMA] = {CHANNEL, IMAGE, GROUP, DEPTH, HEIGHT, WIDTH},
    [TR_WINDOW_GROUPS] = {CHANNEL, IMAGE, DEPTH, HEIGHT, WIDTH, GROUP},
    [TR_WINDOW_PIXELS] = {CHANNEL, IMAGE, DEPTH, HEIGHT, WIDTH, GROUP},
    [TR_WINDOW_PANELS] = {GROUP, IMAGE, DEPTH, HEIGHT, WIDTH, CHANNEL},
    [TR_WINDOW_SCATTERS] = {GROUP, IMAGE, DEPTH, HEIGHT, WIDTH, CHANNEL},
    [TR_WINDOW_COLUMNS] = {CHANNEL, IMAGE, GROUP, DEPTH, HEIGHT, WIDTH},
    [TR_WINDOW_SQUARES] = {GROUP, IMAGE, DEPTH, HEIGHT, WIDTH, CHANNEL},
    [TR_WINDOW_SQUARE_SUMS] = {GROUP, IMAGE, DEPTH, HEIGHT, WIDTH, CHANNEL},
};

tr_status tr_window(tr_plan *p, const tr_window_params *window, const tr_view *out,
                    const tr_view *x, const tr_view *weights, const tr_view *bias)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_WINDOW,
                                          .outputs = 1,
                                          .operands = TR_WINDOW_VIEWS,
                                          .operand = {out, x, weights, bias},
                                          .params = window,
                                          .params_size = sizeof *window});
}

void tr_mirror_window(const tr_step *step, tr_mirror *mirror)
{
    *mirror = (tr_mirror){.step = *step, .window = *(const tr_window_params *)step->params};
    mirror->step.params = &mirror->window;
    mirror->step.operand = memcpy(mirror->operand, step->operand, sizeof mirror->operand);
    mirror->window.kind = TR_WINDOW_CONVOLVE;
    mirror->window.may_mirror = false;
    for (int axis = DEPTH; axis < AXES; axis++) {
        tr_window_axis *a = &mirror->window.axis[axis];
        a->before = (a->taps - 1) * a->dilation - a->before;
        mirror->operand[TR_WINDOW_WEIGHTS] = tr_flip(&mirror->operand[TR_WINDOW_WEIGHTS], axis + 1);
    }
}

static int64_t count_taps(const tr_window_params *window)
{
    int64_t taps = 1;
    for (int axis = 0; axis < AXES; axis++)
        taps = tr_capped_mul(taps, window->axis[axis].taps);
    return taps;
}

static bool can_skip_stage(const tr_window_params *window, const tr_view *out, const tr_view *x)
{
    return x->stride[GROUP] == 1 && x->shape[CHANNEL] == 1 && x->dtype == out->dtype &&
           tr_compute_dtype(x->dtype) == window->compute && count_taps(window) <= MOST_TAPS;
}

static bool suits_band(const tr_window_params *window, const tr_view *out, const tr_view *x)
{
    const tr_window_axis *a = &window->axis[WIDTH];
    return window->kind == TR_WINDOW_MAX && tr_compute_dtype(x->dtype) == TR_F32 &&
           x->stride[WIDTH] == 1 && out->stride[WIDTH] == 1 && a->stride == 2 &&
           (a->taps - 1) * a->dilation < TR_WINDOW_BAND_SPAN &&
           x->shape[WIDTH] >= TR_WINDOW_BAND_MARGIN;
}

static tr_window_variant choose_variant(const tr_step *step)
{
    const tr_window_params *window = step->params;
    const tr_view *out = &step->operand[TR_WINDOW_OUT];
    const tr_view *x = &step->operand[TR_WINDOW_X];
    tr_window_variant regrouped;
    if (tr_choose_winograd(step, &regrouped))
        return regrouped;
    if (window->kind == TR_WINDOW_FOLD)
        return TR_WINDOW_COLUMNS;
    if (window->kind == TR_WINDOW_TRANSPOSED)
        return TR_WINDOW_SCATTERS;
    if (window->kind == TR_WINDOW_CONVOLVE && out->shape[CHANNEL] > TR_WINDOW_FEW_CHANNELS)
        return TR_WINDOW_PANELS;
    if (suits_band(window, out, x))
        return TR_WINDOW_MAXIMA;
    bool groups_fill_vector =
        out->shape[GROUP] >= TR_WINDOW_VECTOR_BYTES / tr_dtype_size(window->compute);
    bool suits_groups = x->stride[GROUP] == 1 || tr_product_from(out->shape, HEIGHT) < SMALL_PLANE;
    if (window->kind == TR_WINDOW_UNFOLD || !groups_fill_vector || !suits_groups)
        return TR_WINDOW_PLANES;
    return can_skip_stage(window, out, x) ? TR_WINDOW_PIXELS : TR_WINDOW_GROUPS;
}

static void choose_chunk(const tr_window_problem *q)
{
    int64_t *chunk = q->layout->chunk;
    int64_t taps[AXES];
    for (int axis = 0; axis < AXES; axis++)
        taps[axis] = q->window->axis[axis].taps;
    int64_t channels = tr_grow_box(chunk, taps, IMAGE, MOST_TAPS);
    if (q->variant == TR_WINDOW_SCATTERS)
        channels = SCATTERED_DEPTH;
    else if (q->variant != TR_WINDOW_PANELS)
        channels = channels * FOLDED_TAPS / MOST_TAPS;
    chunk[CHANNEL] = tr_even_extent(taps[CHANNEL], channels);
    chunk[GROUP] = 1;
}

// Elements of the stage for each output, but for the margins.
static int64_t staged_per_output(const tr_window_problem *q)
{
    int64_t elements = q->layout->chunk[CHANNEL];
    for (int axis = DEPTH; axis < AXES; axis++)
        elements *= tr_min64(q->layout->chunk[axis], q->window->axis[axis].stride);
    return elements;
}

static void tile_planes(const tr_window_problem *q, int64_t share)
{
    int64_t *tile = q->layout->tile;
    int64_t points = tr_max64(PLANES_BYTES / (q->size * staged_per_output(q)), LEAST_PLANE_POINTS);
    if (q->variant == TR_WINDOW_COLUMNS)
        points = CACHED_SUMS_BYTES / q->size;
    int64_t planes = tr_grow_box(tile, q->out, DEPTH, tr_min64(points, share));
    if (q->variant == TR_WINDOW_MAXIMA)
        tile[WIDTH] = tr_even_extent(tile[WIDTH], TR_WINDOW_BAND_OUTPUTS);
    tile[GROUP] = tr_even_extent(q->out[GROUP], planes);
    tile[IMAGE] = tr_even_extent(q->out[IMAGE], planes / q->out[GROUP]);
}

static void tile_groups(const tr_window_problem *q, int64_t share, int threads)
{
    int64_t *tile = q->layout->tile;
    int64_t run = GROUP_RUN_BYTES / q->size;
    int64_t elements = tr_min64(GROUPS_BYTES / (q->size * staged_per_output(q)), share);
    // Blocks of a small plane would all stage much the same inputs, so threads share the groups.
    const int64_t plane = tr_product_from(q->out, DEPTH);
    if (plane < count_taps(q->window))
        run = tr_max64(tr_min64(run, tr_ceil_div(q->out[GROUP], threads)), LINE / q->size);
    const int64_t least = plane < count_taps(q->window) ? tr_min64(plane, FOLDED_TAPS) : 1;
    int64_t points = tr_max64(elements / tr_min64(run, q->out[GROUP]), least);
    // A square has the narrowest margins.
    int64_t extent[AXES];
    for (int axis = 0; axis < AXES; axis++)
        extent[axis] = q->out[axis];
    if (extent[HEIGHT] > 1)
        extent[WIDTH] = tr_even_extent(extent[WIDTH], tr_max64(points / 8, 8));
    tr_grow_box(tile, extent, IMAGE, points);
    int64_t groups =
        tr_even_extent(q->out[GROUP], tr_max64(elements / tr_product_from(tile, IMAGE), run));
    tile[GROUP] = tr_min64(tr_round_up(groups, LINE / q->size), q->out[GROUP]);
}

static void tile_pixels(const tr_window_problem *q, int64_t share)
{
    int64_t *tile = q->layout->tile;
    int64_t groups = q->out[GROUP];
    int64_t most = q->has_dense_groups ? MOST_PIXEL_GROUPS : GROUP_RUN_BYTES / q->size;
    if (q->window->kind == TR_WINDOW_CONVOLVE && q->has_dense_groups)
        most = tr_max64(PIXEL_WEIGHTS_BYTES / count_taps(q->window), GROUP_RUN_BYTES) / q->size;
    int64_t unit = 2 * (int64_t)LINE / q->size;
    tile[GROUP] = tr_round_up(tr_even_extent(groups, most), unit);
    // Nothing can be read around the last block's groups, so they must fill a vector.
    while (tile[GROUP] < groups &&
           (groups - 1) % tile[GROUP] + 1 < TR_WINDOW_VECTOR_BYTES / q->size)
        tile[GROUP]++;
    tile[GROUP] = tr_min64(tile[GROUP], groups);
    tr_grow_box(
        tile, q->out, IMAGE,
        tr_min64((q->has_dense_groups ? PIXELS_BYTES : CACHED_SUMS_BYTES) / q->size, share) /
            tile[GROUP]);
}

static int64_t padded_columns(int64_t columns)
{
    return tr_round_up(columns, TR_MATMUL_TILE_COLUMNS) + (columns ? BLOCK_COST : 0);
}

// A box of about `most` columns or fewer, that leaves little of its last panel empty. A short last
// box costs `idle` threads the difference.
static void choose_columns(int64_t *box, const int64_t *extent, int64_t most, int idle)
{
    if (tr_grow_box(box, extent, IMAGE, most))
        return;
    int axis = WIDTH;
    while (box[axis] == extent[axis] && axis > IMAGE)
        axis--;
    int64_t inner = tr_product_from(box, axis + 1);
    int64_t best = INT64_MAX;
    int64_t longest = tr_min64(extent[axis], (most + most / 4) / inner);
    for (int64_t part = longest; part > longest / 2 && part > longest - 32; part--) {
        int64_t full = padded_columns(part * inner);
        int64_t rest = padded_columns(extent[axis] % part * inner);
        rest += rest ? idle * (full - rest) : 0;
        int64_t cost = tr_capped_mul(extent[axis] / part, full);
        if (cost < best - rest) {
            best = cost + rest;
            box[axis] = part;
        }
    }
}

static int64_t whole_strips(int64_t rows, int64_t most)
{
    return tr_min64(tr_round_up(tr_even_extent(rows, most), TR_MATMUL_TILE_ROWS), rows);
}

static void tile_panels(const tr_window_problem *q, int threads)
{
    int64_t *tile = q->layout->tile;
    int64_t rows = q->out[CHANNEL];
    int64_t columns = PANEL_BYTES / (q->size * tr_product_from(q->layout->chunk, CHANNEL));
    int64_t share = tr_product_from(q->out, IMAGE) * q->out[GROUP] / threads;
    if (rows / LEAST_ROWS < threads)
        columns = tr_min64(columns, tr_max64(share, 2 * (int64_t)TR_MATMUL_TILE_COLUMNS));
    columns = tr_min64(columns, MOST_COLUMNS);
    choose_columns(tile, q->out, columns, share / columns < BLOCKS_PER_THREAD ? threads - 1 : 0);
    int64_t blocks = q->out[GROUP];
    for (int axis = IMAGE; axis < AXES; axis++)
        blocks *= tr_ceil_div(q->out[axis], tile[axis]);
    // A few blocks must come out even among the threads.
    int64_t parts = tr_ceil_div(rows, MOST_ROWS);
    while (blocks * parts / threads < BLOCKS_PER_THREAD && blocks * parts % threads != 0 &&
           rows / (parts + 1) >= LEAST_ROWS)
        parts++;
    tile[GROUP] = 1;
    tile[CHANNEL] = whole_strips(rows, tr_ceil_div(rows, parts));
}

// These tiles decide the order of the additions, so they ignore the number of threads.
static void tile_scatters(const tr_window_problem *q)
{
    tr_window_layout *layout = q->layout;
    int64_t channels = tr_min64(SCATTERED_ROWS / tr_product_from(layout->chunk, IMAGE), LEAST_ROWS);
    layout->tile[GROUP] = 1;
    layout->tile[CHANNEL] = whole_strips(q->out[CHANNEL], tr_max64(channels, TR_MATMUL_TILE_ROWS));
    tr_grow_box(layout->tile, q->out, IMAGE,
                SCATTERED_SUMS_BYTES / (q->size * layout->tile[CHANNEL]));
}

// The inputs that reach a tile. Taps that are further apart than it is long have none in common.
static void choose_piece(const tr_window_problem *q)
{
    tr_window_layout *layout = q->layout;
    int64_t reach[AXES];
    for (int axis = IMAGE; axis < AXES; axis++) {
        const tr_window_axis *a = &q->window->axis[axis];
        if (a->dilation > layout->tile[axis])
            layout->chunk[axis] = 1;
        int64_t span = layout->tile[axis] + (layout->chunk[axis] - 1) * a->dilation;
        reach[axis] = tr_min64(tr_ceil_div(span, a->stride), q->x[axis]);
    }
    choose_columns(layout->piece, reach, SCATTERED_COLUMNS, 0);
}

static tr_window_problem problem_of(const tr_step *step, const tr_tiling *tiling,
                                    tr_window_layout *layout)
{
    const tr_window_params *window = step->params;
    tr_window_problem q = {window,
                           step->operand[TR_WINDOW_OUT].shape,
                           step->operand[TR_WINDOW_X].shape,
                           tr_dtype_size(window->compute),
                           tiling->variant,
                           step->operand[TR_WINDOW_OUT].stride[GROUP] == 1,
                           layout};
    choose_chunk(&q);
    return q;
}

void tr_window_lay_out(const tr_step *step, const tr_tiling *tiling, tr_window_layout *layout)
{
    const tr_window_problem q = problem_of(step, tiling, layout);
    for (int loop = 0; loop < AXES; loop++) {
        int axis = tr_window_order[q.variant][loop];
        layout->piece[axis] = layout->tile[axis] = tiling->tile[loop];
    }
    layout->piece[CHANNEL] = 1;
    if (q.variant == TR_WINDOW_SCATTERS)
        choose_piece(&q);
    tr_window_lay_out_scratch(&q, step);
}

static int64_t work_in_bytes(const tr_step *step)
{
    const tr_window_params *window = step->params;
    const tr_view *out = &step->operand[TR_WINDOW_OUT];
    int64_t taps = window->kind == TR_WINDOW_UNFOLD ? 1 : count_taps(window);
    return tr_capped_mul(tr_count(out), taps / PRODUCTS_PER_BYTE + tr_dtype_size(out->dtype));
}

static void set_tile(tr_tiling *tiling, const int64_t *tile)
{
    for (int loop = 0; loop < AXES; loop++)
        tiling->tile[loop] = tile[tr_window_order[tiling->variant][loop]];
}

static void tile_regrouped(const tr_step *step, tr_tiling *tiling)
{
    int64_t tile[AXES];
    tr_winograd_layout layout;
    tr_tile_winograd(step, tiling, tile);
    set_tile(tiling, tile);
    tr_winograd_lay_out(step, tiling, &layout);
    tiling->scratch = layout.bytes;
}

static void tile_plain(const tr_step *step, tr_tiling *tiling)
{
    const tr_window_variant variant = tiling->variant;
    tr_window_layout layout;
    const tr_window_problem q = problem_of(step, tiling, &layout);
    int64_t share = tr_ceil_div(tr_block_points(tiling, INT64_MAX), q.out[CHANNEL]);
    layout.tile[CHANNEL] = q.out[CHANNEL];
    if (variant == TR_WINDOW_PLANES || variant == TR_WINDOW_MAXIMA || variant == TR_WINDOW_COLUMNS)
        tile_planes(&q, share);
    else if (variant == TR_WINDOW_GROUPS)
        tile_groups(&q, share, tiling->threads);
    else if (variant == TR_WINDOW_PIXELS)
        tile_pixels(&q, share);
    else if (variant == TR_WINDOW_PANELS)
        tile_panels(&q, tiling->threads);
    else
        tile_scatters(&q);
    set_tile(tiling, layout.tile);
    tr_window_lay_out(step, tiling, &layout);
    tiling->scratch = layout.bytes;
}

void tr_tile_window(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {
        "staged planes",     "bands of maxima",     "staged groups",
        "pixels in place",   "packed patches",      "scattered products",
        "scattered columns", "transformed squares", "sums of transformed squares"};
    tr_mirror mirror;
    if (((const tr_window_params *)step->params)->may_mirror) {
        tr_mirror_window(step, &mirror);
        step = &mirror.step;
    }
    tr_window_variant variant = choose_variant(step);
    tiling->nest = (tr_nest){.operands = 1};
    for (int loop = 0; loop < AXES; loop++)
        tr_nest_insert(&tiling->nest, loop, step->operand, tr_window_order[variant][loop]);
    tr_tiling_begin(tiling, cores, work_in_bytes(step));
    tiling->variant = variant;
    tiling->kernel = names[variant];
    tiling->packed =
        variant == TR_WINDOW_PIXELS || variant == TR_WINDOW_MAXIMA || variant == TR_WINDOW_COLUMNS
            ? 0
            : 1U << TR_WINDOW_X;

    if (tr_regroups(variant))
        tile_regrouped(step, tiling);
    else
        tile_plain(step, tiling);
    tr_tiling_end(tiling);
}
