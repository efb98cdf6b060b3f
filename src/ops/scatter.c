#include "ops/scatter.h"

#include "ops/axes.h"
#include "plan/steps/map.h"

#include <inttypes.h>

// Writes the entries of `target` along `axis` that a vector of indices names.
static tr_status replace_entries(tr_plan *p, const tr_view *target, int axis, const tr_view *index,
                                 const tr_view *source)
{
    tr_view spread = *source;
    spread.dtype = index->dtype;
    spread.slot = index->slot;
    spread.offset = index->offset;
    for (int k = 0; k < spread.rank; k++)
        spread.stride[k] = k == axis ? index->stride[0] : 0;
    return tr_scatter(p, target, source, &spread, axis, TR_SCATTER_REPLACE);
}

tr_status tr_plan_index_copy(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                             const tr_view *source)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    TR_TRY(tr_check_same_dtype(p, self, source));
    TR_TRY(tr_check_rank(p, index, 0, 1));
    tr_view target = tr_at_least_1d(self);
    tr_view picks = tr_at_least_1d(index);
    tr_view from = tr_at_least_1d(source);
    tr_view entries = target;
    entries.shape[axis] = picks.shape[0];
    if (!tr_same_shape(&from, &entries))
        return tr_refuse(p, "source has shape %s; self and index need %s",
                         tr_shape_text(source).text, tr_shape_text(&entries).text);
    return replace_entries(p, &target, axis, &picks, &from);
}

// The indices as a constant, all counted from the front.
static tr_status constant_indices(tr_plan *p, tr_ints index, int64_t limit, tr_view *picks)
{
    *picks = (tr_view){.shape = {index.count}, .rank = 1, .dtype = TR_I64};
    TR_TRY(tr_constant(p, picks, index.value));
    int64_t *entry = p->slot[picks->slot]->data;
    for (int64_t i = 0; i < index.count; i++) {
        if (entry[i] < -limit || entry[i] >= limit)
            return tr_refuse(
                p, "index[%" PRId64 "] is %" PRId64 ", but the axis has %" PRId64 " entries", i,
                entry[i], limit);
        entry[i] += entry[i] < 0 ? limit : 0;
    }
    return TR_OK;
}

tr_status tr_plan_index_fill(tr_plan *p, const tr_view *self, int64_t dim, tr_ints index,
                             const tr_view *value)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    tr_view target = tr_at_least_1d(self);
    tr_view picks;
    TR_TRY(constant_indices(p, index, target.shape[axis], &picks));
    tr_view entries = target;
    entries.shape[axis] = index.count;
    int64_t count;
    if (!tr_checked_count(&entries, &count))
        return tr_refuse(p, "index names entries of shape %s, which are too many to count",
                         tr_shape_text(&entries).text);
    tr_view filler;
    TR_TRY(tr_scalar(p, self->dtype, tr_value_of(p, value), &filler));
    filler = tr_expand(&filler, &entries);
    return replace_entries(p, &target, axis, &picks, &filler);
}

// `index` must lie within `view` on every axis but `free_axis`.
static tr_status check_covers(tr_plan *p, const tr_view *view, const tr_view *index, int free_axis)
{
    bool covers = view->rank == index->rank;
    for (int axis = 0; covers && axis < view->rank; axis++)
        covers = axis == free_axis || index->shape[axis] <= view->shape[axis];
    if (covers)
        return TR_OK;
    return tr_refuse(p, "index of shape %s must have the rank of %s of shape %s, and fit in it%s",
                     tr_shape_text(index).text, tr_name(p, view), tr_shape_text(view).text,
                     free_axis < 0 ? "" : " off dim");
}

tr_status tr_plan_scatter(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                          const tr_view *src, tr_scatter_mode mode, tr_view *out)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    TR_TRY(tr_check_same_dtype(p, self, src));
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    TR_TRY(tr_assign(p, out, self));
    if (tr_count(index) == 0)
        return TR_OK;
    tr_view base = tr_at_least_1d(self);
    tr_view picks = tr_at_least_1d(index);
    tr_view from = tr_at_least_1d(src);
    TR_TRY(check_covers(p, &base, &picks, axis));
    TR_TRY(check_covers(p, &from, &picks, -1));
    for (int k = 0; k < from.rank; k++)
        from.shape[k] = picks.shape[k];
    tr_view target = tr_at_least_1d(out);
    return tr_scatter(p, &target, &from, &picks, axis, mode);
}
