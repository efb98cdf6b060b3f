#include "ops/recurrent.h"

#include "ops/arrange.h"
#include "ops/recurrent_stack.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

static tr_status declare_grads(tr_plan *p, const tr_stack *s, const tr_network_grads *grads,
                               const tr_views kept[])
{
    const tr_network *network = s->network;
    TR_TRY(tr_check_stack_form(p, s, grads->output, tr_stack_output_form(s)));
    for (int k = 0; k < s->cell->kept; k++) {
        TR_TRY(tr_check_stack_count(
            p, kept[k].count ? tr_name(p, kept[k].view) : "a list of saved values", kept[k].count,
            s->passes));
        for (int pass = 0; pass < s->passes; pass++)
            TR_TRY(tr_check_stack_form(p, s, &kept[k].view[pass], tr_stack_form(s, s->width)));
    }
    TR_TRY(tr_output(p, grads->input, network->input, TR_OUT_EXACT));
    for (int k = 0; k < s->cell->states; k++) {
        TR_TRY(tr_check_stack_form(p, s, grads->last[k], network->states.view[k]));
        TR_TRY(tr_output(p, grads->first[k], &network->states.view[k], TR_OUT_EXACT));
    }
    TR_TRY(tr_check_stack_count(p, "dparamsOut", grads->params.count, network->params.count));
    for (int i = 0; i < grads->params.count; i++)
        TR_TRY(tr_output(p, grads->params.view[i], &network->params.view[i], TR_OUT_EXACT));
    return TR_OK;
}

// The gradients of a weight and its bias, from its input and the gradient of its result.
static tr_status linear_grads(tr_plan *p, const tr_stack *s, const tr_view *input,
                              const tr_view *grad, tr_view *const *weight_grad)
{
    tr_view rows, grad_rows;
    TR_TRY(tr_merge_axes(p, input, 0, 2, &rows));
    TR_TRY(tr_merge_axes(p, grad, 0, 2, &grad_rows));
    const tr_view grad_columns = tr_swap_axes(&grad_rows, 0, 1);
    TR_TRY(tr_product_plus(p, *weight_grad, &grad_columns, &rows, NULL));
    if (!s->network->has_biases)
        return TR_OK;
    const tr_view sums = tr_insert_axis(weight_grad[TR_BIAS_IH - TR_WEIGHT_IH], 0, 1);
    return tr_reduce(
        p, &sums, &grad_rows,
        (tr_reduce_params){.reduction = TR_REDUCE_SUM, .axes = 1, .dtype = grad->dtype});
}

// The gradients of the states, [passes, B, H] each, and with batch sizes room for those of one
// pass.
typedef struct {
    tr_view grad[TR_MOST_STATES], held[TR_MOST_STATES];
} carry;

static tr_status step_back(tr_plan *p, const tr_stack *s, int index, const tr_pass *pass, int64_t t,
                           const tr_view *grad_h, const carry *carried)
{
    const int holds = s->network->batch_sizes ? s->cell->states : 0;
    const tr_view from_above = tr_entry(grad_h, 0, t);
    tr_view own[TR_MOST_STATES] = {0};
    for (int k = 0; k < s->cell->states; k++)
        own[k] = tr_entry(&carried->grad[k], 0, index);
    for (int k = 0; k < holds; k++)
        TR_TRY(tr_assign(p, &carried->held[k], &own[k]));
    TR_TRY(tr_map(p, TR_FN_add, own->dtype, own, TR_INPUTS(own, &from_above)));
    TR_TRY(s->cell->step_back(p, pass, t, own));
    for (int k = 0; k < holds; k++)
        TR_TRY(tr_hold_idle(p, s, index, t, &own[k], &carried->held[k]));
    return TR_OK;
}

