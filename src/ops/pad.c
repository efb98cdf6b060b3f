#include "ops/pad.h"

#include "ops/axes.h"
#include "plan/steps/map.h"

#include <inttypes.h>

// Adds a pair of pads, of either sign, to an axis.
static tr_status pad_extent(tr_plan *p, const int64_t pair[2], int axis, tr_view *result)
{
    int64_t *extent = &result->shape[axis];
    if (__builtin_add_overflow(*extent, pair[1], extent) ||
        __builtin_add_overflow(*extent, pair[0], extent) || *extent < 0)
        return tr_refuse(
            p, "pads of %" PRId64 " and %" PRId64 " give axis %d an extent below 0 or past 2^63",
            pair[0], pair[1], axis);
    return TR_OK;
}

static tr_status crop(tr_plan *p, const int64_t pair[2], int axis, tr_view *kept)
{
    int64_t before = tr_min64(pair[0], 0);
    int64_t after = tr_min64(pair[1], 0);
    int64_t extent = kept->shape[axis];
    if (extent + before < 0 || extent + before + after < 0)
        return tr_refuse(p,
                         "pads of %" PRId64 " and %" PRId64 " crop more than the %" PRId64
                         " entries of axis %d",
                         pair[0], pair[1], extent, axis);
    *kept = tr_slice(kept, axis, -before, extent + before + after, 1);
    return TR_OK;
}

// Fills the two ends of an axis, and narrows `inner` to the `extent` entries between them.
static tr_status fill_ends(tr_plan *p, tr_view *inner, int axis, int64_t before, int64_t extent,
                           tr_number value)
{
    int64_t end = before + extent;
    tr_view front = tr_slice(inner, axis, 0, before, 1);
    tr_view back = tr_slice(inner, axis, end, inner->shape[axis] - end, 1);
    *inner = tr_slice(inner, axis, before, extent, 1);
    TR_TRY(tr_fill(p, &front, value));
    return tr_fill(p, &back, value);
}

tr_status tr_plan_constant_pad(tr_plan *p, const tr_view *self, tr_ints pad, const tr_view *value,
                               tr_view *out)
{
    if (pad.count % 2 || pad.count / 2 > self->rank)
        return tr_refuse(p,
                         "pad holds %" PRId64 " values; allowed: a pair for each of up to %d axes",
                         pad.count, self->rank);
    int pairs = (int)(pad.count / 2);
    tr_view kept = *self;
    tr_view result = *self;
    for (int k = 0; k < pairs; k++) {
        TR_TRY(crop(p, &pad.value[2L * k], self->rank - 1 - k, &kept));
        TR_TRY(pad_extent(p, &pad.value[2L * k], self->rank - 1 - k, &result));
    }
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    tr_view inner = *out;
    for (int k = pairs - 1; k >= 0; k--) {
        int axis = self->rank - 1 - k;
        TR_TRY(fill_ends(p, &inner, axis, tr_max64(pad.value[2L * k], 0), kept.shape[axis],
                         tr_value_of(p, value)));
    }
    return tr_assign(p, &inner, &kept);
}

// out holds the places from `origin` on, of a line on which self holds those from 0 on. Copies
// the places [low, high) that out has, each from its own entry or from its image in `mirror`.
typedef struct {
    int64_t low, high;
    bool is_mirrored;
    int64_t mirror;
} stretch;

static tr_status copy_stretch(tr_plan *p, const tr_view *out, int64_t origin, const tr_view *self,
                              stretch s)
{
    int axis = self->rank - 1;
    int64_t low = tr_max64(s.low, origin);
    int64_t high = tr_min64(s.high, origin + out->shape[axis]);
    if (low >= high)
        return TR_OK;
    tr_view to = tr_slice(out, axis, low - origin, high - low, 1);
    tr_view from = s.is_mirrored ? tr_slice(self, axis, s.mirror - (low - s.mirror), high - low, -1)
                                 : tr_slice(self, axis, low, high - low, 1);
    return tr_assign(p, &to, &from);
}

tr_status tr_plan_reflection_pad(tr_plan *p, const tr_view *self, tr_ints padding, tr_view *out)
{
    TR_TRY(tr_check_rank(p, self, 2, 3));
    if (padding.count != 2)
        return tr_refuse(p, "padding holds %" PRId64 " values; it must hold 2", padding.count);
    int axis = self->rank - 1;
    int64_t width = self->shape[axis];
    if (tr_max64(padding.value[0], padding.value[1]) >= width)
        return tr_refuse(p,
                         "padding is %" PRId64 " and %" PRId64
                         "; each must be less than the last extent of self, %" PRId64,
                         padding.value[0], padding.value[1], width);
    tr_view result = *self;
    TR_TRY(pad_extent(p, padding.value, axis, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    const stretch stretches[] = {
        {0, width, false, 0}, {INT64_MIN, 0, true, 0}, {width, INT64_MAX, true, width - 1}};
    for (size_t k = 0; k < TR_COUNT_OF(stretches); k++)
        TR_TRY(copy_stretch(p, out, -padding.value[0], self, stretches[k]));
    return TR_OK;
}
