#include "ops/recurrent_stack.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"

#include <inttypes.h>

enum { MOST_TIME_STEPS = 1 << 16 }; // over all passes; each takes about 5 KB of plan

tr_view tr_in_other_order(const tr_stack *s, const tr_view *sequence)
{
    return s->network->is_batch_first ? tr_swap_axes(sequence, 0, 1) : *sequence;
}

tr_view tr_in_pass_order(const tr_stack *s, int pass, const tr_view *sequence)
{
    return pass % s->directions ? tr_flip(sequence, 0) : *sequence;
}

tr_view tr_stack_form(const tr_stack *s, int64_t width)
{
    tr_view form = s->input;
    form.shape[2] = width;
    return form;
}

tr_view tr_stack_output_form(const tr_stack *s)
{
    const tr_view form = tr_stack_form(s, s->directions * s->width);
    return tr_in_other_order(s, &form);
}

int64_t tr_pass_input_width(const tr_stack *s, int pass)
{
    return pass < s->directions ? s->input.shape[2] : s->directions * s->width;
}

const tr_view *tr_pass_param(const tr_stack *s, int pass, int which)
{
    const int index = pass * s->params_per_pass + which;
    return which < s->params_per_pass ? &s->network->params.view[index] : NULL;
}

tr_status tr_stack_temporary(tr_plan *p, const tr_stack *s, int64_t width, tr_view *made)
{
    return tr_temporary_like(p, tr_stack_form(s, width), tr_compute_dtype(s->input.dtype), made);
}

tr_status tr_check_stack_form(tr_plan *p, const tr_stack *s, const tr_view *view, tr_view form)
{
    if (!view)
        return TR_OK;
    if (!tr_same_shape(view, &form))
        return tr_refuse(p, "%s has a tensor of shape %s where the network needs %s",
                         tr_name(p, view), tr_shape_text(view).text, tr_shape_text(&form).text);
    return tr_check_same_dtype(p, view, &s->input);
}

tr_status tr_check_stack_count(tr_plan *p, const char *what, int count, int wanted)
{
    if (count == wanted)
        return TR_OK;
    return tr_refuse(p, "%s holds %d tensors; the network needs %d", what, count, wanted);
}

static tr_status check_params(tr_plan *p, const tr_stack *s)
{
    TR_TRY(tr_check_stack_count(p, "params", s->network->params.count,
                                s->passes * s->params_per_pass));
    for (int pass = 0; pass < s->passes; pass++)
        for (int which = 0; which < s->params_per_pass; which++) {
            const tr_view form = {
                .rank = which < TR_BIAS_IH ? 2 : 1,
                .shape = {s->cell->gates * s->width,
                          which == TR_WEIGHT_IH ? tr_pass_input_width(s, pass) : s->width}};
            TR_TRY(tr_check_stack_form(p, s, tr_pass_param(s, pass, which), form));
        }
    return TR_OK;
}

static tr_status check_states(tr_plan *p, tr_stack *s)
{
    const tr_views states = s->network->states;
    TR_TRY(tr_check_stack_count(p, "hx", states.count, s->cell->states));
    s->width = states.view->rank == 3 ? states.view->shape[2] : 0;
    if (s->width < 1 || s->width > INT32_MAX)
        return tr_refuse(
            p, "hx has shape %s; it must be [layers * directions, B, H], with H from 1 to %d",
            tr_shape_text(states.view).text, INT32_MAX);
    const tr_view form = {.rank = 3, .shape = {s->passes, s->input.shape[1], s->width}};
    for (int k = 0; k < states.count; k++)
        TR_TRY(tr_check_stack_form(p, s, &states.view[k], form));
    return TR_OK;
}

static tr_view split_rows(const tr_view *rows, int64_t times)
{
    tr_view sequence = tr_slice(rows, 0, 0, rows->shape[0] / times, 1);
    sequence = tr_insert_axis(&sequence, 0, times);
    sequence.stride[0] = times > 1 ? sequence.shape[1] * rows->stride[0] : 0;
    return sequence;
}

tr_view tr_stack_input(const tr_stack *s, const tr_view *input)
{
    const tr_view *sizes = s->network->batch_sizes;
    return sizes ? split_rows(input, sizes->shape[0]) : tr_in_other_order(s, input);
}

