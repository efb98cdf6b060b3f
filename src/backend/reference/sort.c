#include "plan/steps/sort.h"
#include "backend/reference/order.h"
#include "backend/reference/walk.h"

#include <stdlib.h>

typedef struct {
    tr_number value;
    int64_t place;
    bool is_descending;
} entry;

static int compare(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    int order = tr_precedes(b->value, a->value) - tr_precedes(a->value, b->value);
    if (order != 0)
        return a->is_descending ? -order : order;
    return (a->place > b->place) - (a->place < b->place);
}

static void sort_line(const tr_job *job, tr_index index, entry *entries, int64_t length)
{
    const tr_sort_params *sort = job->step->params;
    int64_t *at = &index.at[sort->axis];
    for (*at = 0; *at < length; ++*at)
        entries[*at] = (entry){tr_load(job, 1, &index), *at, sort->is_descending};
    qsort(entries, (size_t)length, sizeof *entries, compare);
    for (*at = 0; *at < length; ++*at)
        tr_store(job, 0, &index, tr_integer(entries[*at].place));
}

tr_status tr_reference_sort(const tr_job *job)
{
    const tr_sort_params *sort = job->step->params;
    const tr_view *out = &job->step->operand[0];
    int64_t length = out->shape[sort->axis];
    entry *entries = calloc((size_t)length, sizeof *entries);
    if (!entries)
        return tr_fail(TR_NO_MEMORY, "sort", "no host memory for a copy of one line");
    tr_index index = {{0}};
    do
        sort_line(job, index, entries, length);
    while (tr_next_index(out, 1U << sort->axis, &index));
    free(entries);
    return TR_OK;
}
