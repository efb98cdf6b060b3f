#include "plan/steps/sort.h"
#include "backend/reference/order.h"
#include "backend/reference/walk.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tr_number value;
    int64_t place;
    bool is_descending;
    uint64_t bytes; // the element as it was stored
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
    const tr_view *operand = job->step->operand;
    int64_t *at = &index.at[sort->axis];
    int64_t size = tr_dtype_size(operand[TR_SORT_IN].dtype);
    int64_t numbers = 0;
    for (*at = 0; *at < length; ++*at) {
        entries[*at] = (entry){tr_load(job, TR_SORT_IN, &index), *at, sort->is_descending, 0};
        memcpy(&entries[*at].bytes, tr_element(job, TR_SORT_IN, &index), (size_t)size);
        numbers += !isnan(entries[*at].value.re);
    }
    qsort(entries, (size_t)length, sizeof *entries, compare);
    const entry *wanted = entries + tr_first_rank(sort, length, numbers);
    for (*at = 0; *at < operand[TR_SORT_PLACES].shape[sort->axis]; ++*at) {
        tr_store(job, TR_SORT_PLACES, &index, tr_integer(wanted[*at].place));
        if (operand[TR_SORT_VALUES].slot != TR_NO_SLOT)
            memcpy(tr_element(job, TR_SORT_VALUES, &index), &wanted[*at].bytes, (size_t)size);
    }
}

tr_status tr_reference_sort(const tr_job *job)
{
    const tr_sort_params *sort = job->step->params;
    const tr_view *in = &job->step->operand[TR_SORT_IN];
    int64_t length = in->shape[sort->axis];
    entry *entries = calloc((size_t)length, sizeof *entries);
    if (!entries)
        return tr_fail(TR_NO_MEMORY, "sort", "no host memory for a copy of one line");
    tr_index index = {{0}};
    do
        sort_line(job, index, entries, length);
    while (tr_next_index(in, 1U << sort->axis, &index));
    free(entries);
    return TR_OK;
}
