#include "plan/winograd.h"

#include "plan/window_axes.h"

#include <string.h>

enum {
    POINTS = TR_WINOGRAD_POINTS,
    CHANNELS = TR_WINOGRAD_GROUP,
    MOST_SQUARES = 224,
    MOST_PATCHES = 64 << 10, // squares times channels, in a block: 4 MiB
    LEAST_SQUARES = 32,
    MOST_GRADIENT_CHANNELS = 128,

    // In the time of one product at every point.
    PATCH_COST = 8,
    SQUARE_COST = 6,
    KERNEL_COST = 8,
    // Beyond that, against the plain variants: scattering has to transpose kernels as well, and
    // packed patches give a kernel's gradient in the order in which it is stored.
    TRANSPOSED_KERNEL_COST = -8,
    GRADIENT_KERNEL_COST = 14,
};

// In the same unit. The packed products run somewhat below the processor's peak.
static const double DIRECT_COST = 9.0 / POINTS * 1.1;

// The convolution, or the one whose kernel's gradient this is.
typedef struct {
    int64_t inputs, outputs; // channels
    int64_t places[AXES], squares[AXES];
} layer;

static layer layer_of(const tr_step *step, tr_window_variant variant)
{
    const tr_window_params *window = step->params;
    const int64_t *out = step->operand[TR_WINDOW_OUT].shape;
    const int64_t channels = window->axis[CHANNEL].taps;
    layer l = {channels, out[CHANNEL], {1, 1, out[IMAGE], 1, out[HEIGHT], out[WIDTH]}, {0}};
    if (variant == TR_WINDOW_SQUARE_SUMS)
        l = (layer){out[IMAGE],
                    out[CHANNEL],
                    {1, 1, channels, 1, window->axis[HEIGHT].taps, window->axis[WIDTH].taps},
                    {0}};
    for (int axis = 0; axis < AXES; axis++)
        l.squares[axis] = tr_ceil_div(l.places[axis], axis < HEIGHT ? 1 : 2);
    return l;
}

static double in_groups(int64_t channels)
{
    return (double)tr_ceil_div(channels, CHANNELS) * CHANNELS;
}

static double cost_of(int64_t input_channels, int64_t output_channels, int64_t squares)
{
    const double inputs = in_groups(input_channels);
    const double outputs = in_groups(output_channels);
    return inputs * outputs * ((double)squares + KERNEL_COST) +
           (double)squares * (PATCH_COST * inputs + SQUARE_COST * outputs);
}

static bool moves_in_ones_over_planes(const tr_step *step)
{
    const tr_window_axis *a = ((const tr_window_params *)step->params)->axis;
    for (int axis = HEIGHT; axis < AXES; axis++)
        if (a[axis].stride != 1 || a[axis].dilation != 1)
            return false;
    return a[DEPTH].taps == 1 && a[DEPTH].before == 0 &&
           step->operand[TR_WINDOW_OUT].shape[DEPTH] == 1;
}

bool tr_choose_winograd(const tr_step *step, tr_window_variant *variant)
{
    const tr_window_params *window = step->params;
    const int64_t *out = step->operand[TR_WINDOW_OUT].shape;
    if (!window->may_regroup || window->compute != TR_F32 || !moves_in_ones_over_planes(step))
        return false;
    if (window->axis[HEIGHT].taps == 3 && window->axis[WIDTH].taps == 3 &&
        window->axis[CHANNEL].taps <= MOST_PATCHES / LEAST_SQUARES)
        *variant = TR_WINDOW_SQUARES;
    else if (out[HEIGHT] == 3 && out[WIDTH] == 3 && window->kind == TR_WINDOW_CONVOLVE &&
             step->operand[TR_WINDOW_BIAS].slot == TR_NO_SLOT)
        *variant = TR_WINDOW_SQUARE_SUMS;
    else
        return false;
    const layer l = layer_of(step, *variant);
    const double kernels = (double)l.inputs * (double)l.outputs;
    double cost = cost_of(l.inputs, l.outputs, tr_product_from(l.squares, IMAGE));
    if (*variant == TR_WINDOW_SQUARE_SUMS)
        cost += kernels * GRADIENT_KERNEL_COST;
    else if (window->kind == TR_WINDOW_TRANSPOSED)
        cost += kernels * TRANSPOSED_KERNEL_COST;
    return cost < DIRECT_COST * kernels * (double)tr_product_from(l.places, IMAGE);
}

// The time until the last thread is done, if they all take blocks of this size.
static double cost_of_blocks(const tr_step *step, const tr_tiling *tiling, const int64_t *tile,
                             double each)
{
    int64_t blocks = 1;
    for (int axis = 0; axis < AXES; axis++)
        blocks *= tr_ceil_div(step->operand[TR_WINDOW_OUT].shape[axis], tile[axis]);
    return (double)tr_ceil_div(blocks, tiling->threads) * each;
}

