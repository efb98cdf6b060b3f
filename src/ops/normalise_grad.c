#include "ops/normalise_grad.h"

#include "ops/arrange.h"
#include "ops/gradient.h"
#include "ops/group_norm.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

enum { OF_INPUT, OF_WEIGHT, OF_BIAS, GRADIENTS };

tr_status tr_plan_softmax_grad(tr_plan *p, tr_row_grad_function function, const tr_view *grad,
                               const tr_view *output, int64_t dim, tr_view *out)
{
    int axis;
    TR_TRY(tr_check_shape(p, output, grad));
    TR_TRY(tr_axis_of(p, grad, dim, &axis));
    TR_TRY(tr_output(p, out, grad, TR_OUT_ANY_DTYPE));
    const tr_view to = tr_at_least_1d(out);
    return tr_row_grad(p, function, 1U << axis, &to,
                       (tr_row_grad_inputs){.grad = grad, .in = output});
}

// Gives a statistic the shape of `heads`, from which it may differ in axes of extent 1.
static tr_status take_statistic(tr_plan *p, const tr_view **statistic, const tr_view *heads,
                                tr_view *shaped)
{
    if (!*statistic)
        return TR_OK;
    *shaped = **statistic;
    *statistic = shaped;
    return tr_declare_statistic(p, shaped, heads, 0);
}

// Checks the weight, and declares the gradients. An inferred one of a factor has its compute type.
static tr_status declare_gradients(tr_plan *p, tr_row_grad_inputs of, tr_view factor,
                                   tr_view *gradient[GRADIENTS])
{
    TR_TRY(tr_check_shape(p, of.grad, of.in));
    if (of.weight)
        TR_TRY(tr_check_shape(p, of.weight, &factor));
    factor.dtype = tr_compute_dtype(of.in->dtype);
    for (int i = 0; i < GRADIENTS; i++)
        if (gradient[i])
            TR_TRY(tr_output(p, gradient[i], i == OF_INPUT ? of.in : &factor, TR_OUT_ANY_DTYPE));
    return TR_OK;
}

// Whether some axis is denser in memory than the last one that counts.
static bool is_transposed(const tr_view *view)
{
    int64_t least = INT64_MAX;
    int64_t last = 0;
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] > 1 && view->stride[axis] != 0) {
            last = tr_abs64(view->stride[axis]);
            least = tr_min64(least, last);
        }
    }
    return least < last;
}

// All the views expand to the input's shape.
static tr_status add_gradients(tr_plan *p, tr_row_grad_inputs of, unsigned axes,
                               tr_view *gradient[GRADIENTS])
{
    tr_view copy; // transposed once, and not in each of up to three passes
    if (is_transposed(of.grad) != is_transposed(of.in)) {
        const tr_view **odd = is_transposed(of.grad) ? &of.grad : &of.in;
        TR_TRY(tr_temporary_like(p, **odd, (*odd)->dtype, &copy));
        TR_TRY(tr_assign(p, &copy, *odd));
        *odd = &copy;
    }
    TR_TRY(tr_dot_to_shape(p, gradient[OF_WEIGHT], gradient[OF_BIAS],
                           (tr_dot_terms){of.grad, of.in, of.center, of.scale}));
    if (!gradient[OF_INPUT])
        return TR_OK;
    tr_view weight; // converted once, and not for each line
    if (of.weight && tr_dtype_in(of.weight->dtype, TR_HALVES)) {
        weight = *of.weight;
        weight.dtype = TR_F32;
        TR_TRY(tr_temporary(p, &weight));
        TR_TRY(tr_assign(p, &weight, of.weight));
        of.weight = &weight;
    }
    return tr_row_grad(p, TR_ROW_GRAD_NORM, axes, gradient[OF_INPUT], of);
}

// For declared gradients.
static tr_status plan_last_axes(tr_plan *p, tr_row_grad_inputs of, unsigned axes,
                                tr_view *gradient[GRADIENTS])
{
    const tr_view heads = tr_line_heads(of.in, axes);
    tr_view center;
    tr_view scale;
    TR_TRY(take_statistic(p, &of.center, &heads, &center));
    TR_TRY(take_statistic(p, &of.scale, &heads, &scale));
    return add_gradients(p, of, axes, gradient);
}

