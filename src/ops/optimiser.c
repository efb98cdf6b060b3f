#include "ops/optimiser.h"

#include "ops/foreach.h"
#include "plan/steps/reduce.h"

#include <math.h>

// Steps that are written as expressions. After a failure they add nothing, and keep its status.
typedef struct {
    tr_plan *p;
    tr_status status;
} sheet;

static const tr_view single = {.dtype = TR_F64};

static const tr_view *new_value(sheet *s, const tr_view *shape, tr_dtype dtype)
{
    tr_view *value = s->status == TR_OK ? tr_plan_take(s->p, sizeof *value) : NULL;
    if (!value) {
        s->status = s->status == TR_OK ? TR_NO_MEMORY : s->status;
        return &single;
    }
    *value = *shape;
    value->dtype = dtype;
    s->status = tr_temporary(s->p, value);
    return value;
}

static const tr_view *number(sheet *s, double value)
{
    tr_view *constant = s->status == TR_OK ? tr_plan_take(s->p, sizeof *constant) : NULL;
    if (s->status == TR_OK)
        s->status = constant ? tr_scalar(s->p, TR_F64, tr_real(value), constant) : TR_NO_MEMORY;
    return constant ? constant : &single;
}

static const tr_view *store(sheet *s, const tr_view *out, tr_fn fn, const tr_inputs *in)
{
    if (s->status == TR_OK)
        s->status = tr_map(s->p, fn, out->dtype, out, in);
    return out;
}

// One number, computed on the device in f64.
#define FACTOR(s, fn, ...) \
    store(s, new_value(s, &single, TR_F64), TR_FN_##fn, TR_INPUTS(__VA_ARGS__))

// A factor in the type that `state` is computed in, so that no loop has to convert it.
static const tr_view *for_state(sheet *s, const tr_view *state, const tr_view *factor)
{
    return store(s, new_value(s, &single, tr_compute_dtype(state->dtype)), TR_FN_copy,
                 TR_INPUTS(factor));
}

static const tr_view *new_like(sheet *s, const tr_view *state)
{
    return new_value(s, state, tr_compute_dtype(state->dtype));
}

// Sets a state, and returns its new values before any rounding to 16 bits.
static const tr_view *update(sheet *s, const tr_view *state, tr_fn fn, const tr_inputs *in)
{
    if (!tr_dtype_in(state->dtype, TR_HALVES))
        return store(s, state, fn, in);
    const tr_view *wide = store(s, new_like(s, state), fn, in);
    store(s, state, TR_FN_copy, TR_INPUTS(wide));
    return wide;
}

// Those that are present must have the shape of the first, and be computed in its type.
static tr_status check_states(tr_plan *p, const tr_view *const state[], size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (!state[i])
            continue;
        TR_TRY(tr_check_same_shape(p, state[0], state[i]));
        if (tr_compute_dtype(state[i]->dtype) != tr_compute_dtype(state[0]->dtype))
            return tr_check_same_dtype(p, state[0], state[i]);
    }
    return TR_OK;
}