static tr_status check_input(tr_plan *p, const tr_network *network)
{
    const tr_view *input = network->input, *sizes = network->batch_sizes;
    if (!sizes && (input->rank != 3 || input->shape[network->is_batch_first] == 0))
        return tr_refuse(p, "input has shape %s; it must have 3 axes and at least one time step",
                         tr_shape_text(input).text);
    if (sizes &&
        (sizes->rank != 1 || input->rank != 2 || tr_count(sizes) == 0 || tr_count(input) == 0 ||
         input->shape[0] % sizes->shape[0] != 0 || network->is_batch_first))
        return tr_refuse(p,
                         "batchSizes has shape %s and input %s; they must be [T] and [T * B, I], "
                         "not empty, and batchFirst false",
                         tr_shape_text(sizes).text, tr_shape_text(input).text);
    return TR_OK;
}

static tr_status mark_idle(tr_plan *p, tr_stack *s)
{
    tr_view members;
    TR_TRY(tr_counting_vector(p, s->input.shape[1], &members));
    TR_TRY(tr_temporary_like(p, tr_stack_form(s, 1), TR_BOOL, &s->idle));
    members = tr_spread(&members, 1, &s->idle);
    const tr_view sizes = tr_spread(s->network->batch_sizes, 0, &s->idle);
    return tr_map(p, TR_FN_ge, TR_I64, &s->idle, TR_INPUTS(&members, &sizes));
}

tr_status tr_hold_idle(tr_plan *p, const tr_stack *s, int pass, int64_t t, const tr_view *state,
                       const tr_view *other)
{
    const tr_view ordered = tr_in_pass_order(s, pass, &s->idle), idle = tr_entry(&ordered, 0, t);
    return tr_map(p, TR_FN_masked_fill, state->dtype, state, TR_INPUTS(state, &idle, other));
}

tr_status tr_clear_idle(tr_plan *p, const tr_stack *s, const tr_view *sequence)
{
    if (!s->network->batch_sizes)
        return TR_OK;
    tr_view zero;
    TR_TRY(tr_scalar(p, sequence->dtype, tr_integer(0), &zero));
    return tr_map(p, TR_FN_masked_fill, sequence->dtype, sequence,
                  TR_INPUTS(sequence, &s->idle, &zero));
}

tr_status tr_set_up_stack(tr_plan *p, const tr_network *network, tr_stack *s)
{
    *s = (tr_stack){network, network->cell, .directions = network->is_bidirectional ? 2 : 1,
                    .params_per_pass = network->has_biases ? 4 : 2};
    TR_TRY(check_input(p, network));
    s->input = tr_stack_input(s, network->input);
    if (s->input.shape[0] > MOST_TIME_STEPS / s->directions / network->layers)
        return tr_refuse(p,
                         "%" PRId64 " time steps in %" PRId64
                         " layers and %d directions exceed the limit of %d in all",
                         s->input.shape[0], network->layers, s->directions, MOST_TIME_STEPS);
    if (network->dropout != 0 && network->layers > 1)
        return tr_refuse(
            p,
            "dropout is %g; dropout between layers is not implemented, since the call has no seed",
            network->dropout);
    s->passes = (int)network->layers * s->directions;
    TR_TRY(check_states(p, s));
    TR_TRY(check_params(p, s));
    if (network->batch_sizes)
        TR_TRY(mark_idle(p, s));
    TR_TRY(tr_stack_temporary(p, s, s->cell->gates * s->width, &s->gates));
    return tr_stack_temporary(p, s, TR_SPARE_PARTS * s->width, &s->spare);
}

tr_pass tr_stack_pass(const tr_stack *s, int index)
{
    tr_pass pass = {s->width, *tr_pass_param(s, index, TR_WEIGHT_HH),
                    tr_pass_param(s, index, TR_BIAS_HH),
                    .gates = tr_in_pass_order(s, index, &s->gates),
                    .spare = tr_in_pass_order(s, index, &s->spare)};
    for (int k = 0; k < s->cell->states; k++)
        pass.first[k] = tr_entry(&s->network->states.view[k], 0, index);
    return pass;
}

tr_view tr_pass_share(const tr_stack *s, int pass, const tr_view *output)
{
    const tr_view share = tr_parts(output, s->width, pass % s->directions, 1);
    return tr_in_pass_order(s, pass, &share);
}
