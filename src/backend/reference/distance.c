#include "plan/steps/distance.h"
#include "backend/reference/walk.h"

#include <math.h>

static double distance_at(const tr_job *job, const tr_index *pair)
{
    const double order = ((const tr_distance_params *)job->step->params)->order;
    const tr_view *a = &job->step->operand[TR_DISTANCE_A];
    const int last = a->rank - 1;
    tr_index from = *pair;
    tr_index to = *pair;
    to.at[last - 1] = pair->at[last];
    long double total = 0;
    for (int64_t k = 0; k < a->shape[last]; k++) {
        from.at[last] = to.at[last] = k;
        double x =
            fabs(tr_load(job, TR_DISTANCE_A, &from).re - tr_load(job, TR_DISTANCE_B, &to).re);
        if (!isinf(order))
            total += order == 0 ? x != 0 : pow(x, order);
        else if (isnan(x) || x > total)
            total = x;
    }
    return order == 0 || isinf(order) ? (double)total : pow((double)total, 1 / order);
}

tr_status tr_reference_distance(const tr_job *job)
{
    tr_view spread[TR_DISTANCE_OPERANDS];
    tr_spread_distance(job->step->operand, spread);
    tr_index pair = {{0}};
    tr_index place = {{0}};
    do {
        if (job->step->operand[TR_DISTANCE_OUT].slot != TR_NO_SLOT) {
            tr_store(job, TR_DISTANCE_OUT, &pair, tr_real(distance_at(job, &pair)));
        } else if (pair.at[0] < pair.at[1]) {
            tr_store(job, TR_DISTANCE_PAIRS, &place, tr_real(distance_at(job, &pair)));
            place.at[0]++;
        }
    } while (tr_next_index(spread, 0, &pair));
    return TR_OK;
}