static tr_status check_factors(tr_plan *p, const tr_view *const factor[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (factor[i])
            TR_TRY(tr_check_single(p, factor[i]));
    return TR_OK;
}

#define VIEWS(...) (const tr_view *[]){__VA_ARGS__}, TR_COUNT_OF(((const tr_view *[]){__VA_ARGS__}))

static tr_status check_adam(tr_plan *p, const tr_adam_state *x, const tr_adam_factors *f)
{
    if (x->amsgrad && !x->largest_v)
        return tr_fail(TR_NULL_ARGUMENT, p->name, "maxGradNorm is null, but amsgrad needs it");
    TR_TRY(check_states(p, VIEWS(x->var, x->m, x->v, x->grad, x->amsgrad ? x->largest_v : NULL)));
    return check_factors(p, VIEWS(f->beta1_power, f->beta2_power, f->lr, f->beta1, f->beta2, f->eps,
                                  f->weight_decay));
}

// The powers are this step's. The bias corrections go into the rate and eps, which leaves one pass
// for each state.
static tr_status take_adam_step(sheet *s, const tr_adam_state *x, const tr_adam_factors *f,
                                bool nesterov)
{
    const tr_view *one = number(s, 1);
    const tr_view *keep1 = for_state(s, x->m, f->beta1);
    const tr_view *gain1 = for_state(
        s, x->m, x->maximizes ? FACTOR(s, sub, f->beta1, one) : FACTOR(s, sub, one, f->beta1));
    const tr_view *m = update(s, x->m, TR_FN_weighted_sum, TR_INPUTS(x->m, x->grad, keep1, gain1));
    if (nesterov)
        m = store(s, new_like(s, m), TR_FN_weighted_sum, TR_INPUTS(m, x->grad, keep1, gain1));
    const tr_view *keep2 = for_state(s, x->v, f->beta2);
    const tr_view *gain2 = for_state(s, x->v, FACTOR(s, sub, one, f->beta2));
    const tr_view *v = update(s, x->v, TR_FN_add_square, TR_INPUTS(x->v, x->grad, keep2, gain2));
    if (x->amsgrad)
        v = update(s, x->largest_v, TR_FN_maximum, TR_INPUTS(x->largest_v, v));

    const tr_view *root = FACTOR(s, sqrt, FACTOR(s, sub, one, f->beta2_power));
    const tr_view *rate = FACTOR(s, mul, f->lr, root);
    rate = for_state(s, v, FACTOR(s, div, rate, FACTOR(s, sub, f->beta1_power, one)));
    const tr_view *eps = for_state(s, v, f->weight_decay ? FACTOR(s, mul, f->eps, root) : f->eps);
    const tr_view *decay = one;
    if (f->weight_decay)
        decay = for_state(s, v, FACTOR(s, sub, one, FACTOR(s, mul, f->lr, f->weight_decay)));
    store(s, x->var, TR_FN_adam_step, TR_INPUTS(x->var, m, v, decay, rate, eps));
    return s->status;
}

tr_status tr_plan_adam(tr_plan *p, const tr_adam_state *state, const tr_adam_factors *factors,
                       bool nesterov)
{
    TR_TRY(check_adam(p, state, factors));
    return take_adam_step(&(sheet){p, TR_OK}, state, factors, nesterov);
}

tr_status tr_plan_adamw(tr_plan *p, const tr_adam_state *state, const tr_adam_factors *factors)
{
    TR_TRY(check_adam(p, state, factors));
    sheet *s = &(sheet){p, TR_OK};
    tr_adam_factors next = *factors;
    next.beta1_power = FACTOR(s, mul, factors->beta1_power, factors->beta1);
    next.beta2_power = FACTOR(s, mul, factors->beta2_power, factors->beta2);
    return take_adam_step(s, state, &next, false);
}

tr_status tr_plan_counted_adamw(tr_plan *p, const tr_adam_state *state, const tr_view *steps,
                                tr_adam_settings settings)
{
    TR_TRY(check_adam(p, state, TR_ADAM_FACTORS(.beta1_power = steps)));
    sheet *s = &(sheet){p, TR_OK};
    tr_adam_factors factors;
    factors.lr = number(s, settings.lr);
    factors.beta1 = number(s, settings.beta1);
    factors.beta2 = number(s, settings.beta2);
    factors.eps = number(s, settings.eps);
    factors.weight_decay = number(s, settings.weight_decay);
    const tr_view *step = FACTOR(s, add, steps, number(s, 1));
    factors.beta1_power = FACTOR(s, pow, factors.beta1, step);
    factors.beta2_power = FACTOR(s, pow, factors.beta2, step);
    return take_adam_step(s, state, &factors, false);
}

// The gradient that SGD follows: unscaled, turned round to maximise, and with the weight decay.
static const tr_view *sgd_gradient(sheet *s, const tr_view *param, const tr_view *grad,
                                   const tr_view *grad_scale, const tr_sgd_settings *settings)
{
    if (grad_scale)
        grad = update(s, grad, TR_FN_div, TR_INPUTS(grad, for_state(s, grad, grad_scale)));
    if (settings->weight_decay == 0)
        return settings->maximizes ? store(s, new_like(s, grad), TR_FN_neg, TR_INPUTS(grad)) : grad;
    return store(s, new_like(s, grad), TR_FN_weighted_sum,
                 TR_INPUTS(grad, param, number(s, settings->maximizes ? -1 : 1),
                           number(s, settings->weight_decay)));
}

tr_status tr_plan_sgd(tr_plan *p, const tr_view *param, const tr_view *grad, const tr_view *buffer,
                      const tr_view *grad_scale, tr_sgd_settings settings)
{
    TR_TRY(check_states(p, VIEWS(param, grad, buffer)));
    TR_TRY(check_factors(p, VIEWS(grad_scale)));
    sheet *s = &(sheet){p, TR_OK};
    const tr_view *direction = sgd_gradient(s, param, grad, grad_scale, &settings);
    if (buffer) {
        const tr_view *momentum = number(s, settings.momentum);
        const tr_view *speed =
            settings.is_first_step
                ? update(s, buffer, TR_FN_copy, TR_INPUTS(direction))
                : update(s, buffer, TR_FN_weighted_sum,
                         TR_INPUTS(buffer, direction, momentum, number(s, 1 - settings.dampening)));
        direction = settings.nesterov ? store(s, new_like(s, speed), TR_FN_add_scaled,
                                              TR_INPUTS(direction, speed, momentum))
                                      : speed;
    }
    store(s, param, TR_FN_add_scaled, TR_INPUTS(param, direction, number(s, -settings.lr)));
    return s->status;
}

static void find_largest(sheet *s, tr_view largest, const tr_view *of)
{
    for (largest.rank = 0; largest.rank < of->rank;)
        largest = tr_insert_axis(&largest, 0, 1);
    if (s->status == TR_OK)
        s->status = tr_reduce(s->p, &largest, of,
                              (tr_reduce_params){TR_REDUCE_NORM, (1U << of->rank) - 1,
                                                 tr_compute_dtype(of->dtype), .order = INFINITY});
}

// The largest magnitude is finite only if all are.
tr_status tr_plan_unscale(tr_plan *p, tr_outputs grads, const tr_view *found_inf,
                          const tr_view *inverse_scale)
{
    TR_TRY(check_factors(p, VIEWS(found_inf, inverse_scale)));
    sheet *s = &(sheet){p, TR_OK};
    const tr_view *each = new_value(s, &(tr_view){.rank = 1, .shape = {grads.count}}, TR_F64);
    TR_TRY(s->status);
    for (int i = 0; i < grads.count; i++) {
        find_largest(s, tr_slice(each, 0, i, 1, 1), grads.view[i]);
        store(s, grads.view[i], TR_FN_mul, TR_INPUTS(grads.view[i], inverse_scale));
    }
    const tr_view *largest = grads.count == 1 ? each : new_value(s, &single, TR_F64);
    if (largest != each)
        find_largest(s, *largest, each);
    store(s, found_inf, TR_FN_masked_fill,
          TR_INPUTS(number(s, 1), FACTOR(s, is_finite, largest), found_inf));
    return s->status;
}

#define WHERE(s, condition, if_true, if_false) FACTOR(s, masked_fill, if_false, condition, if_true)

tr_status tr_plan_scale_update(tr_plan *p, const tr_view *scale, const tr_view *tracker,
                               const tr_view *found_inf, tr_scale_settings settings,
                               tr_view *new_scale, tr_view *new_tracker)
{
    TR_TRY(check_factors(p, VIEWS(scale, tracker, found_inf)));
    TR_TRY(tr_output(p, new_scale, scale, TR_OUT_EXACT));
    TR_TRY(tr_output(p, new_tracker, tracker, TR_OUT_EXACT));
    sheet *s = &(sheet){p, TR_OK};
    const tr_view *zero = number(s, 0);
    const tr_view *successes = FACTOR(s, add, tracker, number(s, 1));
    const tr_view *is_due = FACTOR(s, eq, successes, number(s, (double)settings.interval));
    const tr_view *grown = store(s, new_value(s, &single, scale->dtype), TR_FN_copy,
                                 TR_INPUTS(FACTOR(s, mul, scale, number(s, settings.growth))));
    grown = WHERE(s, FACTOR(s, is_finite, grown), grown, scale);
    const tr_view *shrunk = FACTOR(s, mul, scale, number(s, settings.backoff));
    const tr_view *next = WHERE(s, found_inf, shrunk, WHERE(s, is_due, grown, scale));
    const tr_view *count = WHERE(s, found_inf, zero, WHERE(s, is_due, zero, successes));
    store(s, new_scale, TR_FN_copy, TR_INPUTS(next));
    store(s, new_tracker, TR_FN_copy, TR_INPUTS(count));
    return s->status;
}
