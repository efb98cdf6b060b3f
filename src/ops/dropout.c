#include "ops/dropout.h"

#include "ops/elementwise.h"
#include "plan/steps/dropout.h"

#include <inttypes.h>

enum { MASK_ALIGNMENT_BITS = 128 };

static tr_status check_mask(tr_plan *p, const tr_view *mask, int64_t elements)
{
    int64_t bytes = tr_ceil_div(elements, 8);
    if (mask->rank == 1 && mask->shape[0] >= bytes)
        return TR_OK;
    return tr_refuse(p, "%s has shape %s; it must be a vector of %" PRId64 " bytes or more",
                     tr_name(p, mask), tr_shape_text(mask).text, bytes);
}

static tr_status draw_mask(tr_plan *p, int64_t elements, double prob, const tr_generator *generator,
                           tr_view *mask)
{
    TR_TRY(tr_check_probability(p, "prob", prob));
    int64_t bytes = tr_ceil_div(elements, MASK_ALIGNMENT_BITS) * (MASK_ALIGNMENT_BITS / 8);
    if (mask->rank == TR_INFERRED)
        TR_TRY(tr_output(p, mask, &(tr_view){.rank = 1, .shape = {bytes}, .dtype = TR_U8},
                         TR_OUT_EXACT));
    TR_TRY(check_mask(p, mask, elements));
    return tr_toss_coins(p, mask, generator, TR_COIN_BITS, 1 - prob);
}

tr_status tr_plan_dropout_mask(tr_plan *p, tr_ints shape, double prob,
                               const tr_generator *generator, tr_view *mask)
{
    int64_t elements = 1;
    for (int64_t axis = 0; axis < shape.count; axis++)
        if (shape.value[axis] < 0 || __builtin_mul_overflow(elements, shape.value[axis], &elements))
            return tr_refuse(p,
                             "shape[%" PRId64 "] is %" PRId64
                             "; extents must be 0 or more, with a product below 2^63",
                             axis, shape.value[axis]);
    return draw_mask(p, elements, prob, generator, mask);
}

tr_status tr_plan_masked_dropout(tr_plan *p, const tr_view *self, const tr_view *mask, double prob,
                                 tr_view *out)
{
    TR_TRY(tr_check_probability(p, "prob", prob));
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    TR_TRY(check_mask(p, mask, tr_count(self)));
    return tr_dropout(p, out, self, mask, prob == 1 ? 0 : 1 / (1 - prob));
}

tr_status tr_plan_dropout(tr_plan *p, const tr_view *self, double prob,
                          const tr_generator *generator, tr_view *out, tr_view *mask)
{
    TR_TRY(draw_mask(p, tr_count(self), prob, generator, mask));
    return tr_plan_masked_dropout(p, self, mask, prob, out);
}

static tr_status draw_slopes(tr_plan *p, const tr_view *self, double lower, double upper,
                             const tr_generator *generator, const tr_view *noise)
{
    tr_view zero, one;
    TR_TRY(tr_scalar(p, self->dtype, tr_integer(0), &zero));
    TR_TRY(tr_scalar(p, self->dtype, tr_integer(1), &one));
    tr_view is_leaky = *self;
    is_leaky.dtype = TR_BOOL;
    TR_TRY(tr_temporary(p, &is_leaky));
    TR_TRY(tr_map(p, TR_FN_ge, self->dtype, &is_leaky, TR_INPUTS(&zero, self)));
    TR_TRY(tr_plan_uniform(p, noise, lower, upper, generator));
    return tr_map(p, TR_FN_masked_fill, self->dtype, noise, TR_INPUTS(&one, &is_leaky, noise));
}

tr_status tr_plan_rrelu(tr_plan *p, const tr_view *self, tr_view *noise, double lower, double upper,
                        bool trains, const tr_generator *generator, tr_view *out)
{
    if (!(lower <= upper))
        return tr_refuse(p, "lower is %g; it must not be above upper, which is %g", lower, upper);
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    if (!trains) {
        tr_view slope;
        TR_TRY(tr_scalar(p, TR_F64, tr_real((lower + upper) / 2), &slope));
        return tr_map(p, TR_FN_leaky_relu, self->dtype, out, TR_INPUTS(self, &slope));
    }
    TR_TRY(tr_output(p, noise, self, TR_OUT_EXACT));
    TR_TRY(draw_slopes(p, self, lower, upper, generator, noise));
    return tr_map(p, TR_FN_mul, self->dtype, out, TR_INPUTS(self, noise));
}
