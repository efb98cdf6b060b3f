#include "ops/matmul.h"

#include "plan/steps/map.h"
#include "plan/steps/matmul.h"

#include <inttypes.h>

tr_status tr_check_matmul_ranks(tr_plan *p, const tr_view *a, int a_rank, const tr_view *b,
                                int b_rank)
{
    TR_TRY(tr_check_rank(p, a, a_rank, a_rank));
    return tr_check_rank(p, b, b_rank, b_rank);
}

tr_status tr_check_matmul_weight(tr_plan *p, const tr_view *weight)
{
    return tr_check_rank(p, weight, 2, TR_MAX_RANK);
}

tr_status tr_product_shape(tr_plan *p, const tr_view *a, const tr_view *b, tr_view *result)
{
    int64_t a_depth = a->shape[a->rank - 1];
    int64_t b_depth = b->shape[b->rank - 2];
    *result = *a;
    if (a_depth != b_depth)
        return tr_refuse(p, "%s has %" PRId64 " columns, but %s has %" PRId64 " rows",
                         tr_name(p, a), a_depth, tr_name(p, b), b_depth);
    tr_view columns = *b;
    result->shape[a->rank - 1] = columns.shape[b->rank - 2] = 1;
    if (!tr_broadcast_shape(result, &columns))
        return tr_refuse(p, "the batch axes of %s, %s, and of %s, %s, do not broadcast",
                         tr_name(p, a), tr_shape_text(a).text, tr_name(p, b),
                         tr_shape_text(b).text);
    return TR_OK;
}

tr_status tr_plan_matmul(tr_plan *p, const tr_view *a, const tr_view *b, tr_view *out)
{
    TR_TRY(tr_check_rank(p, a, 1, TR_MAX_RANK));
    TR_TRY(tr_check_rank(p, b, 1, TR_MAX_RANK));
    // A vector is a matrix of one row or one column, whose axis the result lacks.
    tr_view left = a->rank == 1 ? tr_insert_axis(a, 0, 1) : *a;
    tr_view right = b->rank == 1 ? tr_insert_axis(b, 1, 1) : *b;
    tr_view result;
    TR_TRY(tr_product_shape(p, &left, &right, &result));
    int row_axis = result.rank - 2;
    if (b->rank == 1)
        result = tr_drop_axis(&result, row_axis + 1);
    if (a->rank == 1)
        result = tr_drop_axis(&result, row_axis);
    result.dtype = tr_promote(a->dtype, b->dtype);
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));

    tr_view matrix = a->rank == 1 ? tr_insert_axis(out, row_axis, 1) : *out;
    if (b->rank == 1)
        matrix = tr_insert_axis(&matrix, row_axis + 1, 1);
    return tr_matmul(p, &matrix, &left, &right, NULL);
}

static tr_status permute(tr_plan *p, const tr_view *view, tr_ints order, tr_view *permuted)
{
    unsigned seen = 0;
    *permuted = *view;
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t from = order.value[axis];
        if (from < 0 || from >= view->rank || (seen >> from & 1))
            return tr_refuse(p, "the order of the axes of %s must name each of 0, 1 and 2",
                             tr_name(p, view));
        seen |= 1U << from;
        permuted->shape[axis] = view->shape[from];
        permuted->stride[axis] = view->stride[from];
    }
    return TR_OK;
}

tr_status tr_plan_transposed_matmul(tr_plan *p, const tr_view *a, const tr_view *b,
                                    const tr_ints order[3], int64_t parts, tr_view *out)
{
    tr_view left;
    tr_view right;
    tr_view product;
    TR_TRY(tr_check_matmul_ranks(p, a, 3, b, 3));
    TR_TRY(permute(p, a, order[0], &left));
    TR_TRY(permute(p, b, order[1], &right));
    if (order[2].value[0] != 1 || order[2].value[1] != 0 || order[2].value[2] != 2)
        return tr_refuse(p, "permY must be [1, 0, 2]");
    TR_TRY(tr_product_shape(p, &left, &right, &product));
    const int64_t batch = product.shape[0];
    if (batch % parts != 0)
        return tr_refuse(
            p, "batchSplitFactor is %" PRId64 ", which does not divide the batch of %" PRId64,
            parts, batch);
    tr_view result = tr_swap_axes(&product, 0, 1);
    if (parts > 1)
        result = (tr_view){
            .shape = {parts, product.shape[1], tr_capped_mul(batch / parts, product.shape[2])},
            .rank = 3};
    result.dtype = tr_promote(a->dtype, b->dtype);
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view sums = parts > 1 ? tr_split_axis(out, 2, batch / parts) : tr_insert_axis(out, 0, 1);
    sums = tr_swap_axes(&sums, 1, 2);
    left = tr_split_axis(&left, 0, tr_min64(parts, left.shape[0]));
    right = tr_split_axis(&right, 0, tr_min64(parts, right.shape[0]));
    return tr_matmul(p, &sums, &left, &right, NULL);
}

