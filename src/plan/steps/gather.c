#include "plan/steps/gather.h"

enum {
    BLOCK_BYTES = 64 << 10,
    COST_PER_PICK = 16,
};

tr_status tr_gather(tr_plan *p, const tr_view *out, const tr_view *source, const tr_view *index,
                    tr_gather_params gather)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_GATHER,
                                          .outputs = 1,
                                          .operands = 3,
                                          .operand = {out, source, index},
                                          .params = &gather,
                                          .params_size = sizeof gather});
}

void tr_tile_gather(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, 3, 0);
    int inner = nest->rank - 1;
    int64_t size = tr_dtype_size(step->operand[0].dtype);
    bool has_runs = nest->stride[0][inner] == size && nest->stride[1][inner] == size &&
                    nest->stride[2][inner] == 0;
    tr_tiling_begin(tiling, cores,
                    tr_capped_mul(tr_nest_count(nest), has_runs ? 2 * size : COST_PER_PICK));
    tiling->variant = has_runs ? TR_GATHER_RUNS : TR_GATHER_ELEMENTS;
    tiling->kernel = has_runs ? "runs" : "elements";
    int picks = has_runs ? inner - 1 : inner;
    tr_grow_tile(tiling, inner, picks - 1, tr_block_points(tiling, BLOCK_BYTES / size));
    tr_tiling_end(tiling);
}
