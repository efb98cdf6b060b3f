#include "plan/steps/scan.h"
#include "backend/reference/evaluate.h"
#include "backend/reference/walk.h"

static void scan_line(const tr_job *job, tr_index index)
{
    const tr_scan_params *scan = job->step->params;
    const tr_view *out = &job->step->operand[0];
    tr_number sum = tr_cast(out->dtype, tr_integer(0));
    for (int64_t i = 0; i < out->shape[scan->axis]; i++) {
        index.at[scan->axis] = i;
        tr_number terms[] = {sum, tr_cast(out->dtype, tr_load(job, 1, &index))};
        sum = tr_evaluate(TR_FN_add, out->dtype, terms);
        tr_store(job, 0, &index, scan->is_exclusive ? terms[0] : sum);
    }
}

tr_status tr_reference_scan(const tr_job *job)
{
    const tr_scan_params *scan = job->step->params;
    tr_index index = {{0}};
    do
        scan_line(job, index);
    while (tr_next_index(&job->step->operand[0], 1U << scan->axis, &index));
    return TR_OK;
}
