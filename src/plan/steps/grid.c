#include "plan/steps/grid.h"

#include "plan/kinds.h"

enum { CHANNEL = 1, DEPTH, WIDTH = 4, RANK, COST_PER_SAMPLE = 32, BLOCK_POINTS = 1024 };

tr_status tr_grid(tr_plan *p, const tr_grid_params *grid,
                  const tr_view *const operand[TR_GRID_VIEWS])
{
    return tr_add_step(p,
                       &(tr_step_spec){.kind = TR_STEP_GRID,
                                       .outputs = 1,
                                       .operands = TR_GRID_VIEWS,
                                       .operand = {operand[0], operand[1], operand[2], operand[3]},
                                       .params = grid,
                                       .params_size = sizeof *grid});
}

void tr_tile_grid(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_grid_params *grid = step->params;
    const tr_view *samples =
        &step->operand[grid->kind == TR_GRID_SAMPLE ? TR_GRID_OUT : TR_GRID_GRADIENT];
    tiling->nest = (tr_nest){.operands = 1};
    for (int axis = 0; axis < RANK; axis++)
        tr_nest_insert(&tiling->nest, axis, samples, axis);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(samples), COST_PER_SAMPLE));
    tiling->kernel = "listed taps";
    tiling->tile[CHANNEL] = samples->shape[CHANNEL];
    if (grid->kind == TR_GRID_SPREAD)
        tiling->tile[CHANNEL] =
            tr_ceil_div(samples->shape[CHANNEL], tr_ceil_div(tiling->threads, samples->shape[0]));
    const int64_t share = tr_ceil_div(tr_block_points(tiling, INT64_MAX), samples->shape[CHANNEL]);
    tr_grow_tile(tiling, WIDTH, DEPTH,
                 grid->kind == TR_GRID_SPREAD
                     ? INT64_MAX
                     : tr_min64(tr_max64(share, TR_GRID_CHUNK), BLOCK_POINTS));
    tiling->scratch = TR_GRID_SCRATCH;
    tr_tiling_end(tiling);
}
