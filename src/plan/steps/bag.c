#include "plan/steps/bag.h"

#include "plan/kinds.h"

enum {
    COST_PER_ROW = 48,
    BLOCKS_PER_THREAD = 4,
    STRIP_POINTS = 128, // rows are never cut narrower than this
};

tr_status tr_bag(tr_plan *p, const tr_view *const view[TR_BAG_OPERANDS], tr_bag_params bag)
{
    tr_step_spec spec = {.kind = TR_STEP_BAG,
                         .outputs = TR_BAG_TABLE,
                         .operands = TR_BAG_OPERANDS,
                         .params = &bag,
                         .params_size = sizeof bag};
    for (int i = 0; i < TR_BAG_OPERANDS; i++)
        spec.operand[i] = view[i];
    return tr_add_step(p, &spec);
}

void tr_tile_bag(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_view *out = &step->operand[TR_BAG_OUT];
    const int64_t bags = out->shape[0];
    const int64_t width = out->shape[1];
    tiling->nest = (tr_nest){.operands = 1};
    tr_nest_insert(&tiling->nest, 0, out, 0);
    tr_nest_insert(&tiling->nest, 1, out, 1);
    int64_t rows = tr_max64(bags, step->operand[TR_BAG_INDEX].shape[0]);
    int64_t row_bytes = tr_capped_mul(width, tr_dtype_size(out->dtype));
    tr_tiling_begin(tiling, cores, tr_capped_mul(rows, tr_max64(row_bytes, COST_PER_ROW)));
    tiling->kernel = "batches of rows";
    int64_t wanted = tiling->threads > 1 ? (int64_t)tiling->threads * BLOCKS_PER_THREAD : 1;
    int64_t strips = tr_ceil_div(tiling->threads, bags);
    int64_t strip = tr_min64(tr_ceil_div(width, strips), TR_BAG_BLOCK_POINTS);
    tiling->tile[1] = tr_min64(tr_round_up(strip, STRIP_POINTS), width);
    tiling->tile[0] = tr_min64(tr_ceil_div(bags, wanted), TR_BAG_BLOCK_POINTS / tiling->tile[1]);
    tiling->packed = 1U << TR_BAG_OUT;
    tiling->scratch = 3 * (int64_t)sizeof(int64_t) * TR_BAG_BLOCK_POINTS;
    tr_tiling_end(tiling);
}
