#include "plan/steps/distance.h"

#include "plan/kinds.h"

enum {
    COST_PER_PAIR = 8,
    BLOCK_POINTS = 8 << 10,
    MOST_COLUMNS = 512,
    FEWEST_COLUMNS = 6, // across
    FEWEST_ROWS = 3,    // that repay turning long rows of the other side
    SHORT_ROW = 32,
};

static tr_status add_distance(tr_plan *p, tr_step_spec spec, double order)
{
    const tr_distance_params distance = {order};
    spec.kind = TR_STEP_DISTANCE;
    spec.outputs = TR_DISTANCE_A;
    spec.operands = TR_DISTANCE_OPERANDS;
    spec.params = &distance;
    spec.params_size = sizeof distance;
    return tr_add_step(p, &spec);
}

tr_status tr_distances(tr_plan *p, const tr_view *out, const tr_view *a, const tr_view *b,
                       double order)
{
    return add_distance(p, (tr_step_spec){.operand = {out, NULL, a, b}}, order);
}

tr_status tr_pair_distances(tr_plan *p, const tr_view *pairs, const tr_view *rows, double order)
{
    return add_distance(p, (tr_step_spec){.operand = {NULL, pairs, rows, rows}}, order);
}

void tr_spread_distance(const tr_view *operand, tr_view spread[TR_DISTANCE_OPERANDS])
{
    const int last = operand[TR_DISTANCE_A].rank - 1;
    tr_view a = tr_drop_axis(&operand[TR_DISTANCE_A], last);
    tr_view b = tr_drop_axis(&operand[TR_DISTANCE_B], last);
    spread[TR_DISTANCE_A] = tr_insert_axis(&a, last, b.shape[last - 1]);
    spread[TR_DISTANCE_B] = tr_insert_axis(&b, last - 1, a.shape[last - 1]);
    spread[TR_DISTANCE_PAIRS] = tr_expand(&(tr_view){.dtype = a.dtype}, &spread[TR_DISTANCE_A]);
    bool has_out = operand[TR_DISTANCE_OUT].slot != TR_NO_SLOT;
    spread[TR_DISTANCE_OUT] = has_out ? operand[TR_DISTANCE_OUT] : spread[TR_DISTANCE_PAIRS];
}

static void tile_across(tr_tiling *tiling, int64_t length)
{
    const int last = tiling->nest.rank - 1;
    const int64_t *shape = tiling->nest.shape;
    const int64_t fitting = TR_DISTANCE_BUFFER / tr_min64(length, TR_DISTANCE_STRETCH);
    const int64_t widest = tr_min64(fitting, MOST_COLUMNS) & -TR_DISTANCE_TILE_COLUMNS;
    const int64_t cols = tr_min64(shape[last], widest);
    const int64_t points = tr_block_points(tiling, BLOCK_POINTS);
    const int64_t rows = tr_min64(tr_ceil_div(points, cols), widest / 2);
    tiling->tile[last] = cols;
    tiling->tile[last - 1] = tr_min64(tr_round_up(rows, TR_DISTANCE_TILE_ROWS), shape[last - 1]);
    tiling->packed = 1U << TR_DISTANCE_A | 1U << TR_DISTANCE_B;
}

void tr_tile_distance(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_view view[TR_DISTANCE_OPERANDS];
    tr_spread_distance(step->operand, view);
    const int last = view->rank - 1;
    const int64_t length = step->operand[TR_DISTANCE_A].shape[last];
    const int64_t rows = view->shape[last - 1];
    const int64_t cols = view->shape[last];
    const bool is_across = tr_max64(rows, cols) >= FEWEST_COLUMNS &&
                           (tr_min64(rows, cols) >= FEWEST_ROWS || length < SHORT_ROW) &&
                           tr_capped_mul(rows * cols, length) >= TR_DISTANCE_STRETCH;
    const bool keeps_axes = is_across || step->operand[TR_DISTANCE_OUT].slot == TR_NO_SLOT;
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, view, TR_DISTANCE_OPERANDS, keeps_axes ? 3U << (last - 1) : 0);
    if (keeps_axes) {
        const bool turns = cols < TR_DISTANCE_TILE_COLUMNS && rows > cols;
        tr_nest_insert(nest, nest->rank, view, last - !turns);
        tr_nest_insert(nest, nest->rank, view, last - turns);
    } else if (length < SHORT_ROW) {
        tr_nest_bring_longest(nest, nest->rank - 1);
    }
    int64_t cost = tr_max64(tr_capped_mul(length, is_across ? 1 : 4), COST_PER_PAIR);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(nest), cost));
    tiling->variant = is_across ? TR_DISTANCE_ACROSS : TR_DISTANCE_ALONG;
    tiling->kernel = is_across ? "across rows" : "along rows";
    if (is_across)
        tile_across(tiling, length);
    else
        tr_grow_tile(tiling, nest->rank - 1, nest->rank - 2, tr_block_points(tiling, BLOCK_POINTS));
    tiling->scratch = 4 * (int64_t)sizeof(double) * TR_DISTANCE_BUFFER;
    tr_tiling_end(tiling);
}
