#include "plan/steps/segments.h"

#include "plan/kinds.h"

enum { COST_PER_PLACE = 12 };

tr_status tr_number_segments(tr_plan *p, const tr_view *out, const tr_view *ends,
                             tr_segments_params segments)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SEGMENTS,
                                          .outputs = 1,
                                          .operands = 2,
                                          .operand = {out, ends},
                                          .params = &segments,
                                          .params_size = sizeof segments});
}

void tr_tile_segments(const tr_step *step, int cores, tr_tiling *tiling)
{
    tiling->nest = (tr_nest){.operands = 1};
    tr_nest_insert(&tiling->nest, 0, step->operand, 0);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tiling->nest.shape[0], COST_PER_PLACE));
    tiling->kernel = "runs";
    tr_grow_tile(tiling, 0, 0, TR_SEGMENTS_BLOCK);
    tr_tiling_end(tiling);
}
