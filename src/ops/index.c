#include "ops/index.h"

#include "ops/arrange.h"
#include "ops/compaction.h"
#include "ops/fill.h"
#include "ops/layout.h"
#include "ops/scatter.h"
#include "plan/steps/locate.h"
#include "plan/steps/map.h"

#include <inttypes.h>

// Which entries of a tensor are meant.
typedef struct {
    tr_view index[TR_MAX_RANK]; // these broadcast together
    int axis[TR_MAX_RANK];      // that each one indexes, in rising order
    int count;
    bool wraps;
} picks;

// The result has the indices' broadcast shape from axis `first` on, and elsewhere the tensor's
// other axes.
typedef struct {
    tr_view shape;
    int first;
    tr_view result; // a view of the tensor that sees entry 0 of each indexed axis
} layout;

// The indexed axes as one, and an index into that.
typedef struct {
    tr_view index;
    tr_gather_params axis;
    int64_t offset; // of its entry 0 from the tensor's
} joint;

static void add_pick(picks *chosen, int axis, tr_view index)
{
    chosen->axis[chosen->count] = axis;
    chosen->index[chosen->count++] = index;
}

static tr_status lay_out(tr_plan *p, const tr_view *self, const picks *chosen, layout *l)
{
    const tr_view *indices[TR_MAX_RANK] = {NULL};
    l->result = *self;
    for (int k = chosen->count - 1; k >= 0; k--) {
        indices[k] = &chosen->index[k];
        l->result = tr_drop_axis(&l->result, chosen->axis[k]);
    }
    TR_TRY(tr_broadcast(p, indices, chosen->count, &l->shape));
    if (l->result.rank + l->shape.rank > TR_MAX_RANK)
        return tr_refuse(p, "the indexed entries would have rank %d; the limit is %d",
                         l->result.rank + l->shape.rank, TR_MAX_RANK);
    bool are_adjacent = chosen->axis[chosen->count - 1] - chosen->axis[0] < chosen->count;
    l->first = are_adjacent ? chosen->axis[0] : 0;
    for (int k = 0; k < l->shape.rank; k++)
        l->result = tr_insert_axis(&l->result, l->first + k, l->shape.shape[k]);
    int64_t count;
    if (!tr_checked_count(&l->result, &count))
        return tr_refuse(p, "the indexed entries have shape %s, and are too many to count",
                         tr_shape_text(&l->result).text);
    return TR_OK;
}

// The joint axis runs from the lowest address up: by the smallest stride if that reaches every
// entry, and else by elements.
static joint measure_joint(const tr_view *self, const picks *chosen)
{
    joint j = {0};
    int64_t reach = 0;
    for (int k = 0; k < chosen->count; k++) {
        int64_t stride = self->stride[chosen->axis[k]];
        int64_t length = (self->shape[chosen->axis[k]] - 1) * stride;
        if (stride != 0 && (j.axis.stride == 0 || tr_abs64(stride) < j.axis.stride))
            j.axis.stride = tr_abs64(stride);
        j.offset += tr_min64(length, 0);
        reach += tr_abs64(length);
    }
    j.axis.stride = tr_max64(j.axis.stride, 1);
    for (int k = 0; k < chosen->count; k++)
        if (self->stride[chosen->axis[k]] % j.axis.stride != 0)
            j.axis.stride = 1;
    j.axis.limit = tr_count(self) ? reach / j.axis.stride + 1 : 0;
    return j;
}

static tr_status join(tr_plan *p, const tr_view *self, const picks *chosen, const layout *l,
                      joint *j)
{
    *j = measure_joint(self, chosen);
    tr_locate_params locate = {.base = -j->offset / j->axis.stride};
    tr_view index[TR_MAX_RANK];
    for (int k = 0; k < chosen->count; k++) {
        int axis = chosen->axis[k];
        index[k] = tr_expand(&chosen->index[k], &l->shape);
        locate.axis[k] = (tr_gather_params){self->stride[axis] / j->axis.stride, self->shape[axis],
                                            chosen->wraps};
    }
    TR_TRY(tr_temporary_like(p, l->shape, TR_I64, &j->index));
    return tr_locate(p, &j->index, index, chosen->count, &locate);
}

