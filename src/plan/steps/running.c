#include "plan/steps/running.h"

#include "plan/kinds.h"

enum { PIECE_POINTS = 1024, WIDEST_COLUMNS = 256, COST_PER_ELEMENT = 32 };

tr_status tr_running(tr_plan *p, const tr_view *out, const tr_view *places, const tr_view *in,
                     tr_running_params running)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_RUNNING,
                                          .outputs = TR_RUNNING_IN,
                                          .operands = TR_RUNNING_OPERANDS,
                                          .operand = {out, places, in},
                                          .params = &running,
                                          .params_size = sizeof running});
}

static tr_line_spec spec_of(const tr_step *step)
{
    const tr_running_params *running = step->params;
    return (tr_line_spec){.axes = 1U << running->axis,
                          .leader = TR_RUNNING_OUT,
                          .keeps_order = true,
                          .most_points = PIECE_POINTS,
                          .most_lines = WIDEST_COLUMNS};
}

void tr_running_lines(tr_lines *lines, const tr_step *step, const tr_tiling *tiling)
{
    tr_line_spec spec = spec_of(step);
    tr_lines_of(lines, &tiling->nest, step, &spec);
}

void tr_tile_running(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_line_spec spec = spec_of(step);
    tr_lines lines;
    tr_nest_lines(&tiling->nest, step, &spec);
    tr_running_lines(&lines, step, tiling);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(step->operand), COST_PER_ELEMENT));
    tiling->kernel = lines.is_across ? "columns" : "rows";
    tiling->unit = lines.length;
    tiling->tile[tiling->nest.rank - 1] = lines.width;
    tiling->scratch = TR_RUNNING_ARRAYS * tr_line_values_bytes(&lines) +
                      TR_RUNNING_BUFFERS * tr_piece_bytes(&lines);
    tr_tiling_end(tiling);
}
