#include "plan/steps/gather.h"

#include "plan/kinds.h"

enum {
    BLOCK_BYTES = 64 << 10,
    COST_PER_PICK = 16,
    TINY_PLANE = 32, // picks: setting the loops up would cost more than running them
    TINY_BLOCK_BYTES = 8 << 10,
    FAR_BYTES = 32,
    SHORTEST_TURNED = 8,
    TURNED_BYTES = 32 << 10,
    TURNED_ROW_BYTES = 256,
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

// About how far apart in the source a loop's neighbouring picks are.
static int64_t reach_of(const tr_nest *nest, int loop, int64_t entry_bytes)
{
    return tr_max64(tr_abs64(nest->stride[1][loop]), nest->stride[2][loop] ? entry_bytes : 0);
}

// The loop along which the source is dense, if the innermost takes each element from afar; or -1.
static int find_turned_loop(const tr_nest *nest, int64_t size, int64_t entry_bytes)
{
    const int inner = nest->rank - 1;
    if (reach_of(nest, inner, entry_bytes) < FAR_BYTES || nest->shape[inner] < SHORTEST_TURNED)
        return -1;
    for (int loop = inner - 1; loop >= 0; loop--)
        if (reach_of(nest, loop, entry_bytes) == size && nest->shape[loop] >= SHORTEST_TURNED)
            return loop;
    return -1;
}

static void tile_turned(tr_tiling *tiling, int turned, int64_t size)
{
    tr_nest *nest = &tiling->nest;
    const int inner = nest->rank - 1;
    const int64_t points = TURNED_BYTES / size;
    tr_nest_move(nest, turned, inner - 1);
    int64_t cols = tr_max64(TURNED_ROW_BYTES / size, (points / nest->shape[inner - 1]) & -64);
    cols = tiling->tile[inner] = tr_min64(cols, nest->shape[inner]);
    tr_grow_tile(tiling, inner - 1, inner - 2, points / cols);
    tiling->variant = TR_GATHER_TURNED;
    tiling->kernel = "turned tiles";
    tiling->packed = 1;
    tiling->scratch = TURNED_BYTES;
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
    const tr_gather_params *gather = step->params;
    int turned = find_turned_loop(nest, size, tr_capped_mul(tr_abs64(gather->stride), size));
    if (turned >= 0 && !has_runs)
        tile_turned(tiling, turned, size);
    else if (picks > 1 && nest->shape[picks] * nest->shape[picks - 1] < TINY_PLANE)
        tile_tiny_planes(tiling, picks, size);
    else
        tr_grow_tile(tiling, inner, picks - 1, tr_block_points(tiling, BLOCK_BYTES / size));
    tr_tiling_end(tiling);
}
