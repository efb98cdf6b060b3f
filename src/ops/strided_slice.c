#include "ops/strided_slice.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"

#include <inttypes.h>

enum { MOST_ITEMS = 32 };

static bool has_bit(int64_t mask, int k)
{
    return (uint64_t)mask >> k & 1;
}

// A bound counted from the front, and cut to the places that a walk can start or stop at.
static int64_t cut_bound(int64_t bound, int64_t extent, bool is_backward)
{
    return bound < 0 ? tr_max64(bound + extent, -is_backward)
                     : tr_min64(bound, extent - is_backward);
}

static tr_status slice_axis(tr_plan *p, const tr_slice_items *items, int k, int axis, tr_view *part)
{
    int64_t extent = part->shape[axis];
    int64_t begin = items->begin.value[k];
    int64_t step = tr_max64(items->step.value[k], -INT64_MAX);
    if (step == 0)
        return tr_refuse(p, "strides[%d] is 0", k);
    if (has_bit(items->is_index, k)) {
        if (begin < -extent || begin >= extent)
            return tr_refuse(p, "begin[%d] is %" PRId64 ", but the axis has %" PRId64 " entries", k,
                             begin, extent);
        *part = tr_entry(part, axis, begin < 0 ? begin + extent : begin);
        return TR_OK;
    }
    bool is_backward = step < 0;
    if (has_bit(items->no_begin, k))
        begin = is_backward ? INT64_MAX : INT64_MIN;
    int64_t end = !has_bit(items->no_end, k) ? items->end.value[k]
                  : is_backward              ? INT64_MIN
                                             : INT64_MAX;
    int64_t first = cut_bound(begin, extent, is_backward);
    int64_t distance = cut_bound(end, extent, is_backward) - first;
    int64_t length = tr_max64(is_backward ? -distance : distance, 0);
    *part = tr_slice(part, axis, first, tr_ceil_div(length, tr_abs64(step)), step);
    return TR_OK;
}

// How many axes of self no item names.
static tr_status count_spare_axes(tr_plan *p, const tr_view *self, const tr_slice_items *items,
                                  int *spare)
{
    int64_t count = items->begin.count;
    if (count > MOST_ITEMS || items->end.count != count || items->step.count != count)
        return tr_refuse(p, "begin, end and strides must be of one length, of at most %d",
                         MOST_ITEMS);
    uint64_t listed = ((uint64_t)1 << count) - 1;
    if (__builtin_popcountll((uint64_t)items->is_ellipsis & listed) > 1)
        return tr_refuse(p, "ellipsisMask marks several items; allowed: at most one");
    int named = __builtin_popcountll(~(uint64_t)(items->is_ellipsis | items->is_new_axis) & listed);
    *spare = self->rank - named;
    if (*spare < 0)
        return tr_refuse(p, "%d axes are sliced, but self has rank %d", named, self->rank);
    return TR_OK;
}

tr_status tr_plan_strided_slice(tr_plan *p, const tr_view *self, tr_slice_items items, tr_view *out)
{
    int spare = 0;
    TR_TRY(count_spare_axes(p, self, &items, &spare));
    tr_view part = *self;
    int new_axis[MOST_ITEMS]; // places in the result; they are added once others have been dropped
    int new_axes = 0;
    for (int k = 0, axis = 0; k < items.begin.count; k++) {
        if (has_bit(items.is_ellipsis, k)) {
            axis += spare;
        } else if (has_bit(items.is_new_axis, k)) {
            new_axis[new_axes] = axis + new_axes;
            new_axes++;
        } else {
            TR_TRY(slice_axis(p, &items, k, axis, &part));
            axis += !has_bit(items.is_index, k);
        }
    }
    if (part.rank + new_axes > TR_MAX_RANK)
        return tr_refuse(p, "the result would have rank %d; the limit is %d", part.rank + new_axes,
                         TR_MAX_RANK);
    for (int k = 0; k < new_axes; k++)
        part = tr_insert_axis(&part, new_axis[k], 1);
    TR_TRY(tr_output(p, out, &part, TR_OUT_EXACT));
    return tr_assign(p, out, &part);
}
