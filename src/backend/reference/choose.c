#include "plan/steps/choose.h"
#include "backend/fault.h"
#include "backend/reference/walk.h"

#include <math.h>

static double weight_of(const tr_job *job, int64_t row, int64_t category)
{
    return tr_load(job, TR_CHOOSE_WEIGHTS, &(tr_index){{row, category}}).re;
}

static int64_t first_above(const tr_job *job, int64_t row, double target)
{
    int64_t chosen = 0;
    double sum = 0;
    // A subnormal total can round the target up to itself; the last weight that counts takes it.
    for (int64_t i = 0; i < job->step->operand[TR_CHOOSE_WEIGHTS].shape[1] && sum <= target; i++) {
        double next = sum + weight_of(job, row, i);
        chosen = next > sum ? i : chosen;
        sum = next;
    }
    return chosen;
}

tr_status tr_reference_choose(const tr_job *job)
{
    const tr_view *out = &job->step->operand[TR_CHOOSE_OUT];
    for (int64_t row = 0; row < out->shape[0]; row++) {
        double least = 0;
        double total = 0;
        for (int64_t i = 0; i < job->step->operand[TR_CHOOSE_WEIGHTS].shape[1]; i++) {
            least = fmin(least, weight_of(job, row, i));
            total += weight_of(job, row, i);
        }
        bool is_usable = tr_are_usable_weights(least, total);
        if (!is_usable)
            tr_raise(job->fault, TR_FAULT_BAD_WEIGHTS, 0, 0);
        for (int64_t draw = 0; draw < out->shape[1]; draw++) {
            tr_index index = {{row, draw}};
            double target = tr_load(job, TR_CHOOSE_FRACTIONS, &index).re * total;
            tr_store(job, TR_CHOOSE_OUT, &index,
                     tr_integer(is_usable ? first_above(job, row, target) : 0));
        }
    }
    return TR_OK;
}
