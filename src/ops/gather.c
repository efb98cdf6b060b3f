#include "ops/gather.h"

#include "ops/arrange.h"
#include "plan/steps/locate.h"

#include <inttypes.h>
#include <string.h>

static tr_status count_batch_axes(tr_plan *p, const tr_view *self, const tr_view *index, int axis,
                                  int64_t batch_dims, int *batch)
{
    int most = axis < index->rank ? axis : index->rank;
    int64_t count = batch_dims < 0 ? batch_dims + index->rank : batch_dims;
    if (count < 0 || count > most)
        return tr_refuse(p,
                         "%" PRId64 " batch axes are asked for; axis %d and %s of rank %d allow "
                         "0 to %d",
                         batch_dims, axis, tr_name(p, index), index->rank, most);
    *batch = (int)count;
    for (int k = 0; k < *batch; k++)
        if (self->shape[k] != index->shape[k])
            return tr_refuse(p, "%s of shape %s and %s of shape %s differ in batch axis %d",
                             tr_name(p, self), tr_shape_text(self).text, tr_name(p, index),
                             tr_shape_text(index).text, k);
    return TR_OK;
}

// Gives both views the result's axes: self[:axis] + index[batch:] + self[axis + 1:].
static void spread(const tr_view *self, int axis, int batch, tr_view *source, tr_view *index)
{
    int picked = index->rank - batch;
    *source = tr_drop_axis(self, axis);
    for (int k = 0; k < picked; k++)
        *source = tr_insert_axis(source, axis + k, index->shape[batch + k]);
    for (int k = batch; k < source->rank; k++)
        if (k < axis || k >= axis + picked)
            *index = tr_insert_axis(index, k, source->shape[k]);
}

tr_status tr_plan_gather(tr_plan *p, const tr_view *self, const tr_view *index,
                         tr_gather_options options, tr_view *out)
{
    int axis;
    int batch = 0;
    TR_TRY(tr_axis_of(p, self, options.dim, &axis));
    tr_view table = tr_at_least_1d(self);
    TR_TRY(count_batch_axes(p, &table, index, axis, options.batch_dims, &batch));
    int rank = table.rank - 1 + index->rank - batch;
    if (rank > TR_MAX_RANK)
        return tr_refuse(p, "the result would have rank %d; the limit is %d", rank, TR_MAX_RANK);
    // Some callers keep an axis of length 1 for a scalar index.
    bool keeps_axis = index->rank == 0 && out->rank == table.rank;
    tr_view picks = keeps_axis ? tr_at_least_1d(index) : *index;
    tr_view source;
    spread(&table, axis, batch, &source, &picks);
    TR_TRY(tr_output(p, out, &source, TR_OUT_EXACT));
    tr_gather_params gather = {table.stride[axis], table.shape[axis], options.wraps};
    return tr_gather(p, out, &source, &picks, gather);
}

tr_status tr_plan_index_select(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                               tr_view *out)
{
    if (index->rank > 1)
        return tr_refuse(p, "index has rank %d; allowed: 0 or 1", index->rank);
    tr_view picks = tr_at_least_1d(index);
    if (self->rank == 0) {
        if (picks.shape[0] != 1)
            return tr_refuse(p, "self is a scalar, so index must hold one value, not %" PRId64,
                             picks.shape[0]);
        picks = tr_drop_axis(&picks, 0);
    }
    return tr_plan_gather(p, self, &picks, (tr_gather_options){.dim = dim}, out);
}

tr_status tr_check_covers(tr_plan *p, const tr_view *view, const tr_view *index, int free_axis)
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

tr_status tr_plan_gather_elements(tr_plan *p, const tr_view *self, int64_t dim,
                                  const tr_view *index, tr_view *out)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    tr_view result = *index;
    result.dtype = self->dtype;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view source = tr_at_least_1d(self);
    tr_view picks = tr_at_least_1d(index);
    tr_view to = tr_at_least_1d(out);
    TR_TRY(tr_check_covers(p, &source, &picks, axis));
    tr_gather_params gather = {source.stride[axis], source.shape[axis], false};
    source.stride[axis] = 0;
    memcpy(source.shape, picks.shape, sizeof source.shape);
    return tr_gather(p, &to, &source, &picks, gather);
}

tr_status tr_picked_entries(tr_plan *p, const tr_view *table, int axis, const tr_view *index,
                            tr_view *picked)
{
    tr_gather_params gather = {table->stride[axis], table->shape[axis], false};
    tr_view picks = *index;
    tr_view source;
    spread(table, axis, 0, &source, &picks);
    TR_TRY(tr_temporary_like(p, source, source.dtype, picked));
    return tr_gather(p, picked, &source, &picks, gather);
}

tr_status tr_check_indices(tr_plan *p, const tr_view *index, int64_t limit, bool wraps,
                           tr_view *checked)
{
    const tr_view given = *index;
    TR_TRY(tr_temporary_like(p, given, TR_I64, checked));
    return tr_locate(p, checked, &given, 1, &(tr_locate_params){.axis = {{1, limit, wraps}}});
}
