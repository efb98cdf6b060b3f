#include "ops/recurrent.h"

#include "ops/arrange.h"
#include "ops/recurrent_stack.h"
#include "plan/steps/map.h"

static tr_status declare_results(tr_plan *p, const tr_stack *s, tr_view *output,
                                 tr_view *const last[], const tr_outputs kept[])
{
    const tr_view whole = tr_stack_output_form(s), one = tr_stack_form(s, s->width);
    TR_TRY(tr_output(p, output, &whole, TR_OUT_EXACT));
    for (int k = 0; k < s->cell->states; k++)
        TR_TRY(tr_output(p, last[k], s->network->states.view, TR_OUT_EXACT));
    for (int k = 0; kept && k < s->cell->kept; k++) {
        if (kept[k].count)
            TR_TRY(tr_check_stack_count(p, tr_name(p, kept[k].view[0]), kept[k].count, s->passes));
        for (int pass = 0; pass < kept[k].count; pass++)
            TR_TRY(tr_output(p, kept[k].view[pass], &one, TR_OUT_EXACT));
    }
    return TR_OK;
}

static tr_status run_pass(tr_plan *p, const tr_stack *s, int index, const tr_view *input,
                          tr_pass *pass)
{
    const tr_view weight = tr_swap_axes(tr_pass_param(s, index, TR_WEIGHT_IH), 0, 1);
    *pass = tr_stack_pass(s, index);
    TR_TRY(tr_product_plus(p, &s->gates, input, &weight, tr_pass_param(s, index, TR_BIAS_IH)));
    TR_TRY(s->cell->prepare(p, pass));
    for (int64_t t = 0; t < s->input.shape[0]; t++) {
        TR_TRY(s->cell->advance(p, pass, t));
        for (int k = 0; s->network->batch_sizes && k < s->cell->states; k++) {
            const tr_view state = tr_entry(&pass->kept[TR_KEPT_H + k], 0, t);
            const tr_view before = tr_state_before(pass, k, t);
            TR_TRY(tr_hold_idle(p, s, index, t, &state, &before));
        }
    }
    return TR_OK;
}

static tr_status keep_results(tr_plan *p, const tr_stack *s, int index, const tr_pass *pass,
                              tr_view *const last[], const tr_outputs kept[])
{
    for (int k = 0; k < s->cell->states; k++) {
        const tr_view to = tr_entry(last[k], 0, index);
        const tr_view from = tr_entry(&pass->kept[TR_KEPT_H + k], 0, s->input.shape[0] - 1);
        TR_TRY(tr_assign(p, &to, &from));
    }
    for (int k = 0; kept && k < s->cell->kept; k++)
        if (kept[k].count) {
            const tr_view to = tr_in_pass_order(s, index, kept[k].view[index]);
            TR_TRY(tr_assign(p, &to, &pass->kept[k]));
        }
    return TR_OK;
}

// In inference torch-npu passes placeholders of any shape. Inferred ones become empty.
static tr_status clear_unused(tr_plan *p, const tr_stack *s, const tr_outputs kept[])
{
    const tr_view nothing = tr_vector_form(s->input.dtype, 0);
    for (int k = 0; k < s->cell->kept; k++)
        for (int i = 0; i < kept[k].count; i++) {
            if (kept[k].view[i]->rank == TR_INFERRED)
                TR_TRY(tr_output(p, kept[k].view[i], &nothing, TR_OUT_ANY_DTYPE));
            TR_TRY(tr_fill(p, kept[k].view[i], tr_integer(0)));
        }
    return TR_OK;
}

tr_status tr_plan_recurrent(tr_plan *p, const tr_network *network, tr_view *output,
                            tr_view *const last[], bool keeps, const tr_outputs kept[])
{
    tr_stack s;
    TR_TRY(tr_set_up_stack(p, network, &s));
    if (!keeps) {
        TR_TRY(clear_unused(p, &s, kept));
        kept = NULL;
    }
    TR_TRY(declare_results(p, &s, output, last, kept));
    tr_view below = s.input;
    for (int layer = 0; layer < s.passes; layer += s.directions) {
        tr_view above = tr_in_other_order(&s, output);
        if (layer + s.directions < s.passes)
            TR_TRY(tr_stack_temporary(p, &s, above.shape[2], &above));
        for (int index = layer; index < layer + s.directions; index++) {
            tr_pass pass;
            const tr_view share = tr_pass_share(&s, index, &above);
            TR_TRY(run_pass(p, &s, index, &below, &pass));
            TR_TRY(tr_assign(p, &share, &pass.kept[TR_KEPT_H]));
            TR_TRY(keep_results(p, &s, index, &pass, last, kept));
        }
        TR_TRY(tr_clear_idle(p, &s, &above));
        below = above;
    }
    return TR_OK;
}
