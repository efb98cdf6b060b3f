#include "plan/steps/search.h"

#include "plan/kinds.h"
#include "plan/lines.h"
#include "plan/steps/map.h"

enum { BLOCK_POINTS = 2048, COST_PER_VALUE = 128, SHORT_RUN = 16 };

tr_status tr_search(tr_plan *p, const tr_view *out, const tr_view *values, const tr_view *sequence,
                    tr_search_params search)
{
    if (tr_count(sequence) == 0)
        return tr_fill(p, out, tr_integer(0));
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SEARCH,
                                          .outputs = 1,
                                          .operands = TR_SEARCH_OPERANDS,
                                          .operand = {out, values, sequence},
                                          .params = &search,
                                          .params_size = sizeof search});
}

void tr_tile_search(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_view *sequence = &step->operand[TR_SEARCH_SEQUENCE];
    tr_view views[] = {step->operand[TR_SEARCH_OUT], step->operand[TR_SEARCH_VALUES],
                       tr_line_heads(sequence, 1U << (sequence->rank - 1))};
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, views, TR_SEARCH_OPERANDS, 0);
    if (nest->shape[nest->rank - 1] < SHORT_RUN)
        tr_nest_bring_longest(nest, nest->rank - 1);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(nest), COST_PER_VALUE));
    tiling->kernel = "bisection";
    tr_grow_tile(tiling, nest->rank - 1, nest->rank - 1, tr_block_points(tiling, BLOCK_POINTS));
    tr_tiling_end(tiling);
}
