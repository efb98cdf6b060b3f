#include "plan/steps/search.h"
#include "backend/reference/order.h"
#include "backend/reference/walk.h"

static int64_t bisect(const tr_job *job, tr_index index)
{
    const tr_search_params *search = job->step->params;
    const tr_view *sequence = &job->step->operand[TR_SEARCH_SEQUENCE];
    tr_number value = tr_cast(sequence->dtype, tr_load(job, TR_SEARCH_VALUES, &index));
    int64_t *middle = &index.at[sequence->rank - 1];
    int64_t low = 0;
    for (int64_t high = sequence->shape[sequence->rank - 1]; low < high;) {
        *middle = low + (high - low) / 2;
        tr_number x = tr_load(job, TR_SEARCH_SEQUENCE, &index);
        bool is_after = search->is_right ? !tr_precedes(value, x) : tr_precedes(x, value);
        if (is_after || isnan(x.re) || isnan(value.re))
            low = *middle + 1;
        else
            high = *middle;
    }
    return low;
}

tr_status tr_reference_search(const tr_job *job)
{
    tr_index index = {{0}};
    do
        tr_store(job, TR_SEARCH_OUT, &index, tr_integer(bisect(job, index)));
    while (tr_next_index(&job->step->operand[TR_SEARCH_OUT], 0, &index));
    return TR_OK;
}
