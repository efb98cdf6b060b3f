#include "plan/steps/lu.h"

#include "plan/kinds.h"
#include "plan/steps/matmul.h"

enum { BLOCK_ELEMENTS = 4096, LEAST_COST = 16, COST_PER_MATRIX = 2048, LINE = 64 };

tr_status tr_lu(tr_plan *p, const tr_view *const view[TR_LU_VIEWS])
{
    tr_step_spec spec = {.kind = TR_STEP_LU, .outputs = TR_LU_A, .operands = TR_LU_VIEWS};
    for (int i = 0; i < TR_LU_VIEWS; i++)
        spec.operand[i] = view[i];
    return tr_add_step(p, &spec);
}

tr_lu_layout tr_lu_lay_out(int64_t n)
{
    tr_lu_layout layout;
    // One line more, so that the rows do not share cache sets.
    layout.stride = tr_round_up(n, TR_MATMUL_TILE_COLUMNS) * (int64_t)sizeof(double) + LINE;
    layout.columns = n * layout.stride;
    layout.panels = layout.columns + TR_LU_BAND * layout.stride;
    layout.order = layout.panels + TR_LU_BAND * layout.stride;
    layout.bytes = layout.order + layout.stride;
    return layout;
}

void tr_tile_lu(const tr_step *step, int cores, tr_tiling *tiling)
{
    // The nest takes its shape from its first view, and an output may be absent.
    const tr_view *a = &step->operand[TR_LU_A];
    tr_view views[TR_LU_VIEWS];
    for (int i = 0; i < TR_LU_VIEWS; i++)
        views[i] = step->operand[i].slot == TR_NO_SLOT ? *a : step->operand[i];
    tr_nest_of(&tiling->nest, views, TR_LU_VIEWS, 3U << (a->rank - 2));
    const int64_t n = tr_lu_order(step);
    const int64_t cost = n * n * (n + LEAST_COST) + COST_PER_MATRIX;
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(&tiling->nest), cost));
    const int last = tiling->nest.rank - 1;
    tr_grow_tile(tiling, last, last, tr_block_points(tiling, BLOCK_ELEMENTS / (n * n)));
    tiling->kernel = "bands";
    tiling->unit = n * n;
    tiling->scratch = tr_lu_lay_out(n).bytes;
    tr_tiling_end(tiling);
}
