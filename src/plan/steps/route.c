#include "plan/steps/route.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"

enum {
    COST_PER_VALUE = 16,
    SUMS_BYTES = 16 << 10,
    MOST_SUMS_BYTES = 1 << 20,
    CROSSED_LINES = 16,
    MOST_LINES = 64,
};

static bool lies_side_by_side(const tr_view *view)
{
    return view->rank > 1 && view->stride[view->rank - 2] == 1 &&
           view->shape[view->rank - 2] >= CROSSED_LINES;
}

static bool holds_own_sums(const tr_view *out)
{
    return (out->stride[out->rank - 1] == 1 || lies_side_by_side(out)) &&
           out->dtype == tr_compute_dtype(out->dtype);
}

static int64_t line_bytes(const tr_view *out)
{
    return tr_capped_mul(out->shape[out->rank - 1], tr_dtype_size(tr_compute_dtype(out->dtype)));
}

// Lines that are too long for the scratch are added up in a temporary.
tr_status tr_route(tr_plan *p, const tr_view *out, const tr_view *values, const tr_view *index)
{
    tr_view sums = *out;
    const bool is_across = lies_side_by_side(out);
    if (!holds_own_sums(out) && line_bytes(out) > MOST_SUMS_BYTES) {
        sums = is_across ? tr_swap_axes(out, out->rank - 1, out->rank - 2) : sums;
        sums.dtype = tr_compute_dtype(out->dtype);
        TR_TRY(tr_temporary(p, &sums));
        sums = is_across ? tr_swap_axes(&sums, out->rank - 1, out->rank - 2) : sums;
    }
    TR_TRY(tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_ROUTE,
                                          .outputs = 1,
                                          .operands = TR_ROUTE_VIEWS,
                                          .operand = {&sums, values, index}}));
    return sums.slot == out->slot ? TR_OK : tr_assign(p, out, &sums);
}

void tr_tile_route(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_view *out = &step->operand[TR_ROUTE_OUT];
    const int axis = out->rank - 1;
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, TR_ROUTE_VIEWS, 1U << axis);
    const int64_t cost = tr_max64(
        tr_capped_mul(step->operand[TR_ROUTE_VALUES].shape[axis], COST_PER_VALUE), line_bytes(out));
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(nest), cost));
    tiling->kernel = "whole lines";
    tiling->unit = out->shape[axis];
    bool is_crossed = false;
    for (int i = 0; i < TR_ROUTE_VIEWS; i++)
        is_crossed |= step->operand[i].stride[axis] != 1;
    int64_t lines = tr_min64(SUMS_BYTES / line_bytes(out), MOST_LINES);
    if (is_crossed)
        lines = tr_max64(lines, tr_min64(MOST_SUMS_BYTES / line_bytes(out), CROSSED_LINES));
    lines = tr_block_points(tiling, lines);
    if (holds_own_sums(out) && out->stride[axis] != 1) {
        tiling->kernel = "lines side by side";
        tiling->variant = TR_ROUTE_ACROSS;
        lines =
            tr_min64(tr_round_up(tr_ceil_div(tr_nest_count(nest), tiling->threads), CROSSED_LINES),
                     TR_ROUTE_CHUNK);
    }
    tr_grow_tile(tiling, nest->rank - 1, nest->rank - 1, lines);
    tiling->packed = 1U << TR_ROUTE_VALUES | (unsigned)!holds_own_sums(out) << TR_ROUTE_OUT;
    tiling->scratch = 2 * (int64_t)TR_ROUTE_CHUNK_BYTES +
                      (holds_own_sums(out) ? 0 : tiling->tile[nest->rank - 1] * line_bytes(out));
    tr_tiling_end(tiling);
}
