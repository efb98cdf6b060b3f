#include "plan/steps/locate.h"

#include "plan/kinds.h"

enum { BLOCK_POINTS = 1 << 10, COST_PER_INDEX = 12 };

tr_status tr_locate(tr_plan *p, const tr_view *out, const tr_view index[], int count,
                    const tr_locate_params *locate)
{
    tr_step_spec spec = {.kind = TR_STEP_LOCATE,
                         .outputs = 1,
                         .operands = 1 + count,
                         .operand = {out},
                         .params = locate,
                         .params_size = sizeof *locate};
    for (int k = 0; k < count; k++)
        spec.operand[1 + k] = &index[k];
    return tr_add_step(p, &spec);
}

void tr_tile_locate(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, step->operands, 0);
    const int64_t cost = (int64_t)COST_PER_INDEX * (step->operands - 1);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(nest), cost));
    tiling->kernel = "rows";
    tr_grow_tile(tiling, nest->rank - 1, nest->rank - 2, tr_block_points(tiling, BLOCK_POINTS));
    tr_tiling_end(tiling);
}
