#include "ops/solve.h"

#include "plan/steps/map.h"
#include "plan/steps/solve.h"

static tr_status shape_solution(tr_plan *p, const tr_view *b, const tr_view *a, tr_view *result)
{
    if (a->rank < 2 || a->shape[a->rank - 1] != a->shape[a->rank - 2])
        return tr_refuse(p, "%s has shape %s; its last two axes must be a square", tr_name(p, a),
                         tr_shape_text(a).text);
    tr_view column = *a;
    column.shape[a->rank - 1] = 1;
    *result = *b;
    if (b->rank < 2 || b->shape[b->rank - 2] != a->shape[a->rank - 1])
        return tr_refuse(p, "%s has shape %s; it must be matrices with the rows of %s, of shape %s",
                         tr_name(p, b), tr_shape_text(b).text, tr_name(p, a),
                         tr_shape_text(a).text);
    if (!tr_broadcast_shape(result, &column))
        return tr_refuse(p, "the batch axes of %s, %s, and of %s, %s, do not broadcast",
                         tr_name(p, b), tr_shape_text(b).text, tr_name(p, a),
                         tr_shape_text(a).text);
    result->dtype = tr_promote(a->dtype, b->dtype);
    return TR_OK;
}

tr_status tr_plan_triangular_solve(tr_plan *p, const tr_view *b, const tr_view *a, bool is_upper,
                                   bool transposes, bool has_unit_diagonal, tr_view *x,
                                   tr_view *a_copy)
{
    tr_view result = *b;
    TR_TRY(shape_solution(p, b, a, &result));
    TR_TRY(tr_output(p, x, &result, TR_OUT_CASTS));
    const int last = result.rank - 1;
    tr_view squares = result;
    squares.shape[last] = squares.shape[last - 1];
    squares.dtype = a->dtype;
    if (a_copy)
        TR_TRY(tr_output(p, a_copy, &squares, TR_OUT_CASTS));

    const tr_solve_params solve = {tr_compute_dtype(tr_promote(result.dtype, x->dtype)),
                                   is_upper != transposes, has_unit_diagonal};
    const tr_view sides = tr_expand(b, x);
    squares = tr_expand(a, &squares);
    if (transposes)
        squares = tr_swap_axes(&squares, last - 1, last);
    TR_TRY(tr_solve(p, &solve, x, &squares, &sides));
    return a_copy ? tr_assign(p, a_copy, a) : TR_OK;
}
