#include "ops/maths.h"

#include <inttypes.h>
#include <math.h>

// A function of self, or of self twice, that gives this power; TR_FN_pow if there is none.
static tr_fn power_function(double exponent, tr_dtype dtype)
{
    static const struct {
        double exponent;
        tr_fn fn;
    } known[] = {{1, TR_FN_copy},           {2, TR_FN_mul},      {3, TR_FN_cube},
                 {0.5, TR_FN_sqrt},         {-0.5, TR_FN_rsqrt}, {-1, TR_FN_reciprocal},
                 {-2, TR_FN_inverse_square}};
    for (size_t k = 0; k < TR_COUNT_OF(known); k++)
        if (known[k].exponent == exponent && tr_dtype_in(dtype, tr_fns[known[k].fn].domain))
            return known[k].fn;
    return TR_FN_pow;
}

tr_status tr_plan_power(tr_plan *p, const tr_view *self, const tr_view *exponent, tr_view *out)
{
    tr_view result;
    TR_TRY(tr_broadcast(p, TR_INPUTS(self, exponent)->view, 2, &result));
    tr_number power = tr_value_of(p, exponent);
    if (power.re == 0 && tr_dtype_in(result.dtype, TR_FLOATS)) {
        TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
        return tr_fill(p, out, tr_integer(1));
    }
    tr_fn fn = power_function(power.re, result.dtype);
    // A copy would skip the conversion to the promoted type.
    if (fn == TR_FN_pow || (fn == TR_FN_copy && self->dtype != result.dtype))
        return tr_plan_map(p, TR_FN_pow, out, TR_INPUTS(self, exponent));
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    return tr_map(p, fn, result.dtype, out, TR_INPUTS(self, self));
}

tr_status tr_plan_round(tr_plan *p, const tr_view *self, int64_t decimals, tr_view *out)
{
    tr_fn fn = tr_fn_of_floats(TR_FN_round, self);
    if (fn == TR_FN_copy && decimals < 0)
        return tr_refuse(p, "decimals is %" PRId64 "; for integers it must be 0 or more", decimals);
    if (fn == TR_FN_copy || decimals == 0)
        return tr_plan_map(p, fn, out, TR_INPUTS(self));
    return tr_plan_map_with(p, decimals > 0 ? TR_FN_round_to_parts : TR_FN_round_to_units, out,
                            TR_INPUTS(self), TR_CONSTANTS(pow(10, fabs((double)decimals))));
}

tr_status tr_plan_measure(tr_plan *p, tr_fn of_real, tr_fn of_parts, const tr_view *self,
                          tr_view *out)
{
    if (!tr_dtype_in(self->dtype, TR_COMPLEX))
        return tr_plan_map(p, of_real, out, TR_INPUTS(self));
    const tr_view part[] = {tr_complex_part(self, 0), tr_complex_part(self, 1)};
    return tr_plan_map(p, of_parts, out, TR_INPUTS(&part[1], &part[0]));
}

// Declares a complex output made of two real inputs. Gives its parts and the inputs' promoted
// dtype.
static tr_status declare_parts(tr_plan *p, const tr_inputs *in, tr_view *out, tr_view part[2],
                               tr_dtype *dtype)
{
    tr_view result;
    TR_TRY(tr_broadcast(p, in->view, 2, &result));
    *dtype = result.dtype;
    result.dtype = tr_promote(result.dtype, TR_C64);
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    for (int k = 0; k < 2; k++)
        part[k] = tr_complex_part(out, k);
    return TR_OK;
}

tr_status tr_plan_sign(tr_plan *p, const tr_view *self, tr_view *out)
{
    if (!tr_dtype_in(self->dtype, TR_COMPLEX))
        return tr_plan_map(p, TR_FN_sign, out, TR_INPUTS(self));
    const tr_view from[] = {tr_complex_part(self, 0), tr_complex_part(self, 1)};
    tr_view part[2];
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(declare_parts(p, TR_INPUTS(&from[0], &from[1]), out, part, &dtype));
    for (int k = 0; k < 2; k++)
        TR_TRY(tr_map(p, TR_FN_direction, dtype, &part[k], TR_INPUTS(&from[k], &from[1 - k])));
    return TR_OK;
}

tr_status tr_plan_complex(tr_plan *p, const tr_view *real, const tr_view *imaginary, tr_view *out)
{
    tr_view part[2];
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(declare_parts(p, TR_INPUTS(real, imaginary), out, part, &dtype));
    // A cast to the whole writes densely, which is quicker than filling in the real parts.
    TR_TRY(tr_assign(p, out, real));
    return tr_assign(p, &part[1], imaginary);
}

tr_status tr_plan_polar(tr_plan *p, const tr_view *size, const tr_view *angle, tr_view *out)
{
    const tr_inputs *in = TR_INPUTS(size, angle);
    tr_view part[2];
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(declare_parts(p, in, out, part, &dtype));
    TR_TRY(tr_map(p, TR_FN_mul_cos, dtype, &part[0], in));
    return tr_map(p, TR_FN_mul_sin, dtype, &part[1], in);
}
