// "Any" and "all", on bytes. A line's total is non-zero once it has met a witness: a true element
// for "any", a false one for "all".
#include "backend/cpu/kernels/reduce.h"

static bool wants_all(const tr_cursor *cursor)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    return reduce->reduction == TR_REDUCE_MIN;
}

static bool has_witness(const uint8_t *x, int64_t count, bool is_all)
{
    if (is_all)
        return memchr(x, 0, (size_t)count) != NULL;
    uint8_t any = 0;
    for (int64_t i = 0; i < count; i++)
        any |= x[i];
    return any;
}

static void mark_witnesses(uint8_t *restrict found, const uint8_t *restrict x, int64_t count,
                           bool is_all)
{
    for (int64_t i = 0; i < count; i++)
        found[i] |= (uint8_t)(is_all ? !x[i] : x[i]);
}

static void reduce_truths(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch)
{
    char *buffer = scratch + TR_WORKING_ARRAYS * tr_line_values_bytes(cursor->lines);
    bool is_all = wants_all(cursor);
    uint8_t *found = memset(totals.values, 0, (size_t)cursor->count);
    for (int64_t i = 0; i < pieces && memchr(found, 0, (size_t)cursor->count);
         i++, tr_next_piece(cursor)) {
        tr_rows x = tr_fetch_piece(cursor, TR_REDUCED_IN, TR_BOOL, false, buffer);
        for (int64_t row = 0; row < cursor->rows; row++) {
            const uint8_t *bytes = (const uint8_t *)x.data + row * x.stride;
            if (cursor->lines->is_across)
                mark_witnesses(found, bytes, cursor->cols, is_all);
            else
                found[row] = found[row] || has_witness(bytes, cursor->cols, is_all);
        }
    }
}

static void merge_truths(const tr_cursor *cursor, tr_totals totals, tr_totals later)
{
    mark_witnesses(totals.values, later.values, cursor->count, false);
}

static void finish_truths(const tr_cursor *cursor, tr_totals totals)
{
    bool is_all = wants_all(cursor);
    uint8_t *found = totals.values;
    for (int64_t i = 0, count = cursor->count; i < count; i++)
        found[i] = (found[i] != 0) != is_all;
    tr_deliver_values(cursor, TR_REDUCED_OUT, TR_BOOL, found);
}

const tr_reduce_loops TR_KERNEL(reduce_truth) = {reduce_truths, merge_truths, finish_truths};
