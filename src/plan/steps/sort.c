#include "plan/steps/sort.h"

#include "plan/kinds.h"

#include <inttypes.h>

enum {
    BLOCK_POINTS = 1024,
    TURNED_POINTS = 64 << 10, // in a block whose lines are neighbours in memory
    TURNED_LINES = 16,
    COST_PER_ELEMENT = 128,
    COST_PER_CANDIDATE = 8,
    SHORTEST_SELECTION = 64,
    SELECTED_SHARE = 8, // at most one in this many
    PIECE_POINTS = 16 << 10,
    PIECE_PER_KEPT = 128,
    SLACK = 64, // elements after each array, for whole vectors
};

tr_status tr_sort_pair(tr_plan *p, const tr_view *places, const tr_view *values, const tr_view *in,
                       tr_sort_params sort)
{
    if (tr_count(in) != 0 && in->shape[sort.axis] > TR_LONGEST_SORT)
        return tr_refuse(p, "%s has %" PRId64 " elements along the sorted axis; the limit is %d",
                         tr_name(p, in), in->shape[sort.axis], TR_LONGEST_SORT);
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SORT,
                                          .outputs = TR_SORT_IN,
                                          .operands = TR_SORT_OPERANDS,
                                          .in_place = sort.is_uniform ? 0 : ~0U,
                                          .operand = {places, values, in},
                                          .params = &sort,
                                          .params_size = sizeof sort});
}

tr_status tr_sort(tr_plan *p, const tr_view *places, const tr_view *in, tr_sort_params sort)
{
    return tr_sort_pair(p, places, NULL, in, sort);
}

static bool is_dense_line_of_words(const tr_view *view)
{
    return view->rank == 1 && view->dtype == TR_I64 && view->stride[0] == 1;
}

static tr_sort_variant choose_variant(const tr_step *step, int64_t length, int64_t wanted)
{
    const tr_sort_params *sort = step->params;
    if (sort->is_uniform && !sort->is_descending && wanted == length &&
        step->operand[TR_SORT_VALUES].slot == TR_NO_SLOT &&
        is_dense_line_of_words(&step->operand[TR_SORT_PLACES]) &&
        is_dense_line_of_words(&step->operand[TR_SORT_IN]))
        return TR_SORT_UNIFORM;
    if (sort->start == TR_FROM_FIRST && length >= SHORTEST_SELECTION &&
        sort->first + wanted <= length / SELECTED_SHARE)
        return TR_SORT_SELECT;
    if (length <= TR_LONGEST_RANKING)
        return TR_SORT_RANKS;
    return wanted == 1 ? TR_SORT_PICK : TR_SORT_RADIX;
}

int64_t tr_sort_pieces(const tr_step *step, const tr_tiling *tiling)
{
    const tr_sort_params *sort = step->params;
    if (tiling->variant != TR_SORT_SELECT || sort->first != 0)
        return 1;
    const int64_t *tile = tiling->tile + tiling->nest.rank - 2;
    int64_t wanted = step->operand[TR_SORT_PLACES].shape[sort->axis];
    return tr_ceil_div(tile[1], tr_max64(PIECE_POINTS / tile[0], PIECE_PER_KEPT * wanted));
}

void tr_tile_sort(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"ranks", "radix", "select", "pick", "uniform keys"};
    const tr_sort_params *sort = step->params;
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, TR_SORT_OPERANDS, 1U << sort->axis);
    tr_nest_insert(nest, nest->rank, step->operand, sort->axis);
    int along = nest->rank - 1;
    int64_t length = step->operand[TR_SORT_IN].shape[sort->axis];
    int64_t wanted = nest->shape[along];
    tr_sort_variant variant = choose_variant(step, length, wanted);
    nest->shape[along] = length;
    int64_t cost = variant == TR_SORT_SELECT ? COST_PER_CANDIDATE : COST_PER_ELEMENT;
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(nest), cost));
    tiling->variant = (int)variant;
    tiling->kernel = names[variant];
    int64_t lines = tr_block_points(tiling, BLOCK_POINTS) / length;
    if (tr_abs64(nest->stride[TR_SORT_IN][along - 1]) < tr_abs64(nest->stride[TR_SORT_IN][along]))
        lines = tr_max64(lines, tr_min64(TURNED_POINTS / length, TURNED_LINES));
    tiling->tile[along - 1] = tr_min64(tr_max64(lines, 1), nest->shape[along - 1]);
    tiling->tile[along] = length;
    if (variant == TR_SORT_UNIFORM) {
        tr_tiling_end(tiling);
        return;
    }
    tiling->packed = 1U << TR_SORT_PLACES | 1U << TR_SORT_IN;
    int64_t pieces = tr_sort_pieces(step, tiling);
    int64_t longest = pieces == 1 ? length : wanted + tr_ceil_div(length, pieces);
    int64_t points = tr_round_up(tiling->tile[along - 1] * longest, SLACK) + SLACK;
    tiling->scratch = TR_SORT_ARRAYS * points * (int64_t)sizeof(uint64_t);
    tr_tiling_end(tiling);
}
