#include "ops/sort.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"

#include <inttypes.h>

// Outputs of the shape of `result`. values may be NULL.
static tr_status sort_into(tr_plan *p, const tr_view *self, tr_view result, tr_sort_params sort,
                           tr_view *values, tr_view *places)
{
    tr_view sorted;
    if (values) {
        TR_TRY(tr_output(p, values, &result, TR_OUT_EXACT));
        sorted = tr_at_least_1d(values);
    }
    result.dtype = TR_I64;
    TR_TRY(tr_output(p, places, &result, TR_OUT_ANY_DTYPE));
    tr_view from = tr_at_least_1d(self);
    tr_view to = tr_at_least_1d(places);
    return tr_sort_pair(p, &to, values ? &sorted : NULL, &from, sort);
}

tr_status tr_plan_sort(tr_plan *p, const tr_view *self, int64_t dim, bool descending,
                       tr_view *values, tr_view *places)
{
    tr_sort_params sort = {.is_descending = descending};
    TR_TRY(tr_axis_of(p, self, dim, &sort.axis));
    return sort_into(p, self, *self, sort, values, places);
}

// Finds the axis too.
static tr_status check_count(tr_plan *p, const tr_view *self, int64_t dim, int64_t k, int *axis)
{
    TR_TRY(tr_axis_of(p, self, dim, axis));
    int64_t length = self->rank ? self->shape[*axis] : 1;
    if (k > length)
        return tr_refuse(p, "k is %" PRId64 ", but self has %" PRId64 " elements along axis %d", k,
                         length, *axis);
    return TR_OK;
}

tr_status tr_plan_top(tr_plan *p, const tr_view *self, int64_t k, int64_t dim, bool largest,
                      tr_view *values, tr_view *places)
{
    tr_sort_params sort = {.is_descending = largest};
    TR_TRY(check_count(p, self, dim, k, &sort.axis));
    tr_view result = *self;
    if (self->rank)
        result.shape[sort.axis] = k;
    return sort_into(p, self, result, sort, values, places);
}

static tr_status pick_by_rank(tr_plan *p, const tr_view *self, bool keeps_dim, tr_sort_params sort,
                              tr_view *values, tr_view *places)
{
    tr_reduced picked;
    tr_reduced r;
    TR_TRY(tr_declare_pick(p, self, TR_ONE_DIM(sort.axis), keeps_dim, values, &picked));
    TR_TRY(tr_declare_place(p, self, sort.axis, keeps_dim, places, &r));
    return tr_sort_pair(p, &r.out, &picked.out, &r.in, sort);
}

tr_status tr_plan_kth_value(tr_plan *p, const tr_view *self, int64_t k, int64_t dim, bool keeps_dim,
                            tr_view *values, tr_view *places)
{
    tr_sort_params sort = {.first = k - 1};
    TR_TRY(check_count(p, self, dim, k, &sort.axis));
    return pick_by_rank(p, self, keeps_dim, sort, values, places);
}

tr_status tr_plan_median(tr_plan *p, tr_sort_start median, const tr_view *self, int64_t dim,
                         bool keeps_dim, tr_view *values, tr_view *places)
{
    tr_sort_params sort = {.start = median};
    TR_TRY(tr_axis_of(p, self, dim, &sort.axis));
    return pick_by_rank(p, self, keeps_dim, sort, values, places);
}

tr_status tr_plan_whole_median(tr_plan *p, tr_sort_start median, const tr_view *self, tr_view *out)
{
    TR_TRY(tr_output(p, out, &(tr_view){.dtype = self->dtype}, TR_OUT_EXACT));
    if (tr_count(self) == 0)
        return tr_fill(p, out, tr_real(__builtin_nan("")));
    tr_view line = *self;
    tr_view place;
    TR_TRY(tr_flat_input(p, &line, &line));
    TR_TRY(tr_temporary_like(p, *out, TR_I64, &place));
    return tr_plan_median(p, median, &line, 0, false, out, &place);
}
