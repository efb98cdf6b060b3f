#include "plan/steps/sequence.h"
#include "backend/reference/walk.h"

tr_status tr_reference_sequence(const tr_job *job)
{
    const tr_sequence_params *sequence = job->step->params;
    for (int64_t i = 0; i < job->step->operand[0].shape[0]; i++)
        tr_store(job, 0, &(tr_index){{i}},
                 sequence->compute == TR_I64 ? tr_integer(tr_integer_term(sequence, i))
                                             : tr_real(tr_real_term(sequence, (double)i)));
    return TR_OK;
}
