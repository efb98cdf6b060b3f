#include "plan/steps/compact.h"

#include "plan/kinds.h"

#include <string.h>

enum { COST_PER_FLAG = 2, BLOCKS_PER_THREAD = 4 };

static tr_status add_compact(tr_plan *p, const tr_view *out, const tr_view *flags,
                             const tr_view *source, int operands, tr_view *count)
{
    tr_compact_params compact = {{0}};
    memcpy(compact.shape, flags->shape, (size_t)flags->rank * sizeof *flags->shape);
    tr_view line = *flags;
    line.rank = 1;
    line.shape[0] = tr_count(flags);
    line.stride[0] = 1;
    *count = (tr_view){.dtype = TR_I64};
    TR_TRY(tr_temporary(p, count));
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_COMPACT,
                                          .outputs = 2,
                                          .operands = operands,
                                          .in_place = 1U << TR_COMPACT_KEPT,
                                          .operand = {out, count, &line, source, out},
                                          .params = &compact,
                                          .params_size = sizeof compact});
}

tr_status tr_compact(tr_plan *p, const tr_view *out, const tr_view *flags, const tr_view *source,
                     tr_view *count)
{
    return add_compact(p, out, flags, source, TR_COMPACT_KEPT, count);
}

tr_status tr_deal_to_flagged(tr_plan *p, const tr_view *out, const tr_view *flags,
                             const tr_view *source)
{
    tr_view count;
    return add_compact(p, out, flags, source, TR_COMPACT_KEPT + 1, &count);
}

void tr_tile_compact(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_nest_of(&tiling->nest, &step->operand[TR_COMPACT_FLAGS], 1, 0);
    int64_t length = tiling->nest.shape[0];
    tr_tiling_begin(tiling, cores, tr_capped_mul(length, COST_PER_FLAG));
    tiling->kernel = step->operand[TR_COMPACT_SOURCE].slot == TR_NO_SLOT ? "coordinates" : "values";
    tiling->unit = 0;
    int64_t blocks = tr_min64((int64_t)tiling->threads * BLOCKS_PER_THREAD, TR_MOST_COMPACT_BLOCKS);
    tiling->tile[0] = tiling->threads == 1 ? length : tr_ceil_div(length, blocks);
    tr_tiling_end(tiling);
}
