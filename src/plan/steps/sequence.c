#include "plan/steps/sequence.h"

#include "plan/kinds.h"

enum { COST_PER_TERM = 8 };

tr_status tr_sequence(tr_plan *p, const tr_view *out, tr_number start, tr_number step)
{
    bool is_exact = start.kind != TR_NUMBER_INEXACT && step.kind != TR_NUMBER_INEXACT &&
                    tr_dtype_in(out->dtype, TR_INTEGERS);
    tr_sequence_params sequence = {is_exact ? TR_I64 : TR_F64, start, step};
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SEQUENCE,
                                          .outputs = 1,
                                          .operands = 1,
                                          .operand = {out},
                                          .params = &sequence,
                                          .params_size = sizeof sequence});
}

void tr_tile_sequence(const tr_step *step, int cores, tr_tiling *tiling)
{
    // The one loop runs in the order of the index, whatever the sign of the stride.
    tr_nest_of(&tiling->nest, step->operand, 1, 1);
    tiling->nest.rank = 0;
    tr_nest_insert(&tiling->nest, 0, step->operand, 0);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tiling->nest.shape[0], COST_PER_TERM));
    tiling->kernel = "terms";
    tr_grow_tile(tiling, 0, 0, TR_SEQUENCE_BLOCK);
    tr_tiling_end(tiling);
}
