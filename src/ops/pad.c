#include "ops/pad.h"

#include "plan/steps/map.h"
#include "plan/steps/pad_grad.h"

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

// `pads` holds a pair for each of the last axes, the last first.
static tr_pad_params params_of(tr_pad_mode mode, int rank, tr_ints pads)
{
    tr_pad_params params = {.mode = mode};
    for (int64_t k = 0; 2 * k < pads.count; k++)
        params.origin[rank - 1 - k] = -pads.value[2 * k];
    return params;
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
    if (tr_count(&kept) == 0)
        return tr_fill(p, out, tr_value_of(p, value));
    if (tr_same_shape(&kept, out))
        return tr_assign(p, out, &kept);
    tr_pad_params params = params_of(TR_PAD_CONSTANT, self->rank, pad);
    tr_write(out->dtype, params.constant, tr_value_of(p, value));
    return tr_pad(p, out, self, &params);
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
    const tr_pad_params params = params_of(pad.mode, self->rank, pad.pads);
    return tr_pad(p, out, self, &params);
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
    const tr_pad_params params = params_of(pad.mode, self->rank, pad.pads);
    return tr_pad_grad(p, out, grad, &params);
}
