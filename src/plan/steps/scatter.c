#include "plan/steps/scatter.h"

#include "plan/kinds.h"
#include "plan/strips.h"

#include <math.h>

enum {
    BLOCK_POINTS = 16 << 10,
    COST_PER_ELEMENT = 16,
    NARROWEST_ACROSS = 8,
    SHORTEST_ADDED_RUN = 16,
    SHARED_RUN_BYTES = 512,    // beside a run this long, looking at its index costs nothing
    REACHED_BYTES = 256 << 10, // of the target, that stay in a core's own cache
    FAR_BYTES = 32,
    STRIP_BYTES = 256, // neighbours in memory are never cut narrower than this
};

tr_status tr_scatter(tr_plan *p, const tr_view *whole, const tr_view *source, const tr_view *index,
                     int axis, tr_scatter_mode mode)
{
    tr_scatter_params scatter = {whole->stride[axis], whole->shape[axis], axis, mode};
    tr_view target = *whole;
    for (int k = 0; k < target.rank; k++)
        target.shape[k] = index->shape[k];
    target.stride[axis] = 0;
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SCATTER,
                                          .outputs = 1,
                                          .operands = 3,
                                          .operand = {&target, source, index},
                                          .params = &scatter,
                                          .params_size = sizeof scatter});
}

bool tr_scatter_prefers(tr_scatter_mode mode, tr_number next, tr_number kept)
{
    tr_number high = mode == TR_SCATTER_LARGEST ? next : kept;
    tr_number low = mode == TR_SCATTER_LARGEST ? kept : next;
    if (next.kind == TR_NUMBER_INEXACT)
        return high.re > low.re || isnan(next.re);
    return next.kind == TR_NUMBER_UNSIGNED ? (uint64_t)high.bits > (uint64_t)low.bits
                                           : high.bits > low.bits;
}

static tr_scatter_variant choose_variant(const tr_nest *nest, const tr_scatter_params *scatter,
                                         tr_dtype dtype)
{
    int inner = nest->rank - 1;
    int64_t size = tr_dtype_size(dtype);
    bool suits_runs = scatter->mode == TR_SCATTER_REPLACE ||
                      (scatter->mode == TR_SCATTER_ADD && dtype != TR_BOOL &&
                       nest->shape[inner] >= SHORTEST_ADDED_RUN);
    if (suits_runs && nest->stride[0][inner] == size && nest->stride[1][inner] == size &&
        nest->stride[2][inner] == 0)
        return TR_SCATTER_RUNS;
    bool is_closer = nest->stride[0][inner] / size < tr_abs64(scatter->stride);
    return is_closer && nest->shape[inner] >= NARROWEST_ACROSS ? TR_SCATTER_ACROSS
                                                               : TR_SCATTER_ALONG;
}

static bool has_turned_source(const tr_nest *nest, int64_t size)
{
    const int inner = nest->rank - 1;
    return nest->stride[1][inner - 1] == size && tr_abs64(nest->stride[1][inner]) >= FAR_BYTES &&
           tr_min64(nest->shape[inner - 1], nest->shape[inner]) >= NARROWEST_ACROSS;
}

// Runs that are too short to cut are shared out by the entries that they go to.
static void share_entries(tr_tiling *tiling, const tr_step *step, int64_t parts)
{
    tr_nest *nest = &tiling->nest;
    tr_nest_insert(nest, 0, step->operand, 0);
    nest->shape[0] = parts;
    for (int i = 0; i < nest->operands; i++)
        nest->stride[i][0] = 0;
    tiling->tile[0] = 1;
    tiling->tile[1] = nest->shape[1];
    tiling->tile[2] = nest->shape[2];
    tiling->variant = TR_SCATTER_SHARED_RUNS;
    tiling->kernel = "runs by entry";
}

void tr_tile_scatter(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"runs", "elements across", "elements along"};
    const tr_scatter_params *scatter = step->params;
    int64_t size = tr_dtype_size(step->operand[0].dtype);
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, 3, 1U << scatter->axis);
    int64_t lines = tr_nest_count(nest);
    int64_t length = step->operand[0].shape[scatter->axis];
    tr_scatter_variant variant = choose_variant(nest, scatter, step->operand[0].dtype);
    bool is_along = variant == TR_SCATTER_ALONG;
    int along = nest->rank - !is_along;
    int across = nest->rank - is_along;
    tr_nest_insert(nest, along, step->operand, scatter->axis);
    int64_t cost = variant == TR_SCATTER_RUNS ? 2 * size : COST_PER_ELEMENT;
    tr_tiling_begin(tiling, cores, tr_capped_mul(lines * length, cost));
    tiling->variant = (int)variant;
    tiling->kernel = names[variant];
    int64_t width = is_along ? tr_block_points(tiling, BLOCK_POINTS) / length
                             : tr_ceil_div(lines, tiling->threads);
    if (variant == TR_SCATTER_ACROSS && nest->stride[2][across] != 0)
        width = tr_min64(width, REACHED_BYTES / size / tr_max64(scatter->limit, 1));
    if (has_turned_source(nest, size) && variant != TR_SCATTER_RUNS) {
        width = tr_max64(width, TR_SCATTER_TURNED_ROWS);
        tiling->packed = 1U << 1;
        tiling->scratch = TR_SCATTER_TURNED_BYTES;
    }
    int64_t strip = nest->stride[0][across] < STRIP_BYTES / 4 ? STRIP_BYTES / size : 1;
    if (variant == TR_SCATTER_RUNS)
        strip = TR_WRITTEN_STRIP_BYTES / size;
    tiling->tile[across] = tr_max64(tr_min64(width, nest->shape[across]), 1);
    if (tiling->tile[across] < nest->shape[across])
        tiling->tile[across] =
            tr_min64(tr_round_up(tiling->tile[across], strip), nest->shape[across]);
    tiling->tile[along] = length;
    int64_t parts = tr_min64(tiling->threads, scatter->limit);
    if (variant == TR_SCATTER_RUNS && nest->rank == 2 && parts > 1 && length > 1 &&
        tiling->tile[across] == lines && lines >= SHARED_RUN_BYTES / size)
        share_entries(tiling, step, parts);
    tr_tiling_end(tiling);
}
