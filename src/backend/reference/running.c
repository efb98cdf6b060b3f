#include "plan/steps/running.h"
#include "backend/reference/order.h"
#include "backend/reference/walk.h"

static void run_line(const tr_job *job, tr_index index)
{
    const tr_running_params *running = job->step->params;
    const tr_view *out = &job->step->operand[TR_RUNNING_OUT];
    bool is_product = running->function == TR_RUNNING_PRODUCT;
    tr_number so_far = is_product ? tr_integer(1) : tr_load(job, TR_RUNNING_IN, &index);
    int64_t place = 0;
    for (int64_t *at = &index.at[running->axis]; *at < out->shape[running->axis]; ++*at) {
        tr_number x = tr_load(job, TR_RUNNING_IN, &index);
        if (is_product) {
            so_far = tr_dtype_in(out->dtype, TR_FLOATS)
                         ? tr_real(so_far.re * x.re)
                         : tr_unsigned((uint64_t)so_far.bits * (uint64_t)x.bits);
        } else {
            if (!tr_is_more_extreme(so_far, x, running->function == TR_RUNNING_MIN)) {
                so_far = x;
                place = *at;
            }
            tr_store(job, TR_RUNNING_PLACES, &index, tr_integer(place));
        }
        tr_store(job, TR_RUNNING_OUT, &index, so_far);
    }
}

tr_status tr_reference_running(const tr_job *job)
{
    const tr_running_params *running = job->step->params;
    tr_index index = {{0}};
    do
        run_line(job, index);
    while (tr_next_index(&job->step->operand[TR_RUNNING_OUT], 1U << running->axis, &index));
    return TR_OK;
}
