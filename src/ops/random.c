#include "ops/random.h"

#include "ops/elementwise.h"
#include "ops/foreach.h"
#include "plan/steps/choose.h"
#include "plan/steps/sort.h"

#include <inttypes.h>
#include <math.h>

static const tr_random_params unit_fractions = {TR_UNIFORM, .scale = 1, .top = 1};

static tr_status check_generator(tr_plan *p, const tr_generator *generator)
{
    if (!generator->seed_tensor)
        return TR_OK;
    TR_TRY(tr_check_single(p, generator->seed_tensor));
    return tr_check_single(p, generator->offset_tensor);
}

tr_status tr_check_probability(tr_plan *p, const char *name, double value)
{
    if (value >= 0 && value <= 1)
        return TR_OK;
    return tr_refuse(p, "%s is %g; a probability must be from 0 to 1", name, value);
}

static tr_status draw(tr_plan *p, const tr_view *out, const tr_generator *generator,
                      tr_random_params random)
{
    TR_TRY(check_generator(p, generator));
    return tr_draw_random(p, out, generator, random);
}

// Draws into a new intermediate with the shape of `shape`.
static tr_status draw_new(tr_plan *p, const tr_view *shape, tr_dtype dtype,
                          const tr_generator *generator, tr_random_params random, tr_view *draws)
{
    *draws = *shape;
    draws->dtype = dtype;
    TR_TRY(tr_temporary(p, draws));
    return draw(p, draws, generator, random);
}

tr_status tr_toss_coins(tr_plan *p, const tr_view *out, const tr_generator *generator,
                        tr_distribution coins, double probability)
{
    uint64_t count = (uint64_t)ceil(ldexp(probability, TR_COIN_BITS_USED));
    return draw(p, out, generator, (tr_random_params){coins, .count = count});
}

// A view of floats: itself, or a complex tensor's parts along a further axis.
static tr_status parts_of(tr_plan *p, const tr_view *view, tr_view *parts)
{
    *parts = tr_complex_part(view, 0);
    if (parts->dtype == view->dtype)
        return TR_OK;
    for (int axis = parts->rank - 1; axis >= 0; axis--)
        if (parts->shape[axis] == 1)
            *parts = tr_drop_axis(parts, axis);
    if (tr_count(view) == 0)
        return TR_OK;
    if (parts->rank == TR_MAX_RANK)
        return tr_refuse(p, "%s is complex, so at most %d of its axes may be longer than 1",
                         tr_name(p, view), TR_MAX_RANK - 1);
    *parts = tr_insert_axis(parts, parts->rank, 2);
    parts->stride[parts->rank - 1] = 1;
    return TR_OK;
}

static bool is_finite_in(tr_dtype dtype, double value)
{
    return isfinite(tr_cast(dtype, tr_real(value)).re);
}

// The float before a value, in the order of that dtype's numbers.
static double previous_float(tr_dtype dtype, double value)
{
    uint64_t bits = 0;
    value = tr_cast(dtype, tr_real(value)).re;
    tr_write(dtype, &bits, tr_real(value == 0 ? -0.0 : value));
    bits = value > 0 ? bits - 1 : bits + 1;
    return tr_read(dtype, &bits).re;
}

tr_status tr_plan_uniform(tr_plan *p, const tr_view *self, double from, double to,
                          const tr_generator *generator)
{
    tr_view out;
    TR_TRY(parts_of(p, self, &out));
    if (!(from <= to) || !is_finite_in(out.dtype, from) || !is_finite_in(out.dtype, to) ||
        !is_finite_in(out.dtype, to - from))
        return tr_refuse(
            p, "the range is [%g, %g); it must not fall, and %s must hold its ends and width", from,
            to, tr_dtype_name(out.dtype));
    // Rounding must not carry a draw up to the open end.
    double top = fmax(previous_float(out.dtype, to), tr_cast(out.dtype, tr_real(from)).re);
    return draw(p, &out, generator,
                (tr_random_params){TR_UNIFORM, .shift = from, .scale = to - from, .top = top});
}

tr_status tr_plan_normal(tr_plan *p, const tr_view *self, double mean, double std,
                         const tr_generator *generator)
{
    TR_TRY(tr_check_not_negative(p, "std", std));
    tr_view out;
    TR_TRY(parts_of(p, self, &out));
    // The two parts of a complex number share its variance.
    double scale = out.dtype == self->dtype ? std : std * M_SQRT1_2;
    return draw(p, &out, generator,
                (tr_random_params){TR_NORMAL_DRAW, .shift = mean, .scale = scale});
}

