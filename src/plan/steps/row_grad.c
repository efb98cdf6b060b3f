#include "plan/steps/row_grad.h"

#include "plan/kinds.h"

enum {
    LONGEST_PIECE = 2048, // a piece of each operand fits in the first-level cache
    WIDEST_COLUMNS = 256,
    COLUMN_SHARE = 128,
    COST = 12, // for each element
};

tr_status tr_row_grad(tr_plan *p, tr_row_grad_function function, unsigned axes, const tr_view *out,
                      tr_row_grad_inputs of)
{
    tr_row_grad_params params = {function, axes, TR_F32};
    tr_step_spec spec = {.kind = TR_STEP_ROW_GRAD,
                         .outputs = 1,
                         .operands = TR_ROW_GRAD_OPERANDS,
                         .operand = {out, of.grad, of.in, of.center, of.scale, of.weight},
                         .params = &params,
                         .params_size = sizeof params};
    tr_view wide[TR_ROW_GRAD_OPERANDS];
    for (int i = 0; i < TR_ROW_GRAD_OPERANDS; i++) {
        if (!spec.operand[i])
            continue;
        wide[i] = tr_expand(spec.operand[i], out);
        spec.operand[i] = &wide[i];
        params.compute = tr_promote(params.compute, wide[i].dtype);
    }
    return tr_add_step(p, &spec);
}

tr_line_spec tr_row_grad_line_spec(const tr_step *step)
{
    const tr_row_grad_params *params = step->params;
    return (tr_line_spec){
        .axes = params->axes, .most_points = LONGEST_PIECE, .most_lines = WIDEST_COLUMNS};
}

void tr_tile_row_grad(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_line_spec spec = tr_row_grad_line_spec(step);
    tr_lines lines;
    tr_tiling_begin_lines(tiling, &lines, step, &spec, cores, COST);
    tiling->unit = lines.length;
    tiling->scratch = TR_ROW_GRAD_ARRAYS * tr_line_values_bytes(&lines) +
                      TR_ROW_GRAD_BUFFERS * tr_piece_bytes(&lines);
    tr_share_groups(tiling, &lines, COLUMN_SHARE);
    tr_tiling_end(tiling);
}
