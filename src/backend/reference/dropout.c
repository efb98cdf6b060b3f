#include "plan/steps/dropout.h"
#include "backend/reference/walk.h"

tr_status tr_reference_dropout(const tr_job *job)
{
    const tr_dropout_params *dropout = job->step->params;
    tr_index index = {0};
    int64_t element = 0;
    do {
        int64_t byte = tr_load(job, TR_DROPOUT_MASK, &(tr_index){{element / 8}}).bits;
        double factor = byte >> element++ % 8 & 1 ? dropout->scale : 0;
        tr_store(job, TR_DROPOUT_OUT, &index,
                 tr_real(tr_load(job, TR_DROPOUT_IN, &index).re * factor));
    } while (tr_next_index(&job->step->operand[TR_DROPOUT_OUT], 0, &index));
    return TR_OK;
}
