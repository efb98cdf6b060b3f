#include "plan/steps/reduce.h"
#include "backend/reference/order.h"
#include "backend/reference/walk.h"

#include <math.h>

static tr_number element_at(const tr_job *job, const tr_index *index)
{
    const tr_reduce_params *reduce = job->step->params;
    return tr_cast(reduce->dtype, tr_load(job, TR_REDUCED_IN, index));
}

static bool next_in_line(const tr_job *job, tr_index *index)
{
    const tr_reduce_params *reduce = job->step->params;
    return tr_next_index(&job->step->operand[TR_REDUCED_IN], ~reduce->axes, index);
}

static tr_number add_up(const tr_job *job, tr_index index)
{
    const tr_reduce_params *reduce = job->step->params;
    uint64_t bits = 0;
    long double sum = 0;
    do {
        tr_number x = element_at(job, &index);
        bits += (uint64_t)x.bits;
        sum += reduce->reduction == TR_REDUCE_NANSUM && isnan(x.re) ? 0 : x.re;
    } while (next_in_line(job, &index));
    if (reduce->reduction == TR_REDUCE_MEAN)
        sum /= (long double)tr_line_length(&job->step->operand[TR_REDUCED_IN], reduce->axes);
    return tr_dtype_in(reduce->dtype, TR_FLOATS) ? tr_real((double)sum) : tr_unsigned(bits);
}

static double norm(const tr_job *job, tr_index index, double order)
{
    long double total = order == -INFINITY ? INFINITY : 0;
    do {
        double x = fabs(element_at(job, &index).re);
        if (!isinf(order))
            total += order == 0 ? x != 0 : pow(x, order);
        else if (isnan(x) || (order > 0 ? x > total : x < total))
            total = x;
    } while (next_in_line(job, &index));
    return order == 0 || isinf(order) ? (double)total : pow((double)total, 1 / order);
}

static tr_number multiply(const tr_job *job, tr_index index)
{
    const tr_reduce_params *reduce = job->step->params;
    uint64_t bits = 1;
    long double product = 1;
    do {
        tr_number x = element_at(job, &index);
        bits *= (uint64_t)x.bits;
        product *= x.re;
    } while (next_in_line(job, &index));
    return tr_dtype_in(reduce->dtype, TR_FLOATS) ? tr_real((double)product) : tr_unsigned(bits);
}

typedef struct {
    tr_number out, second;
} results;

// The place, and the value.
static results find_extreme(const tr_job *job, tr_index index, bool is_smallest)
{
    results found = {tr_integer(0), element_at(job, &index)};
    for (int64_t place = 1; next_in_line(job, &index); place++) {
        tr_number x = element_at(job, &index);
        if (tr_is_more_extreme(x, found.second, is_smallest))
            found = (results){tr_integer(place), x};
    }
    return found;
}

static double log_sum_exp(const tr_job *job, tr_index index)
{
    double largest = find_extreme(job, index, false).second.re;
    long double sum = 0;
    do
        sum += exp(element_at(job, &index).re - largest);
    while (next_in_line(job, &index));
    return isfinite(largest) ? largest + log((double)sum) : largest;
}

static results take_moments(const tr_job *job, tr_index index)
{
    const tr_reduce_params *reduce = job->step->params;
    long double count = 0;
    long double mean = 0;
    long double squares = 0;
    do {
        double x = element_at(job, &index).re;
        long double deviation = (isinf(x) ? NAN : x) - mean;
        mean += deviation / ++count;
        squares += deviation * (x - mean);
    } while (next_in_line(job, &index));
    double variance = (double)(squares / fmax((double)count - reduce->correction, 0));
    return (results){tr_real(reduce->reduction == TR_REDUCE_DEVIATION ? sqrt(variance) : variance),
                     tr_real((double)mean)};
}

static results add_products(const tr_job *job, tr_index index)
{
    long double products = 0;
    long double sum = 0;
    do {
        double x = element_at(job, &index).re;
        double centered =
            tr_load(job, TR_REDUCED_OTHER, &index).re - tr_load(job, TR_REDUCED_CENTER, &index).re;
        products += x * (centered * tr_load(job, TR_REDUCED_SCALE, &index).re);
        sum += x;
    } while (next_in_line(job, &index));
    return (results){tr_real((double)products), tr_real((double)sum)};
}

static results reduce_line(const tr_job *job, tr_index index)
{
    const tr_reduce_params *reduce = job->step->params;
    bool is_smallest = tr_finds_smallest(reduce->reduction);
    switch (reduce->reduction) {
    case TR_REDUCE_NORM:
        return (results){.out = tr_real(norm(job, index, reduce->order))};
    case TR_REDUCE_PRODUCT:
        return (results){.out = multiply(job, index)};
    case TR_REDUCE_LOG_SUM_EXP:
        return (results){.out = tr_real(log_sum_exp(job, index))};
    case TR_REDUCE_MAX:
    case TR_REDUCE_MIN:
        return (results){.out = find_extreme(job, index, is_smallest).second};
    case TR_REDUCE_RANGE:
        return (results){find_extreme(job, index, true).second,
                         find_extreme(job, index, false).second};
    case TR_REDUCE_ARGMAX:
    case TR_REDUCE_ARGMIN:
        return find_extreme(job, index, is_smallest);
    case TR_REDUCE_VARIANCE:
    case TR_REDUCE_DEVIATION:
        return take_moments(job, index);
    case TR_REDUCE_DOT:
        return add_products(job, index);
    default:
        return (results){.out = add_up(job, index)};
    }
}

tr_status tr_reference_reduce(const tr_job *job)
{
    const tr_reduce_params *reduce = job->step->params;
    const tr_view *operand = job->step->operand;
    tr_index index = {{0}};
    do {
        results line = reduce_line(job, index);
        if (operand[TR_REDUCED_OUT].slot != TR_NO_SLOT)
            tr_store(job, TR_REDUCED_OUT, &index, line.out);
        if (operand[TR_REDUCED_SECOND].slot != TR_NO_SLOT)
            tr_store(job, TR_REDUCED_SECOND, &index, line.second);
    } while (tr_next_index(&operand[TR_REDUCED_IN], reduce->axes, &index));
    return TR_OK;
}
