#include "ops/normalise.h"

#include "plan/steps/map.h"

#include <inttypes.h>

tr_status tr_plan_softmax(tr_plan *p, tr_row_function function, const tr_view *self, int64_t dim,
                          tr_view *out)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    TR_TRY(tr_output(p, out, self, TR_OUT_ANY_DTYPE));
    tr_view from = tr_at_least_1d(self);
    tr_view to = tr_at_least_1d(out);
    return tr_row(p, &(tr_row_operands){.out = &to, .in = &from},
                  (tr_row_params){function, 1U << axis, 0});
}

tr_status tr_plan_cross_entropy(tr_plan *p, const tr_view *features, const tr_view *labels,
                                tr_view *loss, tr_view *backprop)
{
    TR_TRY(tr_check_rank(p, features, 1, TR_MAX_RANK));
    if (!tr_expands_to(labels, features))
        return tr_refuse(p, "labels of shape %s does not broadcast to features of shape %s",
                         tr_shape_text(labels).text, tr_shape_text(features).text);
    int axis = features->rank - 1;
    tr_view lines = tr_drop_axis(features, axis);
    TR_TRY(tr_output(p, loss, &lines, TR_OUT_ANY_DTYPE | TR_OUT_ANY_ONES));
    TR_TRY(tr_output(p, backprop, features, TR_OUT_ANY_DTYPE));
    tr_view losses = tr_insert_axis(loss, axis, 1);
    tr_view targets = tr_expand(labels, features);
    return tr_row(
        p, &(tr_row_operands){.out = backprop, .scale = &losses, .in = features, .other = &targets},
        (tr_row_params){TR_ROW_CROSS_ENTROPY, 1U << axis, 0});
}

tr_status tr_last_axes(tr_plan *p, const tr_view *x, const tr_view *shape, const char *name,
                       unsigned *axes)
{
    int first = x->rank - shape->rank;
    bool fits = shape->rank > 0 && first >= 0;
    for (int axis = 0; fits && axis < shape->rank; axis++)
        fits = shape->shape[axis] == x->shape[first + axis];
    *axes = fits ? (1U << x->rank) - (1U << first) : 0;
    if (fits)
        return TR_OK;
    return tr_refuse(p, "%s gives the shape %s; it must be one or more last axes of %s", name,
                     tr_shape_text(shape).text, tr_shape_text(x).text);
}

tr_status tr_declare_statistic(tr_plan *p, tr_view *statistic, const tr_view *x, unsigned axes)
{
    if (!statistic)
        return TR_OK;
    tr_view result = tr_line_heads(x, axes);
    result.dtype = tr_compute_dtype(x->dtype);
    // Where there are no lines, torch-npu passes a vector.
    if (statistic->rank == 1 && statistic->shape[0] == 0 && tr_count(&result) == 0)
        *statistic = (tr_view){.dtype = statistic->dtype, .slot = statistic->slot};
    else
        TR_TRY(tr_output(p, statistic, &result, TR_OUT_ANY_DTYPE | TR_OUT_ANY_ONES));
    *statistic = tr_expand(statistic, &result);
    return TR_OK;
}

// `inputs` has the sum and what it is made of, or just the input, all with the shape of `x`.
static tr_status plan_rms(tr_plan *p, const tr_view *x, tr_row_operands inputs,
                          const tr_view *gamma, double epsilon, tr_view *y, tr_view *rstd)
{
    unsigned axes;
    TR_TRY(tr_last_axes(p, x, gamma, "gamma", &axes));
    TR_TRY(tr_output(p, y, x, TR_OUT_ANY_DTYPE));
    TR_TRY(tr_declare_statistic(p, rstd, x, axes));
    tr_view weight = tr_expand(gamma, x);
    inputs.out = y;
    inputs.scale = rstd;
    inputs.weight = &weight;
    return tr_row(p, &inputs, (tr_row_params){TR_ROW_RMS_NORM, axes, epsilon});
}

tr_status tr_plan_rms_norm(tr_plan *p, const tr_view *x, const tr_view *gamma, double epsilon,
                           tr_view *y, tr_view *rstd)
{
    return plan_rms(p, x, (tr_row_operands){.in = x}, gamma, epsilon, y, rstd);
}

tr_status tr_plan_gemma_rms_norm(tr_plan *p, const tr_view *x, const tr_view *gamma, double epsilon,
                                 tr_view *y, tr_view *rstd)
{
    tr_view weight = *gamma;
    tr_view one;
    weight.dtype = tr_compute_dtype(tr_promote(x->dtype, gamma->dtype));
    TR_TRY(tr_temporary(p, &weight));
    TR_TRY(tr_scalar(p, weight.dtype, tr_real(1), &one));
    TR_TRY(tr_map(p, TR_FN_add, weight.dtype, &weight, TR_INPUTS(gamma, &one)));
    return tr_plan_rms_norm(p, x, &weight, epsilon, y, rstd);
}

