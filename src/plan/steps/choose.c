#include "plan/steps/choose.h"

#include "plan/kinds.h"

enum { COST_PER_CATEGORY = 32, COST_PER_DRAW = 256 };

tr_status tr_choose_categories(tr_plan *p, const tr_view *out, const tr_view *weights,
                               const tr_view *fractions)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_CHOOSE,
                                          .outputs = 1,
                                          .operands = TR_CHOOSE_OPERANDS,
                                          .operand = {out, weights, fractions}});
}

void tr_tile_choose(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_view *out = &step->operand[TR_CHOOSE_OUT];
    const tr_view *weights = &step->operand[TR_CHOOSE_WEIGHTS];
    tr_nest_of(&tiling->nest, step->operand, TR_CHOOSE_OPERANDS, 1U << 1);
    tr_tiling_begin(tiling, cores,
                    tr_max64(tr_capped_mul(tr_count(weights), COST_PER_CATEGORY),
                             tr_capped_mul(tr_count(out), COST_PER_DRAW)));
    tiling->kernel = "bisected rows";
    tiling->unit = out->shape[1];
    tiling->scratch = 2 * weights->shape[1] * (int64_t)sizeof(double);
    tr_tiling_end(tiling);
}
