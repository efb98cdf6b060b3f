#include "plan/steps/dropout.h"

#include "plan/by_index.h"
#include "plan/kinds.h"

tr_status tr_dropout(tr_plan *p, const tr_view *out, const tr_view *in, const tr_view *mask,
                     double scale)
{
    tr_dropout_params dropout = {tr_cast(tr_compute_dtype(out->dtype), tr_real(scale)).re};
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_DROPOUT,
                                          .outputs = 1,
                                          .operands = TR_DROPOUT_OPERANDS,
                                          .in_place = 1U << TR_DROPOUT_IN,
                                          .operand = {out, in, mask},
                                          .params = &dropout,
                                          .params_size = sizeof dropout});
}

void tr_tile_dropout(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_view *out = &step->operand[TR_DROPOUT_OUT];
    int64_t size = tr_dtype_size(out->dtype);
    tr_nest_by_index(&tiling->nest, step->operand, TR_DROPOUT_MASK);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(out), size));
    tiling->kernel = "masked runs";
    tr_grow_tile(tiling, tiling->nest.rank - 1, 0, TR_DROPOUT_BLOCK);
    for (int i = 0; i < TR_DROPOUT_MASK; i++)
        tiling->packed |= (unsigned)!tr_is_dense_in_tile(tiling, i, size) << i;
    tr_tiling_end(tiling);
}
