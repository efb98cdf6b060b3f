#include "plan/lines.h"

#include <string.h>

enum {
    PIECE_POINTS = 4096, // over all lines of a group, where they are turned
    SHORT_LINE = 16,     // shorter ones are turned on their side
    LONG_LINE = 256,     // enough work for a group, however few lines it has
    LONG_RUN = 96,       // a piece does not join runs as long as this
    TURNED_LINES = 16,   // of a transposed operand, read at a time
    FEWEST_STEPS = 8,
    MOST_STEPS = 128,
    WIDEST_ELEMENT = 8,
    ALIGNMENT = 64,
};

static void swap_operands(tr_nest *nest, int other)
{
    int64_t stride[TR_MAX_RANK];
    memcpy(stride, nest->stride[0], sizeof stride);
    memcpy(nest->stride[0], nest->stride[other], sizeof stride);
    memcpy(nest->stride[other], stride, sizeof stride);
    int64_t start = nest->start[0];
    nest->start[0] = nest->start[other];
    nest->start[other] = start;
}

// tr_nest_of, in the order of any operand's memory.
static void nest_led_by(tr_nest *nest, const tr_step *step, int leader, unsigned skip)
{
    if (leader == 0) {
        tr_nest_of(nest, step->operand, step->operands, skip);
        return;
    }
    tr_view views[TR_MAX_OPERANDS];
    for (int i = 0; i < step->operands; i++)
        views[i] = step->operand[i == 0 ? leader : i == leader ? 0 : i];
    tr_nest_of(nest, views, step->operands, skip);
    swap_operands(nest, leader);
}

void tr_nest_lines(tr_nest *nest, const tr_step *step, const tr_line_spec *spec)
{
    nest_led_by(nest, step, spec->leader, spec->axes);
    int inner = nest->rank - 1;
    if (nest->shape[inner] >= TR_NARROWEST_ROW ||
        tr_line_length(&step->operand[spec->leader], spec->axes) >= LONG_LINE)
        return;
    // A few short lines are too little work for a group.
    int longest = inner;
    for (int loop = inner - 1; loop >= 0; loop--)
        if (nest->shape[loop] > nest->shape[longest])
            longest = loop;
    tr_nest_move(nest, longest, inner);
}

static void nest_one_line(tr_nest *along, const tr_step *step, const tr_line_spec *spec)
{
    nest_led_by(along, step, spec->leader, ~spec->axes);
    bool is_reversed = along->start[spec->leader] != 0;
    for (int i = 0; spec->keeps_order && is_reversed && i < along->operands; i++) {
        along->stride[i][0] = -along->stride[i][0];
        along->start[i] = 0;
    }
}

// Whether neighbouring lines of an operand are closer in memory than neighbours within a line.
static bool lies_across(const tr_nest *nest, const tr_nest *along, int operand)
{
    int64_t between = tr_abs64(nest->stride[operand][nest->rank - 1]);
    return between != 0 && between < tr_abs64(along->stride[operand][along->rank - 1]);
}

static int64_t points_along(const tr_nest *nest, const tr_nest *along, int64_t points)
{
    for (int i = 0; i < nest->operands; i++)
        if (lies_across(nest, along, i))
            points = tr_min64(points,
                              PIECE_POINTS / tr_min64(nest->shape[nest->rank - 1], TURNED_LINES));
    int64_t run = along->shape[along->rank - 1];
    return run >= LONG_RUN ? tr_min64(points, run) : points;
}

void tr_lines_of(tr_lines *lines, const tr_nest *nest, const tr_step *step,
                 const tr_line_spec *spec)
{
    tr_tiling *pieces = &lines->pieces;
    const tr_nest *along = &pieces->nest;
    nest_one_line(&pieces->nest, step, spec);
    lines->length = tr_nest_count(along);
    int64_t count = nest->shape[nest->rank - 1];
    bool is_columns = count >= TR_NARROWEST_ROW && lies_across(nest, along, spec->leader);
    lines->is_across = is_columns || (lines->length < SHORT_LINE && count > lines->length);
    int64_t width = tr_min64(count, spec->most_lines);

    tr_tiling_begin(pieces, 1, 0);
    tr_grow_tile(pieces, along->rank - 1, 0,
                 is_columns ? tr_min64(tr_max64(PIECE_POINTS / width, FEWEST_STEPS), MOST_STEPS)
                            : points_along(nest, along, spec->most_points));
    tr_tiling_end(pieces);
    lines->points = 1;
    for (int loop = 0; loop < along->rank; loop++)
        lines->points *= pieces->tile[loop];
    int64_t capacity = lines->is_across ? PIECE_POINTS : spec->most_points;
    if (!is_columns && count > 1)
        width = tr_min64(count, capacity / tr_max64(lines->points, TR_NARROWEST_ROW));
    lines->width = width;
}

int64_t tr_line_length(const tr_view *view, unsigned axes)
{
    int64_t length = 1;
    for (int axis = 0; axis < view->rank; axis++)
        if (axes >> axis & 1)
            length *= view->shape[axis];
    return length;
}

tr_view tr_line_heads(const tr_view *view, unsigned axes)
{
    tr_view heads = *view;
    for (int axis = 0; axis < view->rank; axis++) {
        if (axes >> axis & 1) {
            heads.shape[axis] = 1;
            heads.stride[axis] = 0;
        }
    }
    return heads;
}

int64_t tr_piece_bytes(const tr_lines *lines)
{
    int64_t rows = lines->is_across ? lines->points : lines->width;
    int64_t cols = lines->is_across ? lines->width : lines->points;
    return tr_round_up(rows * tr_max64(cols, TR_NARROWEST_ROW) * WIDEST_ELEMENT, ALIGNMENT);
}

int64_t tr_line_values_bytes(const tr_lines *lines)
{
    return tr_round_up(lines->width * WIDEST_ELEMENT, ALIGNMENT);
}
