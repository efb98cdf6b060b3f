#include "ops/matmul.h"

#include "ops/axes.h"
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
