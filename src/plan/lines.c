#include "plan/lines.h"

#include <string.h>

enum {
    PIECE_POINTS = 4096, // over all lines of a group, where they are turned
    SHORT_LINE = 16,     // shorter ones are turned on their side, unless the spec says otherwise
    LONG_LINE = 256,     // enough work for a group, however few lines it has
    LONG_RUN = 96,       // a piece does not copy to join runs as long as this
    TURNED_LINES = 16,   // of a transposed operand, read at a time
    TURNED_RUNS = 32,    // the same, where it is transposed within a line
    SMALL_GROUP = 512,   // elements: setting it up takes longer than copying it
    FEWEST_STEPS = 16,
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

static void nest_lines(tr_nest *nest, const tr_step *step, const tr_line_spec *spec)
{
    if (tr_line_length(&step->operand[spec->leader], ~spec->axes) == 1) {
        tr_nest_of(nest, step->operand, step->operands, ~0U);
        return;
    }
    nest_led_by(nest, step, spec->leader, spec->axes);
    int inner = nest->rank - 1;
    if (nest->shape[inner] >= TR_NARROWEST_ROW ||
        tr_line_length(&step->operand[spec->leader], spec->axes) >= LONG_LINE)
        return;
    // A few short lines are too little work for a group.
    tr_nest_bring_longest(nest, inner);
}

static void nest_one_line(tr_nest *along, const tr_step *step, const tr_line_spec *spec)
{
    tr_nest_of(along, step->operand + spec->leader, step->operands - spec->leader, ~spec->axes);
    along->operands = step->operands;
    for (int i = step->operands - 1; spec->leader > 0 && i >= 0; i--) {
        along->start[i] = i < spec->leader ? 0 : along->start[i - spec->leader];
        for (int loop = 0; loop < along->rank; loop++)
            along->stride[i][loop] = i < spec->leader ? 0 : along->stride[i - spec->leader][loop];
    }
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

// An outer loop along which one of a set of operands is denser than along the innermost, or -1.
static int turned_loop(const tr_nest *nest, unsigned operands)
{
    int inner = nest->rank - 1;
    for (int i = 0; inner > 0 && i < nest->operands; i++) {
        const int64_t *stride = nest->stride[i];
        int densest = inner;
        for (int loop = inner - 1; (operands >> i & 1) && loop >= 0; loop--)
            if (stride[loop] != 0 && tr_abs64(stride[loop]) < tr_abs64(stride[densest]))
                densest = loop;
        if (densest != inner)
            return densest;
    }
    return -1;
}

// A piece is a tile of that loop and the innermost, so that it uses each cache line in full.
static void cut_turned_pieces(tr_tiling *pieces, int turned, int64_t points)
{
    tr_nest *along = &pieces->nest;
    int inner = along->rank - 1;
    int64_t runs = tr_min64(along->shape[turned], TURNED_RUNS);
    int64_t within = 1;
    for (int loop = turned + 1; loop <= inner; loop++)
        within *= along->shape[loop];
    if (within > points / runs)
        tr_nest_move(along, turned, inner - 1);
    tr_grow_tile(pieces, inner, inner, points / runs);
    tr_grow_tile(pieces, inner - 1, 0, points / pieces->tile[inner]);
}

// Whether a piece should be part of one run of each of `count` lines, as joining runs takes a copy.
static bool keeps_runs_apart(const tr_nest *along, int64_t count)
{
    int inner = along->rank - 1;
    int64_t run = along->shape[inner];
    bool has_gaps = false;
    for (int i = 0; inner > 0 && i < along->operands; i++)
        has_gaps |= along->stride[i][inner] != 0 &&
                    along->stride[i][inner - 1] != run * along->stride[i][inner];
    return has_gaps && run >= LONG_RUN && run >= SMALL_GROUP / count;
}

static void cut_pieces_along(tr_tiling *pieces, const tr_nest *nest, int64_t points)
{
    const tr_nest *along = &pieces->nest;
    int64_t count = nest->shape[nest->rank - 1];
    for (int i = 0; i < nest->operands; i++)
        if (lies_across(nest, along, i))
            points = tr_min64(points, PIECE_POINTS / tr_min64(count, TURNED_LINES));
    int64_t run = along->shape[along->rank - 1];
    int turned = turned_loop(along, ~0U);
    if (turned >= 0)
        cut_turned_pieces(pieces, turned, points);
    else
        tr_grow_tile(pieces, along->rank - 1, 0,
                     keeps_runs_apart(along, count) ? tr_min64(points, run) : points);
}

// The loop that groups of columns should be tiles of, beside the innermost, or -1.
static int turned_lines(const tr_lines *lines, const tr_nest *nest, int leader)
{
    const tr_nest *along = &lines->pieces.nest;
    bool is_short = lines->length < SHORT_LINE;
    if (nest->rank == 1 || !(lines->length == 1 || lies_across(nest, along, leader)))
        return -1;
    unsigned operands = 0;
    for (int i = 0; i < nest->operands; i++) {
        int64_t step = tr_abs64(along->stride[i][along->rank - 1]);
        if (step ? step > WIDEST_ELEMENT : is_short)
            operands |= 1U << i;
    }
    return turned_loop(nest, operands);
}

// Sets the stack, and returns how many lines a group could have.
static int64_t stack_lines(tr_lines *lines, const tr_nest *nest, const tr_line_spec *spec)
{
    int64_t count = nest->shape[nest->rank - 1];
    int loop = turned_lines(lines, nest, spec->leader);
    int64_t most = spec->most_lines;
    lines->stack = 1;
    if (loop >= 0) {
        lines->stack = tr_min64(nest->shape[loop], tr_min64(most / TURNED_RUNS, TURNED_RUNS));
        count = tr_min64(count, most / lines->stack);
    } else if (nest->rank > 1 && count * lines->length <= SMALL_GROUP) {
        int64_t points = tr_min64(spec->most_points, PIECE_POINTS);
        most = tr_min64(points / tr_max64(lines->length, TR_NARROWEST_ROW), most);
        lines->stack = tr_max64(tr_min64(most / count, nest->shape[nest->rank - 2]), 1);
    }
    return count * lines->stack;
}

static bool is_turned(const tr_line_spec *spec, int64_t length, int64_t count)
{
    return length < (spec->turns_below ? spec->turns_below : SHORT_LINE) &&
           (count > length || count >= TR_NARROWEST_ROW);
}

void tr_lines_of(tr_lines *lines, const tr_nest *nest, const tr_step *step,
                 const tr_line_spec *spec)
{
    tr_tiling *pieces = &lines->pieces;
    const tr_nest *along = &pieces->nest;
    nest_one_line(&pieces->nest, step, spec);
    lines->length = tr_nest_count(along);
    int64_t count = stack_lines(lines, nest, spec);
    bool is_columns = count >= TR_NARROWEST_ROW && lies_across(nest, along, spec->leader);
    lines->is_across = is_columns || is_turned(spec, lines->length, count);
    int64_t width = tr_min64(count, spec->most_lines);

    tr_tiling_begin(pieces, 1, 0);
    if (is_columns)
        tr_grow_tile(pieces, along->rank - 1, 0,
                     tr_min64(spec->column_points ? spec->column_points / width
                                                  : tr_max64(PIECE_POINTS / width, FEWEST_STEPS),
                              MOST_STEPS));
    else
        cut_pieces_along(pieces, nest,
                         lines->is_across ? PIECE_POINTS / TURNED_LINES : spec->most_points);
    tr_tiling_end(pieces);
    lines->points = 1;
    for (int loop = 0; loop < along->rank; loop++)
        lines->points *= pieces->tile[loop];
    int64_t capacity = lines->is_across ? PIECE_POINTS : spec->most_points;
    if (!is_columns && count > 1)
        width = tr_min64(count, capacity / tr_max64(lines->points, TR_NARROWEST_ROW));
    if (!lines->is_across && width > 4 && width < count)
        width -= width % 4;
    lines->stack = tr_min64(lines->stack, width);
    lines->width = lines->stack > 1 ? width - width % lines->stack : width;
}

void tr_tiling_begin_lines(tr_tiling *tiling, tr_lines *lines, const tr_step *step,
                           const tr_line_spec *spec, int cores, int64_t cost)
{
    tr_nest *nest = &tiling->nest;
    nest_lines(nest, step, spec);
    tr_lines_of(lines, nest, step, spec);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(&step->operand[spec->leader]), cost));
    tiling->kernel = lines->is_across ? "columns" : "rows";
    int inner = nest->rank - 1;
    tiling->tile[inner] = lines->width;
    if (lines->stack == 1)
        return;
    int turned = turned_lines(lines, nest, spec->leader);
    if (turned >= 0)
        tr_nest_move(nest, turned, inner - 1);
    tiling->tile[inner] /= lines->stack;
    tiling->tile[inner - 1] = lines->stack;
}

void tr_share_groups(tr_tiling *tiling, const tr_lines *lines, int64_t strip)
{
    int64_t *width = &tiling->tile[tiling->nest.rank - 1];
    int64_t share = tr_block_points(tiling, *width);
    *width = tr_min64(tr_round_up(share, lines->is_across          ? strip
                                         : tr_goes_in_fours(lines) ? 4
                                                                   : 1),
                      *width);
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
