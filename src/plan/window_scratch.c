#include "plan/window_scratch.h"

#include "plan/steps/matmul.h"

enum { LONG_ROW = 16 }; // vectors along a shorter one save less than weaving its phases costs

// Taps that are a whole number of strides apart can share a phase. A window that never moves, or
// that is spread over far more than the outputs are, gains nothing by that.
static tr_stage_axis split_axis(const tr_window_axis *a, int64_t taps, int64_t outputs)
{
    int64_t phases = 1;
    while (phases < taps && phases * a->dilation % a->stride != 0)
        phases++;
    int64_t shift = phases * a->dilation / a->stride;
    if (phases * (outputs + (taps - 1) / phases * shift) > 2 * taps * outputs)
        phases = taps;
    return (tr_stage_axis){.phases = phases, .shift = shift};
}

static void lay_out_stage(const tr_window_problem *q)
{
    static const tr_window_axis unmoved = {.stride = 1, .dilation = 1};
    tr_window_layout *layout = q->layout;
    bool groups_are_inner = q->variant == TR_WINDOW_GROUPS || q->variant == TR_WINDOW_PIXELS;
    int64_t elements = 1;
    if (groups_are_inner)
        elements = tr_round_up(layout->tile[GROUP], TR_WINDOW_VECTOR_BYTES / q->size);
    for (int axis = WIDTH; axis >= GROUP; axis--) {
        bool is_window = !tr_scatters(q->variant) || axis == CHANNEL;
        int64_t taps = is_window ? layout->chunk[axis] : 1;
        tr_stage_axis *s = &layout->stage_axis[axis];
        *s = split_axis(is_window ? &q->window->axis[axis] : &unmoved, taps, layout->piece[axis]);
        int64_t places = layout->piece[axis] + (taps - 1) / s->phases * s->shift;
        // Rows stay in the order of x, and only within a row does each phase make a run.
        s->place_stride = axis == WIDTH ? elements : elements * s->phases;
        s->phase_stride = axis == WIDTH ? elements * places : elements;
        if (axis == GROUP && groups_are_inner)
            s->place_stride = 1;
        else
            elements *= places * s->phases;
    }
    // All that pixels need is one place, of padding.
    layout->stage_elements = q->variant == TR_WINDOW_PIXELS ? layout->tile[GROUP] : elements;
    if (q->variant == TR_WINDOW_MAXIMA)
        layout->stage_elements = (int64_t)TR_WINDOW_BAND_ROWS * TR_WINDOW_BAND_PITCH;
}

// Returns the number of elements.
static int64_t lay_out_sums(const tr_window_problem *q)
{
    tr_window_layout *layout = q->layout;
    const int64_t *tile = layout->tile;
    int64_t *stride = layout->sums_stride;
    layout->sums_phases = 1;
    if (q->variant == TR_WINDOW_SCATTERS ||
        (q->variant == TR_WINDOW_COLUMNS && q->x[WIDTH] >= LONG_ROW))
        layout->sums_phases = tr_min64(q->window->axis[WIDTH].stride, tile[WIDTH]);
    int64_t row_unit =
        q->variant == TR_WINDOW_PLANES ? TR_WINDOW_VECTOR_BYTES / q->size : layout->sums_phases;
    stride[WIDTH] = layout->stage_axis[WIDTH].place_stride;
    stride[HEIGHT] = stride[WIDTH] * tr_round_up(tile[WIDTH], row_unit);
    stride[DEPTH] = stride[HEIGHT] * tile[HEIGHT];
    stride[IMAGE] = stride[DEPTH] * tile[DEPTH];
    stride[CHANNEL] = stride[IMAGE] * tile[IMAGE];
    stride[GROUP] = stride[CHANNEL] * tile[CHANNEL];
    if (q->window->kind == TR_WINDOW_UNFOLD || q->variant == TR_WINDOW_MAXIMA ||
        (q->variant == TR_WINDOW_PIXELS && q->has_dense_groups))
        return 0;
    if (q->variant != TR_WINDOW_GROUPS && q->variant != TR_WINDOW_PIXELS)
        return stride[GROUP] * tile[GROUP];
    stride[GROUP] = 1;
    return stride[CHANNEL] * tile[CHANNEL];
}

// Returns the number of elements.
static int64_t lay_out_weights(const tr_window_problem *q)
{
    tr_window_layout *layout = q->layout;
    int64_t depth = tr_product_from(layout->chunk, CHANNEL);
    if (q->variant == TR_WINDOW_SCATTERS)
        return (depth + tr_product_from(layout->chunk, IMAGE) * LINE / q->size) *
               layout->tile[CHANNEL];
    if (q->variant == TR_WINDOW_PANELS)
        return depth * TR_MATMUL_TILE_ROWS;
    if (q->window->kind != TR_WINDOW_CONVOLVE)
        return 0;
    return depth * layout->tile[CHANNEL] * tr_round_up(layout->tile[GROUP], LINE / q->size);
}

void tr_window_lay_out_scratch(const tr_window_problem *q, const tr_step *step)
{
    tr_window_layout *layout = q->layout;
    lay_out_stage(q);
    int64_t sums = lay_out_sums(q);
    int64_t weights = lay_out_weights(q);
    int64_t biases = layout->tile[CHANNEL] * tr_round_up(layout->tile[GROUP], LINE / q->size);
    int64_t depth = tr_product_from(layout->chunk, CHANNEL);
    bool scatters = q->variant == TR_WINDOW_SCATTERS;
    int64_t columns = 0;
    if (scatters || q->variant == TR_WINDOW_PANELS)
        columns = tr_round_up(tr_product_from(layout->piece, IMAGE), TR_MATMUL_TILE_COLUMNS);
    if (q->window->kind == TR_WINDOW_UNFOLD)
        biases = 0;
    layout->bytes = 0;
    layout->raw = layout->stage = tr_take_lines(&layout->bytes, layout->stage_elements * q->size);
    if (step->operand[TR_WINDOW_X].dtype != q->window->compute)
        layout->raw = tr_take_lines(&layout->bytes, layout->stage_elements * q->size);
    layout->sums = tr_take_lines(&layout->bytes, sums * q->size);
    layout->weights = tr_take_lines(&layout->bytes, weights * q->size);
    layout->bias = tr_take_lines(&layout->bytes, biases * q->size);
    layout->taps = tr_take_lines(&layout->bytes, depth * (int64_t)sizeof(int32_t));
    layout->columns = tr_take_lines(&layout->bytes, columns * (int64_t)sizeof(int32_t));
    layout->panels = tr_take_lines(&layout->bytes,
                                   (scatters ? layout->chunk[CHANNEL] : depth) * columns * q->size);
    layout->products =
        tr_take_lines(&layout->bytes, scatters ? TR_MATMUL_TILE_ROWS * columns * q->size : 0);
    int64_t sides = layout->tile[HEIGHT] + layout->tile[WIDTH];
    layout->divisors =
        tr_take_lines(&layout->bytes, q->window->kind == TR_WINDOW_AVERAGE ? sides * q->size : 0);
    layout->spare =
        tr_take_lines(&layout->bytes, tr_max64(tr_max64(sums, weights), biases) * q->size);
}