tr_status tr_plan_cross(tr_plan *p, const tr_view *a, const tr_view *b, int64_t dim, tr_view *out)
{
    int axis;
    tr_view result;
    TR_TRY(tr_check_rank(p, a, 1, TR_MAX_RANK));
    TR_TRY(tr_check_rank(p, b, a->rank, a->rank));
    TR_TRY(tr_axis_of(p, a, dim, &axis));
    if (a->shape[axis] != 3 || b->shape[axis] != 3)
        return tr_refuse(p,
                         "self and other have shapes %s and %s; both must have extent 3 on axis %d",
                         tr_shape_text(a).text, tr_shape_text(b).text, axis);
    TR_TRY(tr_broadcast(p, (const tr_view *[]){a, b}, 2, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    tr_view negated = *b;
    negated.dtype = result.dtype;
    TR_TRY(tr_temporary(p, &negated));
    TR_TRY(tr_map(p, TR_FN_neg, result.dtype, &negated, TR_INPUTS(b)));
    for (int i = 0; i < 3; i++) {
        const int next = (i + 1) % 3;
        const int last = (i + 2) % 3;
        const tr_view part[] = {tr_slice(out, axis, i, 1, 1), tr_slice(a, axis, next, 1, 1),
                                tr_slice(b, axis, last, 1, 1), tr_slice(a, axis, last, 1, 1),
                                tr_slice(&negated, axis, next, 1, 1)};
        TR_TRY(tr_map(p, TR_FN_mul_add_mul, result.dtype, &part[0],
                      TR_INPUTS(&part[1], &part[2], &part[3], &part[4])));
    }
    return TR_OK;
}

// The scales as [..., groups, N].
static tr_status shape_scales(tr_plan *p, const tr_view *weight, const tr_view *scale,
                              int64_t group, tr_view *expanded)
{
    if (group % TR_MATMUL_SPAN != 0)
        return tr_refuse(p, "antiquantGroupSize is %" PRId64 "; allowed: multiples of %d, or 0",
                         group, TR_MATMUL_SPAN);
    tr_view shape = *weight;
    int64_t *groups = &shape.shape[shape.rank - 2];
    *groups = group ? tr_ceil_div(*groups, group) : 1;
    bool has_each_group = scale->rank >= 2 && scale->shape[scale->rank - 2] == *groups;
    if (!tr_expands_to(scale, &shape) || (group && !has_each_group))
        return tr_refuse(p,
                         "%s has shape %s; a weight of shape %s in groups of %" PRId64 " needs %s",
                         tr_name(p, scale), tr_shape_text(scale).text, tr_shape_text(weight).text,
                         group, tr_shape_text(&shape).text);
    *expanded = tr_expand(scale, &shape);
    return TR_OK;
}

tr_status tr_plan_quantised_matmul(tr_plan *p, const tr_view *x, const tr_view *weight,
                                   const tr_view *scale, int64_t group, const tr_view *bias,
                                   tr_view *out)
{
    TR_TRY(tr_check_rank(p, x, 2, TR_MAX_RANK));
    TR_TRY(tr_check_matmul_weight(p, weight));
    tr_view result;
    TR_TRY(tr_product_shape(p, x, weight, &result));
    tr_view scales;
    TR_TRY(shape_scales(p, weight, scale, group, &scales));
    if (bias && !tr_expands_to(bias, &result))
        return tr_refuse(p, "%s has shape %s, which does not broadcast to the result's, %s",
                         tr_name(p, bias), tr_shape_text(bias).text, tr_shape_text(&result).text);
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    return tr_matmul(p, out, x, weight, &(tr_matmul_extras){&scales, group, bias});
}
