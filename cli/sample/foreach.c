// Operators that are applied to each member of their lists.
#include "sample/sample.h"

#include <math.h>
#include <string.h>

enum { USUAL_MEMBERS = 4, MOST_MEMBERS = 40 };

static void draw_lists(tr_sample *s, bool may_be_empty)
{
    tr_shape shapes[MOST_MEMBERS + 1] = {0};
    int count = (int)tr_draw(s, 1, tr_chance(s, 8) ? MOST_MEMBERS : USUAL_MEMBERS);
    for (int i = 0; i < count; i++) {
        shapes[i] = i < USUAL_MEMBERS ? tr_draw_shape(s, 0, TR_MAX_RANK) : TR_SHAPE(i % 9 + 1);
        if (!may_be_empty)
            shapes[i] = tr_nonempty(shapes[i]);
    }
    for (int i = count - 1; i >= 0 && tr_is_typical(s); i--) {
        shapes[i] = shapes[0];
        shapes[i].extent[0] = tr_ceil_div(shapes[0].extent[0], count);
    }
    const tr_op *op = tr_sampled_op(s);
    bool is_first = true;
    for (const tr_param *param = op->param; param < op->param + op->params; param++) {
        if (param->kind == TR_PARAM_IN && strcmp(param->name, "values") == 0) {
            tr_set_shape(s, param->name, TR_SHAPE(count));
        } else if (tr_is_tensor(param->kind)) {
            tr_set_shape(s, param->name, tr_chance(s, 2) ? TR_SHAPE(1) : (tr_shape){0});
        } else if (tr_member_kind(param->kind) != param->kind && param->kind != TR_PARAM_OUT_LIST) {
            bool is_long = !is_first && tr_has(s, param->name) &&
                           tr_break_rule(s, "the lists differ in length");
            tr_set_list(s, param->name, shapes, count + is_long);
            is_first = false;
        }
    }
}

TR_SAMPLER(foreach, .ulps = 8, .terms = TR_TERMS_OPERANDS)
{
    draw_lists(s, true);
}

TR_SAMPLER(foreach_exact, .ulps = 0)
{
    draw_lists(s, true);
}

TR_SAMPLER(foreach_power, .ulps = 4)
{
    draw_lists(s, true);
    if (tr_chance(s, 2)) {
        tr_set_range(s, "self", 0, 9);
        tr_set_range(s, "exponent", -5, 5);
    }
}

TR_SAMPLER(foreach_terms, .ulps = 4, .terms = TR_TERMS_ABSOLUTE)
{
    draw_lists(s, true);
    tr_set_range(s, "tensor1", -100, 100);
    tr_set_range(s, "value|values", 0, 4);
}

TR_SAMPLER(foreach_lerp, .ulps = 8, .terms = TR_TERMS_OPERANDS)
{
    draw_lists(s, true);
    tr_set_range(s, "weight", -1, 2);
}

TR_SAMPLER(foreach_round, .ulps = 0)
{
    const int64_t modes[] = {1, 2, 3, 5, 7};
    draw_lists(s, true);
    int64_t mode = modes[tr_draw(s, 0, (int64_t)TR_COUNT_OF(modes) - 1)];
    tr_set_int(s, "mode", tr_break_rule(s, "there is no mode 4") ? 4 : mode);
}

TR_SAMPLER(foreach_norm, .ulps = 32)
{
    const double orders[] = {2, 1, INFINITY, 3};
    double order = orders[tr_draw(s, 0, (int64_t)TR_COUNT_OF(orders) - 1)];
    draw_lists(s, isfinite(order));
    tr_set_dtype(s, "order", TR_F32);
    tr_set_real(s, "order", order);
}

TR_SAMPLER(sgd, .ulps = 16, .terms = TR_TERMS_LARGEST)
{
    if (tr_dtype_of(s, "params") == TR_F64)
        tr_set_dtype(s, "grads|buffers", TR_F64);
    draw_lists(s, true);
    tr_set_range(s, "gradScale", 1, 4);
    tr_set_real(s, "weightDecay", tr_chance(s, 2) ? tr_draw_real(s, 0, 1) : 0);
    tr_set_real(s, "momentum", tr_draw_real(s, 0, 1));
    tr_set_real(s, "dampening", tr_draw_real(s, 0, 1));
    tr_set_real(s, "lr", tr_draw_real(s, 0, 1));
}
