#include "ops/distance.h"

#include "ops/arrange.h"
#include "plan/steps/distance.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

#include <inttypes.h>

static tr_status check_order(tr_plan *p, double order)
{
    return order >= 0 ? TR_OK : tr_refuse(p, "the order is %g; it must be 0 or more", order);
}

static tr_status check_countable(tr_plan *p, const tr_view *shape)
{
    int64_t count;
    if (tr_checked_count(shape, &count))
        return TR_OK;
    return tr_refuse(p, "the rows broadcast to shape %s, with 2^63 elements or more",
                     tr_shape_text(shape).text);
}

// The matrices that belong to out's.
static tr_status spread_matrices(tr_plan *p, const tr_view *matrices, const tr_view *out,
                                 tr_view *spread)
{
    tr_view all = *out;
    for (int back = 1; back <= 2; back++)
        all.shape[all.rank - back] = matrices->shape[matrices->rank - back];
    TR_TRY(check_countable(p, &all));
    *spread = tr_expand(matrices, &all);
    return TR_OK;
}

tr_status tr_plan_distances(tr_plan *p, const tr_view *a, const tr_view *b, double order,
                            tr_view *out)
{
    TR_TRY(check_order(p, order));
    TR_TRY(tr_check_rank(p, a, 2, TR_MAX_RANK));
    TR_TRY(tr_check_rank(p, b, 2, TR_MAX_RANK));
    TR_TRY(tr_check_same_dtype(p, a, b));
    tr_view result = *a;
    tr_view columns = *b;
    result.shape[a->rank - 1] = b->shape[b->rank - 2];
    columns.shape[b->rank - 2] = columns.shape[b->rank - 1] = 1;
    if (a->shape[a->rank - 1] != b->shape[b->rank - 1] || !tr_broadcast_shape(&result, &columns))
        return tr_refuse(p,
                         "x1 has shape %s and x2 has %s; their rows must be equally long, and "
                         "their batches must broadcast",
                         tr_shape_text(a).text, tr_shape_text(b).text);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (tr_count(out) == 0 || tr_count(a) == 0)
        return tr_fill(p, out, tr_integer(0));
    tr_view from;
    tr_view to;
    TR_TRY(spread_matrices(p, a, out, &from));
    TR_TRY(spread_matrices(p, b, out, &to));
    return tr_distances(p, out, &from, &to, order);
}

tr_status tr_plan_pair_distances(tr_plan *p, const tr_view *self, double order, tr_view *out)
{
    TR_TRY(check_order(p, order));
    TR_TRY(tr_check_rank(p, self, 2, 2));
    int64_t rows = self->shape[0];
    if (rows > INT32_MAX)
        return tr_refuse(p, "self has %" PRId64 " rows; the limit is %d", rows, INT32_MAX);
    tr_view result = tr_vector_form(self->dtype, rows * (rows - 1) / 2);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return tr_count(self) ? tr_pair_distances(p, out, self, order) : tr_fill(p, out, tr_integer(0));
}

// Replaces each norm with limit / (norm + 1e-7) if it is over the limit, and with 1 if not.
static tr_status turn_into_factors(tr_plan *p, const tr_view *norms, double limit)
{
    enum { LIMIT, EPSILON, ONE, CONSTANTS };
    const double values[CONSTANTS] = {limit, 1e-7, 1};
    tr_dtype dtype = norms->dtype;
    tr_view constant[CONSTANTS];
    for (int i = 0; i < CONSTANTS; i++)
        TR_TRY(tr_scalar(p, dtype, tr_real(values[i]), &constant[i]));
    tr_view is_over;
    TR_TRY(tr_temporary_like(p, *norms, dtype, &is_over));
    TR_TRY(tr_map(p, TR_FN_gt, dtype, &is_over, TR_INPUTS(norms, &constant[LIMIT])));
    TR_TRY(tr_map(p, TR_FN_add, dtype, norms, TR_INPUTS(norms, &constant[EPSILON])));
    TR_TRY(tr_map(p, TR_FN_div, dtype, norms, TR_INPUTS(&constant[LIMIT], norms)));
    return tr_map(p, TR_FN_masked_fill, dtype, norms, TR_INPUTS(&constant[ONE], &is_over, norms));
}

tr_status tr_find_limiting_factors(tr_plan *p, const tr_view *self, int axis, double order,
                                   double limit, tr_view *factors)
{
    unsigned axes = ((1U << self->rank) - 1) & ~(1U << axis);
    TR_TRY(tr_temporary_like(p, tr_line_heads(self, axes), tr_compute_dtype(self->dtype), factors));
    TR_TRY(tr_reduce(p, factors, self,
                     (tr_reduce_params){TR_REDUCE_NORM, axes, factors->dtype, {order}}));
    return turn_into_factors(p, factors, limit);
}

tr_status tr_plan_renorm(tr_plan *p, const tr_view *self, double order, int64_t dim, double limit,
                         tr_view *out)
{
    if (!(order >= 0 && limit >= 0))
        return tr_refuse(p, "order is %g and maxNorm %g; both must be 0 or more", order, limit);
    int axis;
    TR_TRY(tr_check_rank(p, self, 2, TR_MAX_RANK));
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    if (tr_count(self) == 0)
        return TR_OK;
    tr_view factors;
    TR_TRY(tr_find_limiting_factors(p, self, axis, order, limit, &factors));
    return tr_map(p, TR_FN_mul, self->dtype, out, TR_INPUTS(self, &factors));
}
