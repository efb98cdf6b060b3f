#include "plan/steps/locate.h"

#include "plan/kinds.h"

enum { BLOCK_POINTS = 4 << 10, COST_PER_INDEX = 12 };

tr_status tr_locate(tr_plan *p, const tr_view *out, const tr_view *base, const tr_view *index,
                    tr_gather_params axis)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_LOCATE,
                                          .outputs = 1,
                                          .operands = 3,
                                          .in_place = 1U << 1,
                                          .operand = {out, base, index},
                                          .params = &axis,
                                          .params_size = sizeof axis});
}

void tr_tile_locate(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, 3, 0);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(nest), COST_PER_INDEX));
    tiling->kernel = "rows";
    tr_grow_tile(tiling, nest->rank - 1, nest->rank - 2, tr_block_points(tiling, BLOCK_POINTS));
    tr_tiling_end(tiling);
}
