#include "plan/steps/reduce.h"
#include "backend/reference/order.h"
#include "backend/reference/walk.h"

#include <math.h>

static tr_number element_at(const tr_job *job, const tr_index *index)
{
    const tr_reduce_params *reduce = job->step->params;
    return tr_cast(reduce->dtype, tr_load(job, 1, index));
}

static bool next_in_line(const tr_job *job, tr_index *index)
{
    const tr_reduce_params *reduce = job->step->params;
    return tr_next_index(&job->step->operand[1], ~reduce->axes, index);
}

static tr_number add_up(const tr_job *job, tr_index index)
{
    const tr_reduce_params *reduce = job->step->params;
    uint64_t bits = 0;
    long double sum = 0;
    do {
        tr_number x = element_at(job, &index);
        bits += (uint64_t)x.bits;
        sum += x.re;
    } while (next_in_line(job, &index));
    if (reduce->reduction == TR_REDUCE_MEAN)
        sum /= (long double)tr_line_length(&job->step->operand[1], reduce->axes);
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

static int64_t find_largest(const tr_job *job, tr_index index)
{
    tr_number largest = element_at(job, &index);
    int64_t found = 0;
    for (int64_t place = 1; next_in_line(job, &index); place++) {
        tr_number x = element_at(job, &index);
        if (tr_precedes(largest, x)) {
            largest = x;
            found = place;
        }
    }
    return found;
}

tr_status tr_reference_reduce(const tr_job *job)
{
    const tr_reduce_params *reduce = job->step->params;
    tr_index index = {{0}};
    do {
        if (reduce->reduction == TR_REDUCE_ARGMAX)
            tr_store(job, 0, &index, tr_integer(find_largest(job, index)));
        else if (reduce->reduction == TR_REDUCE_NORM)
            tr_store(job, 0, &index, tr_real(norm(job, index, reduce->order)));
        else
            tr_store(job, 0, &index, add_up(job, index));
    } while (tr_next_index(&job->step->operand[0], 0, &index));
    return TR_OK;
}
