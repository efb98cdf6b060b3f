#include "plan/steps/random.h"

#include "plan/by_index.h"
#include "plan/kinds.h"

enum { COST_PER_WORD = 16 };

tr_status tr_draw_random(tr_plan *p, const tr_view *out, const tr_generator *generator,
                         tr_random_params random)
{
    random.seed = generator->seed;
    random.offset = generator->offset;
    return tr_add_step(
        p, &(tr_step_spec){.kind = TR_STEP_RANDOM,
                           .outputs = 1,
                           .operands = TR_RANDOM_OPERANDS,
                           .operand = {out, generator->seed_tensor, generator->offset_tensor},
                           .params = &random,
                           .params_size = sizeof random});
}

void tr_tile_random(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_random_params *random = step->params;
    const tr_view *out = &step->operand[TR_RANDOM_OUT];
    int64_t words = tr_random_words(random->distribution, out->dtype);
    tr_nest_by_index(&tiling->nest, out, 1);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(out), words * COST_PER_WORD));
    tiling->kernel = "runs of draws";
    tr_grow_tile(tiling, tiling->nest.rank - 1, 0, TR_RANDOM_BLOCK_WORDS / words);
    tiling->packed = !tr_is_dense_in_tile(tiling, TR_RANDOM_OUT, tr_dtype_size(out->dtype));
    tr_tiling_end(tiling);
}
