#include "plan/steps/segments.h"

#include "plan/kinds.h"

enum { COST_PER_PLACE = 12 };

static tr_status add_segments(tr_plan *p, const tr_view *out, const tr_view *lengths,
                              const tr_view *source, tr_segments_params segments)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SEGMENTS,
                                          .outputs = 1,
                                          .operands = TR_SEGMENTS_OPERANDS,
                                          .operand = {out, lengths, source},
                                          .params = &segments,
                                          .params_size = sizeof segments});
}

tr_status tr_fill_segments(tr_plan *p, const tr_view *out, const tr_view *lengths,
                           const tr_view *source)
{
    return add_segments(p, out, lengths, source, (tr_segments_params){.are_ends = false});
}

tr_status tr_number_by_ends(tr_plan *p, const tr_view *out, const tr_view *ends)
{
    return add_segments(p, out, ends, NULL, (tr_segments_params){.are_ends = true});
}

void tr_tile_segments(const tr_step *step, int cores, tr_tiling *tiling)
{
    tiling->nest = (tr_nest){.operands = 1};
    tr_nest_insert(&tiling->nest, 0, step->operand, 0);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tiling->nest.shape[0], COST_PER_PLACE));
    tiling->kernel = "runs";
    tiling->tile[0] = tr_min64(tr_block_points(tiling, INT64_MAX), tiling->nest.shape[0]);
    tr_tiling_end(tiling);
}
