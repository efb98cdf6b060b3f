#include "ops/solve.h"

#include "plan/steps/lu.h"
#include "plan/steps/map.h"
#include "plan/steps/solve.h"

static tr_status check_square(tr_plan *p, const tr_view *a)
{
    if (a->rank < 2 || a->shape[a->rank - 1] != a->shape[a->rank - 2])
        return tr_refuse(p, "%s has shape %s; its last two axes must be a square", tr_name(p, a),
                         tr_shape_text(a).text);
    return TR_OK;
}

static tr_status shape_solution(tr_plan *p, const tr_view *b, const tr_view *a, tr_view *result)
{
    TR_TRY(check_square(p, a));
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

static tr_status check_factorable(tr_plan *p, const tr_view *a)
{
    TR_TRY(check_square(p, a));
    if (a->shape[a->rank - 1] > TR_LU_MAX_ORDER)
        return tr_refuse(p, "%s has shape %s; the limit is %d rows", tr_name(p, a),
                         tr_shape_text(a).text, TR_LU_MAX_ORDER);
    return TR_OK;
}

// The inverse x has L U x = P.
tr_status tr_plan_inverse(tr_plan *p, const tr_view *a, tr_view *out)
{
    TR_TRY(check_factorable(p, a));
    TR_TRY(tr_output(p, out, a, TR_OUT_CASTS));
    if (a->shape[a->rank - 1] <= TR_LU_MOST_INVERTED)
        return tr_lu(p, (const tr_view *[]){NULL, NULL, NULL, NULL, out, a});
    const tr_dtype compute = tr_compute_dtype(tr_promote(a->dtype, out->dtype));
    tr_view factors = *a;
    factors.dtype = compute;
    tr_view sides = factors;
    TR_TRY(tr_temporary(p, &factors));
    TR_TRY(tr_temporary(p, &sides));
    TR_TRY(tr_lu(p, (const tr_view *[]){&factors, &sides, NULL, NULL, NULL, a}));
    TR_TRY(tr_solve(p, &(tr_solve_params){.compute = compute, .has_unit_diagonal = true}, &sides,
                    &factors, &sides));
    return tr_solve(p, &(tr_solve_params){.compute = compute, .is_upper = true}, out, &factors,
                    &sides);
}

tr_status tr_plan_log_determinant(tr_plan *p, const tr_view *a, tr_view *sign, tr_view *logarithm)
{
    TR_TRY(check_factorable(p, a));
    tr_view leading = *a;
    leading.rank -= 2;
    tr_view *const out[] = {sign, logarithm};
    tr_view wide[2];
    for (int i = 0; i < 2; i++) {
        TR_TRY(tr_output(p, out[i], &leading, TR_OUT_CASTS));
        wide[i] = tr_insert_axis(out[i], leading.rank, 1);
        wide[i] = tr_insert_axis(&wide[i], leading.rank, 1);
    }
    if (tr_count(a) > 0)
        return tr_lu(p, (const tr_view *[]){NULL, NULL, &wide[0], &wide[1], NULL, a});
    TR_TRY(tr_fill(p, sign, tr_integer(1)));
    return tr_fill(p, logarithm, tr_integer(0));
}
