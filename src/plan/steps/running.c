#include "plan/steps/running.h"

#include "plan/kinds.h"

enum { PIECE_POINTS = 1024, WIDEST_COLUMNS = 1024, COST_PER_ELEMENT = 32 };
enum { COLUMN_STRIP = 256 };
enum { SETTLED_LINE = 128 }; // in a shorter one, the extreme changes too often to be predicted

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

tr_line_spec tr_running_line_spec(const tr_step *step)
{
    const tr_running_params *running = step->params;
    return (tr_line_spec){.axes = 1U << running->axis,
                          .leader = TR_RUNNING_OUT,
                          .keeps_order = true,
                          .turns_below =
                              running->function == TR_RUNNING_PRODUCT ? INT64_MAX : SETTLED_LINE,
                          .most_points = PIECE_POINTS,
                          .most_lines = WIDEST_COLUMNS};
}

void tr_tile_running(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_line_spec spec = tr_running_line_spec(step);
    tr_lines lines;
    tr_tiling_begin_lines(tiling, &lines, step, &spec, cores, COST_PER_ELEMENT);
    tiling->unit = lines.length;
    tiling->scratch = TR_RUNNING_ARRAYS * tr_line_values_bytes(&lines) +
                      TR_RUNNING_BUFFERS * tr_piece_bytes(&lines);
    tr_share_groups(tiling, &lines, COLUMN_STRIP);
    tr_tiling_end(tiling);
}