// Declares the sum, and gives both terms its shape.
static tr_status declare_sum(tr_plan *p, const tr_view *x1, const tr_view *x2, tr_view *sum,
                             tr_view term[2])
{
    tr_view result;
    TR_TRY(tr_broadcast(p, (const tr_view *[]){x1, x2}, 2, &result));
    TR_TRY(tr_output(p, sum, &result, TR_OUT_CASTS));
    term[0] = tr_expand(x1, sum);
    term[1] = tr_expand(x2, sum);
    return TR_OK;
}

tr_status tr_plan_add_rms_norm(tr_plan *p, const tr_view *x1, const tr_view *x2,
                               const tr_view *gamma, double epsilon, tr_view *y, tr_view *rstd,
                               tr_view *sum)
{
    tr_view term[2];
    TR_TRY(declare_sum(p, x1, x2, sum, term));
    return plan_rms(p, sum, (tr_row_operands){.sum = sum, .in = &term[0], .other = &term[1]}, gamma,
                    epsilon, y, rstd);
}

tr_status tr_check_affine(tr_plan *p, tr_affine affine, const tr_view *shape)
{
    const tr_view *factors[] = {affine.weight, affine.bias};
    for (size_t i = 0; i < TR_COUNT_OF(factors); i++)
        if (factors[i])
            TR_TRY(tr_check_shape(p, factors[i], shape));
    return TR_OK;
}

tr_status tr_add_centered_row(tr_plan *p, tr_row_operands of, tr_affine affine, unsigned axes)
{
    tr_view weight;
    tr_view bias;
    if (affine.weight) {
        weight = tr_expand(affine.weight, of.in);
        of.weight = &weight;
    }
    if (affine.bias) {
        bias = tr_expand(affine.bias, of.in);
        of.bias = &bias;
    }
    return tr_row(p, &of, (tr_row_params){TR_ROW_LAYER_NORM, axes, affine.epsilon});
}

tr_status tr_normalized_axes(tr_plan *p, const tr_view *input, tr_ints shape, tr_view *line,
                             unsigned *axes)
{
    *line = (tr_view){0};
    *axes = 0;
    if (shape.count > input->rank)
        return tr_refuse(p, "normalizedShape has %" PRId64 " axes, but input has rank %d",
                         shape.count, input->rank);
    line->rank = (int)shape.count;
    for (int axis = 0; axis < line->rank; axis++)
        line->shape[axis] = shape.value[axis];
    return tr_last_axes(p, input, line, "normalizedShape", axes);
}

static tr_status declare_centered(tr_plan *p, const tr_view *x, unsigned axes, tr_view *out,
                                  tr_view *mean, tr_view *rstd)
{
    TR_TRY(tr_output(p, out, x, TR_OUT_ANY_DTYPE));
    TR_TRY(tr_declare_statistic(p, mean, x, axes));
    return tr_declare_statistic(p, rstd, x, axes);
}

tr_status tr_plan_layer_norm(tr_plan *p, const tr_view *input, tr_ints shape, tr_affine affine,
                             tr_view *out, tr_view *mean, tr_view *rstd)
{
    tr_view line;
    unsigned axes;
    TR_TRY(tr_normalized_axes(p, input, shape, &line, &axes));
    TR_TRY(tr_check_affine(p, affine, &line));
    TR_TRY(declare_centered(p, input, axes, out, mean, rstd));
    return tr_add_centered_row(
        p, (tr_row_operands){.out = out, .center = mean, .scale = rstd, .in = input}, affine, axes);
}

tr_status tr_plan_add_layer_norm(tr_plan *p, const tr_view *x1, const tr_view *x2, tr_affine affine,
                                 tr_view *out, tr_view *mean, tr_view *rstd, tr_view *sum)
{
    tr_view term[2];
    unsigned axes;
    TR_TRY(declare_sum(p, x1, x2, sum, term));
    TR_TRY(tr_last_axes(p, sum, affine.weight, "gamma", &axes));
    TR_TRY(tr_check_affine(p, affine, affine.weight));
    TR_TRY(declare_centered(p, sum, axes, out, mean, rstd));
    return tr_add_centered_row(p,
                               (tr_row_operands){.out = out,
                                                 .center = mean,
                                                 .scale = rstd,
                                                 .sum = sum,
                                                 .in = &term[0],
                                                 .other = &term[1]},
                               affine, axes);
}
