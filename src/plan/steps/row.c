#include "plan/steps/row.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"

enum {
    LONGEST_PIECE = 4096,
    CACHED_POINTS = 256 << 10, // of a group of columns, between its passes
    NARROWEST_COLUMNS = 64,
    WIDEST_COLUMNS = 512,
    KEPT_BYTES = 2 << 20,
    FEWEST_SHARED_PIECES = 8,
    MOST_SHARED_PIECES = 64 << 10,
    NORM_COST = 4, // for each element
    EXP_COST = 8,
};

static tr_status fill_statistics(tr_plan *p, const tr_row_operands *of, tr_row_function function)
{
    tr_number value = tr_real(function == TR_ROW_CROSS_ENTROPY ? 0 : __builtin_nan(""));
    if (of->center)
        TR_TRY(tr_fill(p, of->center, value));
    return of->scale ? tr_fill(p, of->scale, value) : TR_OK;
}

tr_status tr_row(tr_plan *p, const tr_row_operands *operands, tr_row_params row)
{
    const tr_row_operands *of = operands;
    if (tr_count(of->in) == 0)
        return fill_statistics(p, of, row.function);
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_ROW,
                                          .outputs = TR_ROW_IN,
                                          .operands = TR_ROW_OPERANDS,
                                          .in_place = 1U << TR_ROW_IN | 1U << TR_ROW_OTHER,
                                          .operand = {of->out, of->center, of->scale, of->sum,
                                                      of->in, of->other, of->weight, of->bias},
                                          .params = &row,
                                          .params_size = sizeof row});
}

tr_line_spec tr_row_line_spec(const tr_step *step)
{
    const tr_row_params *row = step->params;
    int64_t cached = CACHED_POINTS / tr_line_length(&step->operand[TR_ROW_OUT], row->axes);
    return (tr_line_spec){
        .axes = row->axes,
        .most_points = LONGEST_PIECE,
        .most_lines =
            tr_min64(tr_max64(cached & -NARROWEST_COLUMNS, NARROWEST_COLUMNS), WIDEST_COLUMNS)};
}

static bool can_be_shared(const tr_lines *lines)
{
    return lines->width == 1 && !lines->is_across && lines->pieces.blocks >= FEWEST_SHARED_PIECES &&
           lines->pieces.blocks <= MOST_SHARED_PIECES;
}

int64_t tr_row_arrays_bytes(const tr_lines *lines)
{
    int64_t array = tr_line_values_bytes(lines);
    int64_t shared = can_be_shared(lines)
                         ? lines->pieces.blocks * TR_ROW_PIECE_VALUES * (int64_t)sizeof(double)
                         : 0;
    return TR_ROW_ARRAYS * array + (shared ? tr_round_up(shared, array) : 0);
}

static void keep_exponentials(const tr_step *step, const tr_lines *lines, tr_tiling *tiling)
{
    int64_t piece = tr_piece_bytes(lines) / (tr_row_dtype(step) == TR_F32 ? 2 : 1);
    int64_t kept = tr_capped_mul(lines->pieces.blocks, piece);
    if (kept > KEPT_BYTES)
        return;
    tiling->variant |= TR_ROW_KEEPS_EXPONENTIALS;
    tiling->scratch += kept - piece;
}

void tr_tile_row(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_row_params *row = step->params;
    tr_line_spec spec = tr_row_line_spec(step);
    tr_lines lines;
    bool is_norm = tr_row_is_norm(row->function);
    tr_tiling_begin_lines(tiling, &lines, step, &spec, cores, is_norm ? NORM_COST : EXP_COST);
    tiling->unit = lines.length;
    tiling->scratch = tr_row_arrays_bytes(&lines) + TR_ROW_BUFFERS * tr_piece_bytes(&lines);
    if (!is_norm && row->function != TR_ROW_LOG_SOFTMAX)
        keep_exponentials(step, &lines, tiling);
    tr_share_groups(tiling, &lines, NARROWEST_COLUMNS / 2);
    int threads = tiling->threads;
    tr_tiling_end(tiling);
    if (tiling->blocks <= threads / 2 && can_be_shared(&lines)) {
        tiling->kernel = "shared rows";
        tiling->variant |= TR_ROW_SHARES_LINES;
        tiling->threads = threads;
    }
}
