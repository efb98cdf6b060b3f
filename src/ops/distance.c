#include "ops/distance.h"

#include "ops/arrange.h"
#include "ops/axes.h"
#include "plan/steps/gather.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"
#include "plan/steps/scan.h"
#include "plan/steps/scatter.h"
#include "plan/steps/sequence.h"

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

// The distance from each row of a to each of b, with no copy of their differences.
static tr_status measure_rows(tr_plan *p, const tr_view *a, const tr_view *b, double order,
                              const tr_view *out)
{
    tr_view all = tr_insert_axis(out, out->rank, a->shape[a->rank - 1]);
    TR_TRY(check_countable(p, &all));
    tr_view from = tr_insert_axis(a, a->rank - 1, 1);
    tr_view to = tr_insert_axis(b, b->rank - 2, 1);
    from = tr_expand(&from, &all);
    to = tr_expand(&to, &all);
    tr_view heads = tr_insert_axis(out, out->rank, 1);
    return tr_reduce_distance(p, &heads, &from, &to, 1U << out->rank, order);
}

// The matrices that belong to out's, with one batch axis.
static tr_status stack_matrices(tr_plan *p, const tr_view *matrices, const tr_view *out,
                                tr_view *stack)
{
    tr_view all = *out;
    for (int back = 1; back <= 2; back++)
        all.shape[all.rank - back] = matrices->shape[matrices->rank - back];
    TR_TRY(check_countable(p, &all));
    all = tr_expand(matrices, &all);
    return tr_merge_axes(p, &all, 0, all.rank - 2, stack);
}

// measure_rows, for a rank that leaves no room for the axis that it adds.
static tr_status measure_stacks(tr_plan *p, const tr_view *a, const tr_view *b, double order,
                                const tr_view *out)
{
    tr_view result;
    TR_TRY(tr_temporary_like(p, *out, out->dtype, &result));
    const tr_view *given[] = {a, b, &result};
    tr_view stack[3];
    for (int i = 0; i < 3; i++)
        TR_TRY(stack_matrices(p, given[i], out, &stack[i]));
    TR_TRY(measure_rows(p, &stack[0], &stack[1], order, &stack[2]));
    return tr_assign(p, out, &result);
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
    if (tr_count(out) == 0)
        return TR_OK;
    return out->rank < TR_MAX_RANK ? measure_rows(p, a, b, order, out)
                                   : measure_stacks(p, a, b, order, out);
}

static tr_status new_sequence(tr_plan *p, int64_t count, int64_t start, int64_t step,
                              tr_view *sequence)
{
    *sequence = tr_vector_form(TR_I64, count);
    TR_TRY(tr_temporary(p, sequence));
    return tr_sequence(p, sequence, tr_integer(start), tr_integer(step));
}

// The places of the `count` elements above the diagonal of a dense square. Each is 1 past the one
// before, but i + 2 past it at the start of row i.
static tr_status list_upper_places(tr_plan *p, int64_t side, int64_t count, tr_view *places)
{
    tr_view starts;
    tr_view jumps;
    TR_TRY(new_sequence(p, side - 2, side - 1, -1, &starts));
    TR_TRY(tr_scan(p, &starts, &starts, (tr_scan_params){.axis = 0}));
    TR_TRY(new_sequence(p, side - 2, 3, 1, &jumps));
    TR_TRY(tr_filled(p, tr_vector_form(TR_I64, count), TR_I64, 1, places));
    TR_TRY(tr_scatter(p, places, &jumps, &starts, 0, TR_SCATTER_REPLACE));
    return tr_scan(p, places, places, (tr_scan_params){.axis = 0});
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
    if (rows < 2)
        return TR_OK;
    tr_view square = {.rank = 2, .shape = {rows, rows}, .dtype = self->dtype};
    tr_view places;
    TR_TRY(tr_temporary(p, &square));
    TR_TRY(measure_rows(p, self, self, order, &square));
    TR_TRY(list_upper_places(p, rows, result.shape[0], &places));
    TR_TRY(tr_flat_input(p, &square, &square));
    tr_view first = tr_line_heads(&square, 1);
    first = tr_expand(&first, out);
    return tr_gather(p, out, &first, &places,
                     (tr_gather_params){.stride = 1, .limit = rows * rows});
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

tr_status tr_limit_norms(tr_plan *p, const tr_view *self, int axis, double order, double limit,
                         const tr_view *out)
{
    if (tr_count(self) == 0)
        return TR_OK;
    unsigned axes = ((1U << self->rank) - 1) & ~(1U << axis);
    tr_view factors = tr_line_heads(self, axes);
    factors.dtype = tr_compute_dtype(self->dtype);
    TR_TRY(tr_temporary(p, &factors));
    TR_TRY(tr_reduce(p, &factors, self,
                     (tr_reduce_params){TR_REDUCE_NORM, axes, factors.dtype, {order}}));
    TR_TRY(turn_into_factors(p, &factors, limit));
    return tr_map(p, TR_FN_mul, self->dtype, out, TR_INPUTS(self, &factors));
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
    return tr_limit_norms(p, self, axis, order, limit, out);
}