// The `cuts`th of ever smaller parts, in whole groups.
static int64_t part_of_channels(int64_t channels, int64_t most, int cuts)
{
    const int64_t part =
        tr_even_extent(channels, tr_max64(tr_min64(most, channels) >> cuts, CHANNELS));
    return part == channels ? part : tr_min64(tr_round_up(part, CHANNELS), channels);
}

// One of the tiles to choose from. Returns the cost of a block.
static double propose_tile(const layer *l, tr_window_variant variant, int cuts, int output_cuts,
                           int64_t *tile)
{
    tile[GROUP] = 1;
    if (variant == TR_WINDOW_SQUARE_SUMS) {
        tile[CHANNEL] = part_of_channels(l->outputs, MOST_GRADIENT_CHANNELS, output_cuts);
        tile[IMAGE] = part_of_channels(l->inputs, MOST_GRADIENT_CHANNELS, cuts);
        tile[DEPTH] = 1;
        tile[HEIGHT] = tile[WIDTH] = 3;
        return cost_of(tile[IMAGE], tile[CHANNEL], tr_product_from(l->squares, IMAGE));
    }
    const int64_t most = tr_min64(MOST_SQUARES, MOST_PATCHES / l->inputs);
    tr_grow_box(tile, l->squares, IMAGE, tr_max64(most >> cuts, 1));
    const int64_t squares = tr_product_from(tile, IMAGE);
    for (int axis = HEIGHT; axis < AXES; axis++)
        tile[axis] = tr_min64(2 * tile[axis], l->places[axis]);
    tile[CHANNEL] = part_of_channels(l->outputs, l->outputs, output_cuts);
    return cost_of(l->inputs, tile[CHANNEL], squares);
}

void tr_tile_winograd(const tr_step *step, const tr_tiling *tiling, int64_t *tile)
{
    const layer l = layer_of(step, tiling->variant);
    double best = 0;
    for (int cuts = 0; 1 << cuts < 4 * tiling->threads; cuts++) {
        for (int output_cuts = 0; 1 << (cuts + output_cuts) < 4 * tiling->threads; output_cuts++) {
            int64_t proposal[AXES];
            const double each = propose_tile(&l, tiling->variant, cuts, output_cuts, proposal);
            const double cost = cost_of_blocks(step, tiling, proposal, each);
            if (best == 0 || cost < best) {
                best = cost;
                memcpy(tile, proposal, sizeof proposal);
            }
        }
    }
}

// The extra line keeps the points out of each other's cache sets.
static tr_winograd_matrix take_matrix(tr_winograd_layout *layout, int64_t elements)
{
    const int64_t stride = elements * (int64_t)sizeof(float) + LINE;
    return (tr_winograd_matrix){tr_take_lines(&layout->bytes, POINTS * stride), stride};
}

void tr_winograd_lay_out(const tr_step *step, const tr_tiling *tiling, tr_winograd_layout *layout)
{
    const layer l = layer_of(step, tiling->variant);
    const bool sums_squares = tiling->variant == TR_WINDOW_SQUARE_SUMS;
    int64_t tile[AXES];
    for (int loop = 0; loop < AXES; loop++)
        tile[tr_window_order[tiling->variant][loop]] = tiling->tile[loop];
    *layout = (tr_winograd_layout){
        .piece = {1, 1, tile[IMAGE], 1, tr_ceil_div(tile[HEIGHT], 2), tr_ceil_div(tile[WIDTH], 2)}};
    if (sums_squares)
        tr_grow_box(layout->piece, l.squares, IMAGE, TR_WINOGRAD_DEPTH);
    const int64_t squares = tr_round_up(tr_product_from(layout->piece, IMAGE), 2);
    const int64_t inputs = tr_round_up(sums_squares ? tile[IMAGE] : l.inputs, CHANNELS);
    const int64_t outputs = sums_squares ? tr_round_up(tile[CHANNEL], CHANNELS) : CHANNELS;
    layout->left = take_matrix(layout, squares * (sums_squares ? outputs : inputs));
    layout->right =
        take_matrix(layout, sums_squares ? squares * inputs : TR_WINOGRAD_DEPTH * outputs);
    layout->sums = take_matrix(layout, outputs * (sums_squares ? inputs : squares));
    const int64_t lines = POINTS * tr_max64(squares, TR_WINOGRAD_KERNELS);
    layout->stage = tr_take_lines(&layout->bytes, (lines + 2) * LINE);
    layout->raw = tr_take_lines(&layout->bytes, lines * LINE / 2);
    layout->table_bytes = lines * (int64_t)sizeof(int32_t);
    layout->tables = tr_take_lines(&layout->bytes, 3 * layout->table_bytes);
}
