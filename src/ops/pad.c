#include "ops/pad.h"

#include "ops/arrange.h"
#include "ops/axes.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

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

// Parts of a padded tensor and of the plain one, of one shape, whose elements stand for each other.
typedef struct {
    tr_view padded, plain;
} box;

typedef enum { MIDDLE, BEFORE, AFTER, STRETCHES } stretch;

// Narrows a box to one stretch of an axis. Places are counted from the plain tensor's first entry.
static box narrow(box b, const tr_edge_pad *pad, int axis, int64_t origin, stretch which)
{
    int64_t width = b.plain.shape[axis];
    int64_t low = which == BEFORE ? origin : tr_max64(which == AFTER ? width : 0, origin);
    int64_t high = origin + b.padded.shape[axis];
    high = which == AFTER ? high : tr_min64(which == BEFORE ? 0 : width, high);
    int64_t length = high > low ? high - low : 0;
    int64_t edge = which == AFTER ? width - 1 : 0;
    b.padded = tr_slice(&b.padded, axis, length ? low - origin : 0, length, 1);
    if (which == MIDDLE)
        b.plain = tr_slice(&b.plain, axis, low, length, 1);
    else if (pad->mode == TR_PAD_REFLECT)
        b.plain = tr_slice(&b.plain, axis, length ? edge - (low - edge) : 0, length, -1);
    else
        b.plain = tr_slice(&b.plain, axis, edge, length, 0);
    return b;
}

static int count_boxes(const tr_edge_pad *pad)
{
    int count = 1;
    for (int k = 0; k < pad->axes; k++)
        count *= STRETCHES;
    return count;
}

// The digits of `number` choose a stretch of each axis, so box 0 is the middle of all.
static box box_at(box b, const tr_edge_pad *pad, int number)
{
    for (int k = 0; k < pad->axes; k++, number /= STRETCHES)
        b = narrow(b, pad, b.plain.rank - 1 - k, -pad->pads.value[2L * k],
                   (stretch)(number % STRETCHES));
    return b;
}

static tr_status padded_form(tr_plan *p, const tr_view *self, const tr_edge_pad *pad,
                             tr_view *result)
{
    TR_TRY(tr_check_rank(p, self, pad->axes + 1, pad->axes + 2));
    if (pad->pads.count != 2L * pad->axes)
        return tr_refuse(p, "padding holds %" PRId64 " values; it must hold %d", pad->pads.count,
                         2 * pad->axes);
    *result = *self;
    for (int k = 0; k < pad->axes; k++) {
        const int64_t *pair = &pad->pads.value[2L * k];
        int axis = self->rank - 1 - k;
        if (pad->mode == TR_PAD_REFLECT && tr_max64(pair[0], pair[1]) >= self->shape[axis])
            return tr_refuse(p,
                             "padding is %" PRId64 " and %" PRId64
                             "; each must be less than the extent of axis %d of self, %" PRId64,
                             pair[0], pair[1], axis, self->shape[axis]);
        TR_TRY(pad_extent(p, pair, axis, result));
        if (self->shape[axis] == 0 && result->shape[axis] > 0)
            return tr_refuse(p, "axis %d of self is empty, so it has no edge to repeat", axis);
    }
    return TR_OK;
}

tr_status tr_plan_edge_pad(tr_plan *p, const tr_view *self, tr_edge_pad pad, tr_view *out)
{
    tr_view result;
    TR_TRY(padded_form(p, self, &pad, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    for (int number = 0; number < count_boxes(&pad) && tr_count(out) > 0; number++) {
        box b = box_at((box){*out, *self}, &pad, number);
        TR_TRY(tr_assign(p, &b.padded, &b.plain));
    }
    return TR_OK;
}

// Adds a box of the gradient to the sums. Where an entry is repeated, its copies are added up
// first.
static tr_status add_box(tr_plan *p, box b)
{
    if (tr_count(&b.padded) == 0)
        return TR_OK;
    unsigned repeated = 0;
    for (int axis = 0; axis < b.plain.rank; axis++) {
        if (b.plain.shape[axis] > 1 && b.plain.stride[axis] == 0) {
            repeated |= 1U << axis;
            b.plain.shape[axis] = 1;
        }
    }
    tr_view terms = b.padded;
    if (repeated) {
        TR_TRY(tr_temporary_like(p, b.plain, b.plain.dtype, &terms));
        TR_TRY(tr_reduce(p, &terms, &b.padded,
                         (tr_reduce_params){
                             .reduction = TR_REDUCE_SUM, .axes = repeated, .dtype = terms.dtype}));
    }
    return tr_map(p, TR_FN_add, terms.dtype, &b.plain, TR_INPUTS(&b.plain, &terms));
}

tr_status tr_plan_edge_pad_backward(tr_plan *p, const tr_view *grad, const tr_view *self,
                                    tr_edge_pad pad, tr_view *out)
{
    tr_view padded;
    TR_TRY(padded_form(p, self, &pad, &padded));
    TR_TRY(tr_check_same_dtype(p, self, grad));
    if (!tr_same_shape(grad, &padded))
        return tr_refuse(p, "%s has shape %s; the padded tensor has shape %s", tr_name(p, grad),
                         tr_shape_text(grad).text, tr_shape_text(&padded).text);
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    if (tr_count(grad) == 0)
        return tr_fill(p, out, tr_integer(0));
    box all = {*grad, *out};
    if (tr_dtype_in(out->dtype, TR_HALVES))
        TR_TRY(tr_temporary_like(p, *out, TR_F32, &all.plain));
    box middle = box_at(all, &pad, 0);
    if (!tr_same_shape(&middle.plain, out))
        TR_TRY(tr_fill(p, &all.plain, tr_integer(0)));
    TR_TRY(tr_assign(p, &middle.plain, &middle.padded));
    for (int number = 1; number < count_boxes(&pad); number++)
        TR_TRY(add_box(p, box_at(all, &pad, number)));
    return all.plain.slot == out->slot ? TR_OK : tr_assign(p, out, &all.plain);
}