// Whether self is better copied first: most of it is picked, in rows that are not dense, from
// places too far apart for the gather to turn them.
static bool is_worth_copying(const tr_view *self, const picks *chosen, const tr_view *out)
{
    enum { LONG_ROW = 16 };
    const int last = self->rank - 1;
    return chosen->count > 1 && chosen->axis[chosen->count - 1] < last &&
           self->shape[last] >= LONG_ROW && tr_abs64(self->stride[last]) >= LONG_ROW &&
           tr_count(out) >= tr_count(self) / 2;
}

static tr_status read_picked(tr_plan *p, const tr_view *self, const picks *chosen, tr_view *out)
{
    layout l;
    TR_TRY(lay_out(p, self, chosen, &l));
    TR_TRY(tr_output(p, out, &l.result, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view dense;
    if (is_worth_copying(self, chosen, out)) {
        TR_TRY(tr_dense_input(p, self, &dense));
        self = &dense;
        TR_TRY(lay_out(p, self, chosen, &l));
    }
    int axis = chosen->axis[0];
    joint j = {chosen->index[0], {self->stride[axis], self->shape[axis], chosen->wraps}, 0};
    if (chosen->count > 1)
        TR_TRY(join(p, self, chosen, &l, &j));
    l.result.offset += j.offset;
    tr_view index = tr_spread(&j.index, l.first, out);
    return tr_gather(p, out, &l.result, &index, j.axis);
}

// Any two indices may be equal, so the scatter gets them all along one axis.
static tr_status write_picked(tr_plan *p, const tr_view *self, const picks *chosen,
                              const tr_view *values, bool accumulates)
{
    layout l;
    TR_TRY(lay_out(p, self, chosen, &l));
    TR_TRY(tr_check_expands(p, values, &l.result));
    if (tr_count(&l.result) == 0)
        return TR_OK;
    joint j;
    TR_TRY(join(p, self, chosen, &l, &j));
    tr_view source;
    TR_TRY(tr_as_dtype(p, values, self->dtype, &source));
    source = tr_expand(&source, &l.result);
    TR_TRY(tr_merge_axes(p, &source, l.first, l.shape.rank, &source));
    TR_TRY(tr_flat_input(p, &j.index, &j.index));
    tr_view target;
    tr_merge_in_place(&l.result, l.first, l.shape.rank, &target);
    target.shape[l.first] = j.axis.limit;
    target.stride[l.first] = j.axis.stride;
    target.offset += j.offset;
    return tr_scatter_entries(p, &target, l.first, &j.index, &source,
                              accumulates ? TR_SCATTER_ADD : TR_SCATTER_REPLACE);
}

static bool is_index(const tr_view *view)
{
    return view->dtype == TR_I32 || view->dtype == TR_I64;
}

static bool is_whole_axis(const tr_view *member, const tr_view *self)
{
    return member->rank == 1 && member->shape[0] == 0 && member->dtype == self->dtype;
}

// If self has an index's dtype, the mark of a whole axis looks like an empty index. No client needs
// that mark last, so there it is an index if the others broadcast with it; it then picks nothing.
static bool ends_with_empty_index(const tr_view *self, tr_views indices)
{
    bool fits = is_index(self) && is_whole_axis(&indices.view[indices.count - 1], self);
    for (const tr_view *index = indices.view; index < indices.view + indices.count; index++)
        fits &= index->rank == 0 || index->shape[index->rank - 1] <= 1;
    return fits;
}

// The same doubt, settled by an output's shape.
static bool may_hold_empty_index(const tr_view *self, tr_views indices)
{
    bool has_mark = false;
    for (int k = 0; k < indices.count; k++)
        has_mark |= is_whole_axis(&indices.view[k], self);
    return has_mark && is_index(self);
}

// Sorts the list into indices, or finds its one mask, which then stands for `chosen`'s first axis.
static tr_status read_list(tr_plan *p, const tr_view *self, tr_views indices, bool is_last_empty,
                           picks *chosen, const tr_view **mask)
{
    *chosen = (picks){.wraps = true};
    *mask = NULL;
    for (int k = 0; k < indices.count; k++) {
        const tr_view *member = &indices.view[k];
        if (is_whole_axis(member, self) && !(is_last_empty && k == indices.count - 1))
            continue;
        if (member->dtype == TR_BOOL || member->dtype == TR_U8)
            *mask = member;
        else if (!is_index(member))
            return tr_refuse(p,
                             "indices[%d] has dtype %s; allowed: i32, i64, a mask of bool or u8, "
                             "or self's with shape [0] for a whole axis",
                             k, tr_dtype_name(member->dtype));
        add_pick(chosen, k, *member);
    }
    if (chosen->count == 0)
        return tr_refuse(p, "indices holds only marks of whole axes; it needs an index");
    if (*mask && chosen->count > 1)
        return tr_refuse(p, "a mask must be the only index; turn it into indices with NonzeroV2");
    return TR_OK;
}

static tr_status check_list_length(tr_plan *p, const tr_view *self, tr_views indices)
{
    if (indices.count >= 1 && indices.count <= self->rank)
        return TR_OK;
    return tr_refuse(p, "indices holds %d tensors; allowed: from 1 to self's rank, %d",
                     indices.count, self->rank);
}

static tr_status check_mask(tr_plan *p, const tr_view *self, int first, const tr_view *mask)
{
    bool fits = mask->rank > 0 && first + mask->rank <= self->rank;
    for (int axis = 0; fits && axis < mask->rank; axis++)
        fits = mask->shape[axis] == self->shape[first + axis];
    if (fits)
        return TR_OK;
    return tr_refuse(p, "a mask of shape %s does not match self of shape %s from axis %d on",
                     tr_shape_text(mask).text, tr_shape_text(self).text, first);
}

// Replaces a mask with the coordinates of its true flags, which must number `count`.
static tr_status unmask(tr_plan *p, const tr_view *mask, int64_t count, picks *chosen)
{
    int first = chosen->axis[0];
    tr_view coordinates;
    TR_TRY(tr_known_coordinates(p, mask, count, &coordinates));
    chosen->count = 0;
    for (int axis = 0; axis < mask->rank; axis++)
        add_pick(chosen, first + axis, tr_entry(&coordinates, 1, axis));
    return TR_OK;
}

tr_status tr_plan_index(tr_plan *p, const tr_view *self, tr_views indices, tr_view *out)
{
    TR_TRY(check_list_length(p, self, indices));
    bool is_inferred = out->rank == TR_INFERRED;
    if (!is_inferred && tr_count(out) == 0 && may_hold_empty_index(self, indices))
        return tr_check_same_dtype(p, self, out);
    picks chosen;
    const tr_view *mask;
    TR_TRY(read_list(p, self, indices, is_inferred && ends_with_empty_index(self, indices), &chosen,
                     &mask));
    if (mask) {
        TR_TRY(check_mask(p, self, chosen.axis[0], mask));
        if (out->rank <= chosen.axis[0])
            return tr_refuse(p, "with a mask, axis %d of out must give the number of true flags",
                             chosen.axis[0]);
        TR_TRY(unmask(p, mask, out->shape[chosen.axis[0]], &chosen));
    }
    return read_picked(p, self, &chosen, out);
}

// Every masked entry gets the same values, so their number does not matter. `entries` is self with
// the masked axes as one, of extent 1.
static tr_status write_under_mask(tr_plan *p, const tr_view *self, int first, const tr_view *mask,
                                  const tr_view *values, const tr_view *entries, bool accumulates)
{
    TR_TRY(tr_check_expands(p, values, entries));
    tr_view given;
    TR_TRY(tr_as_dtype(p, values, self->dtype, &given));
    given = tr_expand(&given, entries);
    for (int k = 1; k < mask->rank; k++)
        given = tr_insert_axis(&given, first, 1);
    tr_view flags = tr_spread(mask, first, self);
    if (!accumulates)
        return tr_fill_where(p, self, self, &flags, &given);
    tr_view sums;
    TR_TRY(tr_temporary_like(p, *self, self->dtype, &sums));
    TR_TRY(tr_map(p, TR_FN_add, self->dtype, &sums, TR_INPUTS(self, &given)));
    return tr_fill_where(p, self, self, &flags, &sums);
}

tr_status tr_plan_index_put(tr_plan *p, const tr_view *self, tr_views indices,
                            const tr_view *values, bool accumulates)
{
    TR_TRY(check_list_length(p, self, indices));
    picks chosen;
    const tr_view *mask;
    TR_TRY(read_list(p, self, indices, ends_with_empty_index(self, indices), &chosen, &mask));
    if (!mask)
        return write_picked(p, self, &chosen, values, accumulates);
    int first = chosen.axis[0];
    TR_TRY(check_mask(p, self, first, mask));
    tr_view entries = *self;
    for (int k = 1; k < mask->rank; k++)
        entries = tr_drop_axis(&entries, first);
    entries.shape[first] = 1;
    int counted = first + values->rank - entries.rank;
    if (counted < 0 || values->shape[counted] == 1)
        return write_under_mask(p, self, first, mask, values, &entries, accumulates);
    TR_TRY(unmask(p, mask, values->shape[counted], &chosen));
    return write_picked(p, self, &chosen, values, accumulates);
}

tr_status tr_plan_take_flat(tr_plan *p, const tr_view *self, const tr_view *index, tr_view *out)
{
    tr_view flat;
    TR_TRY(tr_flat_input(p, self, &flat));
    return read_picked(p, &flat, &(picks){.index = {*index}, .count = 1, .wraps = true}, out);
}

tr_status tr_plan_put_flat(tr_plan *p, const tr_view *self, const tr_view *index,
                           const tr_view *source, bool accumulates)
{
    TR_TRY(tr_check_same_dtype(p, self, source));
    if (tr_count(index) != tr_count(source))
        return tr_refuse(p,
                         "index has %" PRId64 " elements and source %" PRId64 "; they must agree",
                         tr_count(index), tr_count(source));
    picks chosen = {.count = 1, .wraps = true};
    tr_view flat;
    tr_view values;
    TR_TRY(tr_flat_input(p, self, &flat));
    TR_TRY(tr_flat_input(p, index, &chosen.index[0]));
    TR_TRY(tr_flat_input(p, source, &values));
    TR_TRY(write_picked(p, &flat, &chosen, &values, accumulates));
    return flat.slot == self->slot ? TR_OK : tr_assign(p, self, &p->slot[flat.slot]->view);
}

tr_status tr_plan_scatter_nd(tr_plan *p, const tr_view *self, const tr_view *indices,
                             const tr_view *updates)
{
    TR_TRY(tr_check_same_dtype(p, self, updates));
    TR_TRY(tr_check_rank(p, indices, 1, TR_MAX_RANK));
    int last = indices->rank - 1;
    if (indices->shape[last] < 1 || indices->shape[last] > self->rank)
        return tr_refuse(p, "indices has shape %s; its last extent must be from 1 to %d, %s's rank",
                         tr_shape_text(indices).text, self->rank, tr_name(p, self));
    picks chosen = {.wraps = true};
    for (int axis = 0; axis < indices->shape[last]; axis++)
        add_pick(&chosen, axis, tr_entry(indices, last, axis));
    return write_picked(p, self, &chosen, updates, false);
}

tr_status tr_plan_scatter_update(tr_plan *p, const tr_view *self, const tr_view *indices,
                                 const tr_view *updates, int64_t dim)
{
    int axis;
    TR_TRY(tr_check_same_dtype(p, self, updates));
    TR_TRY(tr_check_rank(p, self, 2, TR_MAX_RANK));
    TR_TRY(tr_check_rank(p, updates, self->rank, self->rank));
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    if (axis == 0)
        return tr_refuse(p, "axis is 0, which is the batch; it must be another");
    tr_view starts = tr_at_least_1d(indices);
    bool names_batches = starts.rank == 2 && starts.shape[1] == 2;
    if ((starts.rank > 1 && !names_batches) || starts.shape[0] != updates->shape[0])
        return tr_refuse(p, "indices has shape %s; it must be [%" PRId64 "] or [%" PRId64 ",2]",
                         tr_shape_text(indices).text, updates->shape[0], updates->shape[0]);
    tr_view batches;
    if (names_batches) {
        batches = tr_entry(&starts, 1, 0);
        starts = tr_entry(&starts, 1, 1);
    } else {
        TR_TRY(tr_counting_vector(p, starts.shape[0], &batches));
    }
    tr_view target = tr_move_axis(self, axis, 1);
    tr_view source = tr_move_axis(updates, axis, 1);
    tr_view steps;
    tr_view places = {.rank = 2, .shape = {source.shape[0], source.shape[1]}, .dtype = TR_I64};
    TR_TRY(tr_counting_vector(p, source.shape[1], &steps));
    TR_TRY(tr_temporary(p, &places));
    starts = tr_spread(&starts, 0, &places);
    TR_TRY(tr_map(p, TR_FN_add, TR_I64, &places, TR_INPUTS(&starts, &steps)));
    picks chosen = {.index = {tr_spread(&batches, 0, &places), places}, .axis = {0, 1}, .count = 2};
    return write_picked(p, &target, &chosen, &source, false);
}
