#include "plan/steps/find.h"
#include "backend/reference/walk.h"

static bool row_matches(const tr_job *job, int64_t row)
{
    for (int64_t column = 0; column < job->step->operand[TR_FIND_KEY].shape[0]; column++)
        if (tr_load(job, TR_FIND_TABLE, &(tr_index){{row, column}}).bits !=
            tr_load(job, TR_FIND_KEY, &(tr_index){{column}}).bits)
            return false;
    return true;
}

tr_status tr_reference_find(const tr_job *job)
{
    int64_t rows = job->step->operand[TR_FIND_TABLE].shape[0];
    int64_t row = 0;
    while (row < rows && !row_matches(job, row))
        row++;
    tr_number found = tr_integer(row < rows ? row : TR_NOT_FOUND);
    if (row < rows && job->step->operands > TR_FIND_LABELS)
        found = tr_load(job, TR_FIND_LABELS, &(tr_index){{row}});
    tr_store(job, TR_FIND_OUT, &(tr_index){{0}}, found);
    return TR_OK;
}