tr_status tr_plan_new_normal(tr_plan *p, double mean, double std, const tr_generator *generator,
                             tr_view *out)
{
    if (out->rank == TR_INFERRED)
        return tr_refuse(p, "nothing else gives out its shape, so it must be stated");
    return tr_plan_normal(p, out, mean, std, generator);
}

tr_status tr_plan_normal_of(tr_plan *p, const tr_view *mean, const tr_view *std,
                            const tr_generator *generator, tr_view *out)
{
    tr_view result;
    TR_TRY(tr_broadcast(p, (const tr_view *[]){mean, std}, 2, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    tr_view unit;
    TR_TRY(draw_new(p, out, tr_compute_dtype(result.dtype), generator,
                    (tr_random_params){TR_NORMAL_DRAW, .scale = 1}, &unit));
    return tr_map(p, TR_FN_mul_add, result.dtype, out, TR_INPUTS(&unit, std, mean));
}

tr_status tr_plan_normal_with_std(tr_plan *p, const tr_view *mean, double std,
                                  const tr_generator *generator, tr_view *out)
{
    TR_TRY(tr_check_not_negative(p, "std", std));
    tr_view number;
    TR_TRY(tr_make_number(p, tr_real(std), &number));
    return tr_plan_normal_of(p, mean, &number, generator, out);
}

tr_status tr_plan_normal_with_mean(tr_plan *p, double mean, const tr_view *std,
                                   const tr_generator *generator, tr_view *out)
{
    tr_view number;
    TR_TRY(tr_make_number(p, tr_real(mean), &number));
    return tr_plan_normal_of(p, &number, std, generator, out);
}

tr_status tr_plan_exponential(tr_plan *p, const tr_view *self, int64_t count, double rate,
                              const tr_generator *generator)
{
    if (count != tr_count(self))
        return tr_refuse(p, "count is %" PRId64 "; it must be %" PRId64 ", the size of self", count,
                         tr_count(self));
    if (!(rate > 0))
        return tr_refuse(p, "rate is %g; it must be above 0", rate);
    return draw(p, self, generator, (tr_random_params){TR_EXPONENTIAL, .scale = 1 / rate});
}

// The dtype holds every whole number from 0 to this one. It is at most INT64_MAX.
static int64_t last_whole_number(tr_dtype dtype)
{
    static const int digits[TR_DTYPE_COUNT] = {
        [TR_F16] = 11, [TR_BF16] = 8, [TR_F32] = 24, [TR_F64] = 53};
    if (dtype == TR_BOOL || tr_dtype_in(dtype, TR_FLOATS))
        return (int64_t)1 << digits[dtype];
    int64_t bits = 8 * tr_dtype_size(dtype) - tr_dtype_in(dtype, TR_SIGNED);
    return INT64_MAX >> (63 - tr_min64(bits, 63));
}

static bool is_in_range_of(tr_dtype dtype, int64_t value)
{
    if (tr_dtype_in(dtype, TR_FLOATS))
        return is_finite_in(dtype, (double)value);
    int64_t last = last_whole_number(dtype);
    return value <= last && value >= (tr_dtype_in(dtype, TR_SIGNED) ? -last - 1 : 0);
}

// The largest whole number up to `limit` that the dtype holds. A long double holds any int64_t.
static long double held_up_to(tr_dtype dtype, long double limit)
{
    if (!tr_dtype_in(dtype, TR_FLOATS))
        return limit;
    double nearest = tr_cast(dtype, tr_real((double)limit)).re;
    return nearest > limit ? previous_float(dtype, nearest) : nearest;
}

tr_status tr_plan_whole_numbers(tr_plan *p, const tr_view *self, int64_t from, int64_t to,
                                const tr_generator *generator)
{
    // The ends move inward, so that rounding to a float cannot carry a draw past them.
    long double first = -held_up_to(self->dtype, -(long double)from);
    long double last = held_up_to(self->dtype, (long double)to - 1);
    if (first > last || !is_in_range_of(self->dtype, from) || !is_in_range_of(self->dtype, to - 1))
        return tr_refuse(p,
                         "the range is [%" PRId64 ", %" PRId64
                         "); it must lie within that of %s, and hold one of its values",
                         from, to, tr_dtype_name(self->dtype));
    return draw(p, self, generator,
                (tr_random_params){TR_WHOLE, .first = (uint64_t)(int64_t)first,
                                   .count = (uint64_t)(last - first) + 1});
}

tr_status tr_plan_any_whole_numbers(tr_plan *p, const tr_view *self, const tr_generator *generator)
{
    return draw(
        p, self, generator,
        (tr_random_params){TR_WHOLE, .count = (uint64_t)last_whole_number(self->dtype) + 1});
}

tr_status tr_plan_bernoulli(tr_plan *p, const tr_view *self, const tr_view *probability,
                            const tr_generator *generator)
{
    if (probability->is_number) {
        double value = tr_value_of(p, probability).re;
        TR_TRY(tr_check_probability(p, tr_name(p, probability), value));
        return tr_toss_coins(p, self, generator, TR_COIN, value);
    }
    if (!tr_expands_to(probability, self))
        return tr_refuse(p, "%s of shape %s does not broadcast to self of shape %s",
                         tr_name(p, probability), tr_shape_text(probability).text,
                         tr_shape_text(self).text);
    tr_view fractions;
    TR_TRY(draw_new(p, self, tr_compute_dtype(probability->dtype), generator, unit_fractions,
                    &fractions));
    return tr_map(p, TR_FN_gt, fractions.dtype, self, TR_INPUTS(probability, &fractions));
}

// Sorts random keys. Two of 64 bits are too seldom equal for the order of ties to matter.
tr_status tr_plan_randperm(tr_plan *p, int64_t count, const tr_generator *generator, tr_view *out)
{
    tr_view places = {.rank = 1, .shape = {count}, .dtype = TR_I64};
    TR_TRY(tr_output(p, out, &places, TR_OUT_ANY_DTYPE));
    if (count - 1 > last_whole_number(out->dtype))
        return tr_refuse(p, "n is %" PRId64 ", but out has dtype %s, which counts only to %" PRId64,
                         count, tr_dtype_name(out->dtype), last_whole_number(out->dtype));
    tr_view keys;
    TR_TRY(draw_new(p, &places, TR_I64, generator, (tr_random_params){.distribution = TR_WHOLE},
                    &keys));
    const tr_sort_params sort = {.is_uniform = true};
    if (out->dtype == TR_I64 && tr_is_dense(out))
        return tr_sort(p, out, &keys, sort);
    TR_TRY(tr_temporary(p, &places));
    TR_TRY(tr_sort(p, &places, &keys, sort));
    return tr_assign(p, out, &places);
}

static tr_status choose_with_replacement(tr_plan *p, const tr_view *weights,
                                         const tr_generator *generator, const tr_view *out)
{
    tr_view fractions;
    TR_TRY(draw_new(p, out, TR_F64, generator, unit_fractions, &fractions));
    return tr_choose_categories(p, out, weights, &fractions);
}

// A race: each category waits an exponential time at the rate of its weight, and the first win.
static tr_status choose_without_replacement(tr_plan *p, const tr_view *weights,
                                            const tr_generator *generator, const tr_view *out)
{
    // One draw, which is then overwritten, finds any bad weights.
    tr_view first = tr_slice(out, 1, 0, 1, 1);
    TR_TRY(choose_with_replacement(p, weights, generator, &first));
    tr_view speeds;
    TR_TRY(draw_new(p, weights, TR_F64, generator, (tr_random_params){TR_EXPONENTIAL, .scale = 1},
                    &speeds));
    TR_TRY(tr_map(p, TR_FN_div, TR_F64, &speeds, TR_INPUTS(weights, &speeds)));
    return tr_sort(p, out, &speeds, (tr_sort_params){.axis = 1, .is_descending = true});
}

tr_status tr_plan_multinomial(tr_plan *p, const tr_view *self, int64_t samples, bool replaces,
                              const tr_generator *generator, tr_view *out)
{
    if (self->rank != 1 && self->rank != 2)
        return tr_refuse(p, "self has rank %d; it must be a vector or a matrix", self->rank);
    int64_t categories = self->shape[self->rank - 1];
    int64_t least = replaces ? 1 : samples;
    if (categories < least || categories > TR_MOST_CATEGORIES)
        return tr_refuse(p, "self has %" PRId64 " categories; this call needs %" PRId64 " to %d",
                         categories, least, TR_MOST_CATEGORIES);
    tr_view result = *self;
    result.dtype = TR_I64;
    result.shape[self->rank - 1] = samples;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    tr_view weights = self->rank == 2 ? *self : tr_insert_axis(self, 0, 1);
    tr_view chosen = self->rank == 2 ? *out : tr_insert_axis(out, 0, 1);
    return replaces || samples == 1 ? choose_with_replacement(p, &weights, generator, &chosen)
                                    : choose_without_replacement(p, &weights, generator, &chosen);
}
