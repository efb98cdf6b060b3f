#include "plan/steps/resample.h"
#include "backend/reference/walk.h"

#include <math.h>

static tr_number load_at(const tr_job *job, int operand, tr_index index, int64_t place)
{
    const tr_resample_params *r = job->step->params;
    index.at[r->axis] = place;
    return tr_load(job, operand, &index);
}

static double sum(const tr_job *job, const tr_index *out)
{
    const tr_resample_params *r = job->step->params;
    const tr_taps taps = tr_taps_of(r, out->at[r->axis]);
    double total = -0.0;
    for (int64_t tap = 0; tap < taps.count; tap++)
        total += tr_tap_weight(r, &taps, tap) *
                 load_at(job, TR_RESAMPLE_X, *out, tr_tap_place(r, &taps, tap)).re;
    return total;
}

static double spread(const tr_job *job, const tr_index *out)
{
    const tr_resample_params *r = job->step->params;
    const int64_t sample = out->at[r->axis];
    double total = 0;
    for (int64_t result = tr_first_result_reaching(r, sample); result < r->results; result++) {
        const tr_taps taps = tr_taps_of(r, result);
        if (taps.first > sample)
            break;
        for (int64_t tap = 0; tap < taps.count; tap++)
            if (tr_tap_place(r, &taps, tap) == sample)
                total +=
                    tr_tap_weight(r, &taps, tap) * load_at(job, TR_RESAMPLE_X, *out, result).re;
    }
    return total;
}

static double largest(const tr_job *job, const tr_index *out)
{
    const tr_resample_params *r = job->step->params;
    const bool has_index = job->step->operand[TR_RESAMPLE_X_INDEX].slot != TR_NO_SLOT;
    const tr_taps taps = tr_taps_of(r, out->at[r->axis]);
    double best = -INFINITY;
    int64_t index = 0;
    for (int64_t tap = 0; tap < taps.count; tap++) {
        const int64_t place = tr_tap_place(r, &taps, tap);
        const double value = load_at(job, TR_RESAMPLE_X, *out, place).re;
        if (tap == 0 || value > best || isnan(value)) {
            best = value;
            index = place * r->index_stride +
                    (has_index ? load_at(job, TR_RESAMPLE_X_INDEX, *out, place).bits : 0);
        }
    }
    tr_store(job, TR_RESAMPLE_OUT_INDEX, out, tr_integer(index));
    return best;
}

tr_status tr_reference_resample(const tr_job *job)
{
    static double (*const by_kind[])(const tr_job *, const tr_index *) = {
        [TR_RESAMPLE_SUM] = sum, [TR_RESAMPLE_SPREAD] = spread, [TR_RESAMPLE_MAX] = largest};
    const tr_resample_params *r = job->step->params;
    tr_index out = {{0}};
    do
        tr_store(job, TR_RESAMPLE_OUT, &out, tr_real(by_kind[r->kind](job, &out)));
    while (tr_next_index(&job->step->operand[TR_RESAMPLE_OUT], 0, &out));
    return TR_OK;
}
