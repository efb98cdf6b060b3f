// Element-wise operators, with any scalars and any number of inputs.
#include "sample/sample.h"

tr_shape tr_sample_broadcast(tr_sample *s)
{
    const tr_op *op = tr_sampled_op(s);
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    int inputs = 0;
    bool is_in_place = false;
    for (int i = 0; i < op->params; i++) {
        inputs += op->param[i].kind == TR_PARAM_IN && !op->param[i].is_optional;
        is_in_place |= op->param[i].kind == TR_PARAM_INOUT;
    }
    // One operand has the whole shape: the one written in place, or else any required input.
    int64_t whole = is_in_place ? -1 : tr_draw(s, 0, inputs - 1);
    for (int i = 0; i < op->params; i++) {
        const tr_param *param = &op->param[i];
        if (param->kind == TR_PARAM_IN) {
            tr_shape part = tr_draw_broadcast(s, shape);
            tr_set_shape(s, param->name, !param->is_optional && whole-- == 0 ? shape : part);
        } else if (param->kind == TR_PARAM_INOUT || (param->kind == TR_PARAM_OUT && !inputs)) {
            tr_set_shape(s, param->name, shape);
        } else if (param->kind == TR_PARAM_REAL) {
            tr_set_real(s, param->name, tr_draw_real(s, 0.25, 3));
        }
    }
    return shape;
}

TR_SAMPLER(broadcast, .ulps = 4, .terms = TR_TERMS_OPERANDS)
{
    tr_sample_broadcast(s);
}

// For copies, casts, comparisons and selections.
TR_SAMPLER(exact, .ulps = 0)
{
    tr_sample_broadcast(s);
}

// For functions of one input whose usual formula cancels, as GELU's 1 + erf(x) does.
TR_SAMPLER(cancelling, .ulps = 4, .terms = TR_TERMS_LARGEST)
{
    tr_sample_broadcast(s);
}
