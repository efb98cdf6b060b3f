#include "ops/graph.h"

#include "ops/arithmetic.h"
#include "plan/steps/find.h"

#include <inttypes.h>

enum { MAX_KEY_LENGTH = 24000 };

tr_status tr_plan_one_dtype(tr_plan *p, tr_fn fn, const tr_view *x1, const tr_view *x2, tr_view *y)
{
    TR_TRY(tr_check_same_dtype(p, x1, x2));
    TR_TRY(tr_check_dtype_attribute(p, x1->dtype, y));
    return tr_plan_map(p, fn, y, TR_INPUTS(x1, x2));
}

static tr_status as_vector(tr_plan *p, const tr_view *view, tr_view *vector)
{
    *vector = tr_at_least_1d(view);
    if (view->rank > 1)
        return tr_refuse(p, "%s has shape %s; it must be a vector", tr_name(p, view),
                         tr_shape_text(view).text);
    return TR_OK;
}

// Gives data_seq the shape [rows, width].
static tr_status as_table(tr_plan *p, const tr_view *data_seq, int64_t width, bool transpose,
                          tr_view *table)
{
    TR_TRY(as_vector(p, data_seq, table));
    int64_t length = table->shape[0];
    if (length % width != 0)
        return tr_refuse(p,
                         "data_seq has length %" PRId64 "; it must be a multiple of x's, %" PRId64,
                         length, width);
    int64_t rows = length / width;
    if (rows > INT32_MAX)
        return tr_refuse(p, "data_seq holds %" PRId64 " rows; the limit is %d", rows, INT32_MAX);
    tr_view row = tr_slice(table, 0, 0, rows ? width : 0, transpose ? rows : 1);
    tr_view column = tr_slice(table, 0, 0, rows, transpose ? 1 : width);
    *table = tr_insert_axis(&column, 1, width);
    table->stride[1] = row.stride[0];
    return TR_OK;
}

tr_status tr_plan_map_index(tr_plan *p, const tr_view *x, const tr_view *data_seq,
                            const tr_view *level_index, bool transpose, tr_view *y)
{
    tr_view key;
    TR_TRY(as_vector(p, x, &key));
    if (key.shape[0] < 1 || key.shape[0] > MAX_KEY_LENGTH)
        return tr_refuse(p, "x has length %" PRId64 "; allowed: 1 to %d", key.shape[0],
                         MAX_KEY_LENGTH);
    tr_view table;
    TR_TRY(as_table(p, data_seq, key.shape[0], transpose, &table));
    tr_view labels;
    if (level_index) {
        TR_TRY(as_vector(p, level_index, &labels));
        if (labels.shape[0] != table.shape[0])
            return tr_refuse(p,
                             "level_index has length %" PRId64
                             "; it must have an entry for each of data_seq's %" PRId64 " rows",
                             labels.shape[0], table.shape[0]);
    }
    TR_TRY(tr_output(p, y, &(tr_view){.rank = 1, .shape = {1}, .dtype = TR_I32}, TR_OUT_EXACT));
    if (table.shape[0] == 0)
        return tr_fill(p, y, tr_integer(TR_NOT_FOUND));
    return tr_find(p, y, &key, &table, level_index ? &labels : NULL);
}
