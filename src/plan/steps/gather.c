#include "plan/steps/gather.h"

#include "plan/kinds.h"

enum {
    BLOCK_BYTES = 64 << 10,
    COST_PER_PICK = 16,
    TINY_PLANE = 32, // picks: setting the loops up would cost more than running them
    TINY_BLOCK_BYTES = 8 << 10,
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

// A long outer loop goes inside, under two short ones.
static void tile_tiny_planes(tr_tiling *tiling, int picks, int64_t size)
{
    tr_nest *nest = &tiling->nest;
    tr_nest_bring_longest(nest, picks);
    int64_t points = TINY_BLOCK_BYTES / size;
    for (int loop = picks - 2; loop < nest->rank; loop++) {
        tiling->tile[loop] =
            loop == picks ? 1
                          : tr_min64(nest->shape[loop], loop < picks ? TINY_PLANE : BLOCK_BYTES);
        points /= tiling->tile[loop];
    }
    tr_grow_tile(tiling, picks, picks, points);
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
    if (picks > 1 && nest->shape[picks] * nest->shape[picks - 1] < TINY_PLANE)
        tile_tiny_planes(tiling, picks, size);
    else
        tr_grow_tile(tiling, inner, picks - 1, tr_block_points(tiling, BLOCK_BYTES / size));
    tr_tiling_end(tiling);
}
