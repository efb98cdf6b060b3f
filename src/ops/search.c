#include "ops/search.h"

#include "ops/arrange.h"
#include "plan/lines.h"
#include "plan/steps/gather.h"
#include "plan/steps/search.h"

static tr_status check_batches(tr_plan *p, const tr_view *sequence, const tr_view *values)
{
    tr_view wanted = *sequence;
    if (values->rank == sequence->rank)
        wanted.shape[wanted.rank - 1] = values->shape[wanted.rank - 1];
    if (sequence->rank == 1 || tr_same_shape(&wanted, values))
        return TR_OK;
    return tr_refuse(p, "%s has shape %s and %s has %s; only their last extents may differ",
                     tr_name(p, sequence), tr_shape_text(sequence).text, tr_name(p, values),
                     tr_shape_text(values).text);
}

// Replaces the sequence with a copy in the sorter's order.
static tr_status apply_sorter(tr_plan *p, const tr_view *sorter, tr_view *sequence)
{
    TR_TRY(tr_check_same_shape(p, sequence, sorter));
    int last = sequence->rank - 1;
    tr_gather_params gather = {.stride = sequence->stride[last], .limit = sequence->shape[last]};
    tr_view source = *sequence;
    source.stride[last] = 0;
    TR_TRY(tr_temporary(p, sequence));
    return tr_gather(p, sequence, &source, sorter, gather);
}

// Converts to the promoted dtype, and then to one that the step takes.
static tr_status make_comparable(tr_plan *p, tr_view *view, tr_dtype dtype)
{
    tr_dtype wider = tr_dtype_in(dtype, TR_FLOATS) ? TR_F32 : dtype == TR_U32 ? TR_I64 : TR_I32;
    TR_TRY(tr_as_dtype(p, view, dtype, view));
    return tr_as_dtype(p, view, tr_dtype_in(dtype, TR_SEARCH_DTYPES) ? dtype : wider, view);
}

tr_status tr_plan_search(tr_plan *p, const tr_view *sequence, const tr_view *values, bool gives_i32,
                         bool is_right, const tr_view *sorter, tr_view *out)
{
    TR_TRY(tr_check_rank(p, sequence, 1, TR_MAX_RANK));
    TR_TRY(check_batches(p, sequence, values));
    tr_view result = *values;
    result.dtype = gives_i32 ? TR_I32 : TR_I64;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    int64_t length = sequence->shape[sequence->rank - 1];
    TR_TRY(tr_check_places(p, out, length));
    tr_view sorted = *sequence;
    if (sorter)
        TR_TRY(apply_sorter(p, sorter, &sorted));
    if (tr_count(out) == 0)
        return TR_OK;

    tr_view heads = tr_line_heads(sequence, 1U << (sequence->rank - 1));
    TR_TRY(tr_broadcast(p, (const tr_view *[]){&heads, values}, 2, &result));
    tr_view wanted = tr_at_least_1d(values);
    TR_TRY(make_comparable(p, &sorted, result.dtype));
    if (sorted.dtype != result.dtype) // the step's own conversion would not round as this does
        TR_TRY(tr_as_dtype(p, &wanted, result.dtype, &wanted));
    result.shape[result.rank - 1] = length;
    int64_t count;
    if (!tr_checked_count(&result, &count))
        return tr_refuse(p,
                         "a sequence for each row of values has shape %s, with over 2^63 elements",
                         tr_shape_text(&result).text);
    sorted = tr_expand(&sorted, &result);
    tr_view to = tr_at_least_1d(out);
    return tr_search(p, &to, &wanted, &sorted, (tr_search_params){is_right});
}
