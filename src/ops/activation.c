#include "ops/activation.h"

#include "ops/compare.h"
#include "plan/steps/reduce.h"

#include <math.h>
#include <string.h>

tr_status tr_gelu_is_by_tanh(tr_plan *p, const char *approximate, bool *by_tanh)
{
    *by_tanh = strcmp(approximate, "tanh") == 0;
    if (*by_tanh || strcmp(approximate, "none") == 0)
        return TR_OK;
    return tr_refuse(p, "approximate is \"%.32s\"; allowed: none, tanh", approximate);
}

tr_status tr_plan_gelu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                const char *approximate, tr_view *out)
{
    bool by_tanh;
    TR_TRY(tr_gelu_is_by_tanh(p, approximate, &by_tanh));
    return tr_plan_map(p, by_tanh ? TR_FN_gelu_tanh_backward : TR_FN_gelu_backward, out,
                       TR_INPUTS(gradient, self));
}

tr_status tr_plan_add_relu(tr_plan *p, const tr_view *self, const tr_view *other,
                           const tr_view *alpha, tr_view *out)
{
    const tr_inputs *in = TR_INPUTS(self, other, alpha);
    if (tr_dtype_in(tr_promote(self->dtype, other->dtype), TR_FLOATS))
        return tr_plan_map(p, TR_FN_add_relu, out, in);
    // An integer sum wraps when it is stored, and only then has its sign.
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(tr_declare_map(p, TR_FN_add_scaled, out, in, &dtype));
    tr_view sum;
    TR_TRY(tr_map_to_temporary(p, TR_FN_add_scaled, in, &sum));
    return tr_plan_relu(p, &sum, out);
}

tr_status tr_plan_hardsigmoid(tr_plan *p, const tr_view *self, tr_view *out)
{
    TR_TRY(tr_output(p, out, self, TR_OUT_CASTS));
    return tr_map(p, TR_FN_hardsigmoid, self->dtype == TR_F64 ? TR_F64 : TR_F32, out,
                  TR_INPUTS(self));
}

tr_status tr_plan_celu(tr_plan *p, const tr_view *self, const tr_view *alpha, tr_view *out)
{
    double value = tr_value_of(p, alpha).re;
    if (value == 0)
        return tr_refuse(p, "alpha is 0; self is divided by it");
    return tr_plan_map_with(p, TR_FN_elu, out, TR_INPUTS(self, alpha), TR_CONSTANTS(1, 1 / value));
}

tr_status tr_check_result_suffices(tr_plan *p, bool is_result, const tr_view *factor)
{
    double value = tr_value_of(p, factor).re;
    if (is_result && value < 0)
        return tr_refuse(p, "%s is %g; with a negative one the result does not give the gradient",
                         tr_name(p, factor), value);
    return TR_OK;
}

tr_status tr_plan_closed_hardswish_backward(tr_plan *p, const tr_view *gradient,
                                            const tr_view *self, tr_view *out)
{
    const tr_inputs *in = TR_INPUTS(gradient, self);
    tr_view result;
    TR_TRY(tr_map_result(p, TR_FN_hardswish_backward, in, &result));
    double past = result.dtype == TR_F64 ? nextafter(3, 4) : nextafterf(3, 4);
    return tr_plan_map_with(p, TR_FN_hardswish_backward, out, in, TR_CONSTANTS(past));
}

// The elements of `weight`, or of its gradient, along axis 1 of a view with self's rank.
static tr_status lay_along_channels(tr_plan *p, const tr_view *weight, const tr_view *self,
                                    tr_view *laid)
{
    int64_t count = tr_count(weight);
    *laid = *weight;
    laid->rank = self->rank;
    for (int axis = 0; axis < self->rank; axis++) {
        laid->shape[axis] = 1;
        laid->stride[axis] = 0;
    }
    if (count == 1)
        return TR_OK;
    for (int axis = 0; self->rank > 1 && axis < weight->rank; axis++) {
        if (weight->shape[axis] == count && count == self->shape[1]) {
            laid->shape[1] = count;
            laid->stride[1] = weight->stride[axis];
            return TR_OK;
        }
    }
    return tr_refuse(p,
                     "%s has shape %s; it must be one value, or a line of one for each entry of "
                     "axis 1 of self of shape %s",
                     tr_name(p, weight), tr_shape_text(weight).text, tr_shape_text(self).text);
}

tr_status tr_plan_prelu(tr_plan *p, const tr_view *self, const tr_view *weight, tr_view *out)
{
    tr_view slope;
    TR_TRY(lay_along_channels(p, weight, self, &slope));
    return tr_plan_map(p, TR_FN_leaky_relu, out, TR_INPUTS(self, &slope));
}

tr_status tr_plan_prelu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                 const tr_view *weight, tr_view *of_self, tr_view *of_weight)
{
    TR_TRY(tr_check_same_shape(p, self, gradient));
    tr_view slope;
    TR_TRY(lay_along_channels(p, weight, self, &slope));
    TR_TRY(tr_output(p, of_weight, weight, TR_OUT_CASTS));
    tr_view terms;
    TR_TRY(tr_map_to_temporary(p, TR_FN_prelu_weight_backward, TR_INPUTS(gradient, self), &terms));
    TR_TRY(tr_plan_map(p, TR_FN_leaky_relu_backward, of_self, TR_INPUTS(gradient, self, &slope)));
    terms = tr_at_least_1d(&terms);
    tr_view sums;
    TR_TRY(lay_along_channels(p, of_weight, &terms, &sums));
    unsigned axes = ((1U << terms.rank) - 1) & ~(tr_count(weight) == 1 ? 0 : 2U);
    return tr_reduce(
        p, &sums, &terms,
        (tr_reduce_params){.reduction = TR_REDUCE_SUM, .axes = axes, .dtype = terms.dtype});
}