// Leaves the gates' gradients in the shared temporaries.
static tr_status run_pass_back(tr_plan *p, const tr_stack *s, int index, const tr_view *from_above,
                               const carry *carried, const tr_views kept[])
{
    tr_pass pass = tr_stack_pass(s, index);
    for (int k = 0; k < s->cell->kept; k++)
        pass.kept[k] = tr_in_pass_order(s, index, &kept[k].view[index]);
    const tr_view h_before = tr_parts(&pass.spare, s->width, TR_SPARE_PARTS - 1, 1);
    const tr_view grad_h = tr_pass_share(s, index, from_above);
    TR_TRY(tr_states_before(p, &pass, 0, &h_before));
    TR_TRY(s->cell->prepare_back(p, &pass));
    for (int64_t t = s->input.shape[0] - 1; t >= 0; t--)
        TR_TRY(step_back(p, s, index, &pass, t, &grad_h, carried));
    return tr_clear_idle(p, s, &s->gates);
}

// Writes the gradients of a pass's parameters, and adds its share to that of the layer's input.
static tr_status spread_gate_grads(tr_plan *p, const tr_stack *s, int index, const tr_view *input,
                                   const tr_view *input_grad, tr_outputs param_grads)
{
    tr_view *const *own = param_grads.view + (ptrdiff_t)index * s->params_per_pass;
    const tr_view h_before = tr_parts(&s->spare, s->width, TR_SPARE_PARTS - 1, 1);
    const tr_view hidden =
        s->cell->has_hidden_grads ? tr_parts(&s->spare, s->width, 0, s->cell->gates) : s->gates;
    TR_TRY(linear_grads(p, s, input, &s->gates, &own[TR_WEIGHT_IH]));
    TR_TRY(linear_grads(p, s, &h_before, &hidden, &own[TR_WEIGHT_HH]));
    return tr_product_plus(p, input_grad, &s->gates, tr_pass_param(s, index, TR_WEIGHT_IH),
                           index % s->directions ? input_grad : NULL);
}

// The input of the layer whose first pass is `layer`.
static tr_status layer_input(tr_plan *p, const tr_stack *s, int layer, tr_views h, tr_view *input)
{
    *input = s->input;
    if (layer == 0)
        return TR_OK;
    TR_TRY(tr_stack_temporary(p, s, tr_pass_input_width(s, layer), input));
    for (int direction = 0; direction < s->directions; direction++) {
        const tr_view share = tr_parts(input, s->width, direction, 1);
        TR_TRY(tr_assign(p, &share, &h.view[layer - s->directions + direction]));
    }
    return TR_OK;
}

// A temporary in the compute type that holds a gradient, or zeros if that is absent.
static tr_status own_copy(tr_plan *p, const tr_view *grad, tr_view form, tr_view *copy)
{
    TR_TRY(tr_temporary_like(p, form, tr_compute_dtype(form.dtype), copy));
    return grad ? tr_assign(p, copy, grad) : tr_fill(p, copy, tr_integer(0));
}

tr_status tr_plan_recurrent_grad(tr_plan *p, const tr_network *network,
                                 const tr_network_grads *grads, const tr_views kept[])
{
    tr_stack s;
    TR_TRY(tr_set_up_stack(p, network, &s));
    TR_TRY(declare_grads(p, &s, grads, kept));
    carry carried;
    for (int k = 0; k < s.cell->states; k++) {
        TR_TRY(own_copy(p, grads->last[k], network->states.view[k], &carried.grad[k]));
        carried.held[k] = tr_drop_axis(&carried.grad[k], 0);
        if (network->batch_sizes)
            TR_TRY(tr_temporary(p, &carried.held[k]));
    }
    tr_view above;
    TR_TRY(own_copy(p, grads->output, tr_stack_output_form(&s), &above));
    above = tr_in_other_order(&s, &above);
    for (int layer = s.passes - s.directions; layer >= 0; layer -= s.directions) {
        tr_view input, below;
        TR_TRY(layer_input(p, &s, layer, kept[TR_KEPT_H], &input));
        TR_TRY(tr_stack_temporary(p, &s, tr_pass_input_width(&s, layer), &below));
        for (int index = layer; index < layer + s.directions; index++) {
            TR_TRY(run_pass_back(p, &s, index, &above, &carried, kept));
            TR_TRY(spread_gate_grads(p, &s, index, &input, &below, grads->params));
        }
        above = below;
    }
    for (int k = 0; k < s.cell->states; k++)
        TR_TRY(tr_assign(p, grads->first[k], &carried.grad[k]));
    const tr_view input_grad = tr_stack_input(&s, grads->input);
    return tr_assign(p, &input_grad, &above);
}