tr_status tr_plan_layer_norm_grad(tr_plan *p, tr_row_grad_inputs of, tr_ints shape, tr_bools mask,
                                  tr_view *gradient[3])
{
    tr_view line;
    unsigned axes;
    TR_TRY(tr_normalized_axes(p, of.in, shape, &line, &axes));
    TR_TRY(tr_pick_gradients(p, mask, gradient));
    TR_TRY(declare_gradients(p, of, line, gradient));
    return plan_last_axes(p, of, axes, gradient);
}

tr_status tr_plan_weighted_norm_grad(tr_plan *p, tr_row_grad_inputs of, tr_view *gradient[3])
{
    unsigned axes;
    TR_TRY(tr_last_axes(p, of.in, of.weight, "gamma", &axes));
    TR_TRY(declare_gradients(p, of, *of.weight, gradient));
    return plan_last_axes(p, of, axes, gradient);
}

tr_status tr_plan_add_layer_norm_grad(tr_plan *p, tr_row_grad_inputs of, const tr_view *other,
                                      const tr_view *dsum, tr_view *gradient[3])
{
    unsigned axes;
    TR_TRY(tr_check_shape(p, other, of.in));
    if (dsum)
        TR_TRY(tr_check_shape(p, dsum, of.in));
    TR_TRY(tr_last_axes(p, of.in, of.weight, "gamma", &axes));
    TR_TRY(declare_gradients(p, of, *of.weight, gradient));
    tr_view sum = *of.in;
    sum.dtype = tr_compute_dtype(tr_promote(sum.dtype, other->dtype));
    TR_TRY(tr_temporary(p, &sum));
    TR_TRY(tr_map(p, TR_FN_add, sum.dtype, &sum, TR_INPUTS(of.in, other)));
    of.in = &sum;
    if (!dsum)
        return plan_last_axes(p, of, axes, gradient);
    tr_view through_norm = sum;
    TR_TRY(tr_temporary(p, &through_norm));
    TR_TRY(plan_last_axes(p, of, axes,
                          (tr_view *[]){&through_norm, gradient[OF_WEIGHT], gradient[OF_BIAS]}));
    return tr_map(p, TR_FN_add, sum.dtype, gradient[OF_INPUT], TR_INPUTS(&through_norm, dsum));
}

tr_status tr_plan_group_norm_grad(tr_plan *p, tr_row_grad_inputs of, int64_t groups, tr_bools mask,
                                  tr_view *gradient[3])
{
    const tr_view heads = {.shape = {of.in->shape[0], groups}, .rank = 2};
    tr_view in;
    tr_view center = *of.center;
    tr_view scale = *of.scale;
    TR_TRY(tr_split_groups(p, of.in, groups, &in));
    TR_TRY(tr_pick_gradients(p, mask, gradient));
    TR_TRY(declare_gradients(p, of, (tr_view){.shape = {of.in->shape[1]}, .rank = 1}, gradient));
    TR_TRY(tr_declare_statistic(p, &center, &heads, 0));
    TR_TRY(tr_declare_statistic(p, &scale, &heads, 0));
    center = tr_pad_to_rank(center, in.rank);
    scale = tr_pad_to_rank(scale, in.rank);
    const tr_view grad = tr_split_axis(of.grad, 1, groups);
    tr_view weight;
    if (of.weight)
        weight = tr_group_factor(of.weight, &in);
    tr_view split[GRADIENTS];
    for (int i = 0; i < GRADIENTS; i++) {
        if (!gradient[i])
            continue;
        split[i] = i == OF_INPUT ? tr_split_axis(gradient[i], 1, groups)
                                 : tr_group_factor(gradient[i], &in);
        gradient[i] = &split[i];
    }
    of = (tr_row_grad_inputs){&grad, &in, &center, &scale, of.weight ? &weight : NULL};
    return tr_suits_plane_sums(&in) ? tr_add_group_gradients(p, of, gradient)
                                    : add_gradients(p, of, tr_group_axes(&in), gradient);
}
