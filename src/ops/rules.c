#include "ops/rules.h"

#include "plan/overlap.h"

#include <inttypes.h>

static bool is_scalar_form(const tr_view *view)
{
    return view->rank == 0 || (view->rank == 1 && view->shape[0] == 1);
}

// Gives `view` the shape `wanted`, if they differ only in axes of extent 1.
static bool reshape_ones(tr_view *view, const tr_view *wanted)
{
    tr_view reshaped = *view;
    reshaped.rank = wanted->rank;
    int source = 0;
    for (int axis = 0; axis < wanted->rank; axis++) {
        reshaped.shape[axis] = wanted->shape[axis];
        reshaped.stride[axis] = 0;
        if (wanted->shape[axis] == 1)
            continue;
        while (source < view->rank && view->shape[source] == 1)
            source++;
        if (source == view->rank || view->shape[source] != wanted->shape[axis])
            return false;
        reshaped.stride[axis] = view->stride[source++];
    }
    for (; source < view->rank; source++)
        if (view->shape[source] != 1)
            return false;
    *view = reshaped;
    return true;
}

static tr_status fit_shape(tr_plan *p, tr_view *out, const tr_view *result, unsigned rules)
{
    if (tr_same_shape(out, result))
        return TR_OK;
    bool ones_may_differ =
        (rules & TR_OUT_ANY_ONES) || (is_scalar_form(out) && is_scalar_form(result));
    if (ones_may_differ && reshape_ones(out, result))
        return TR_OK;
    return tr_refuse(p, "%s has shape %s; the result has shape %s", tr_name(p, out),
                     tr_shape_text(out).text, tr_shape_text(result).text);
}

static tr_status fit_dtype(tr_plan *p, const tr_view *out, tr_dtype result, unsigned rules)
{
    if (out->dtype == result || (rules & TR_OUT_ANY_DTYPE))
        return TR_OK;
    if (!(rules & TR_OUT_CASTS))
        return tr_refuse(p, "%s has dtype %s; it must be %s", tr_name(p, out),
                         tr_dtype_name(out->dtype), tr_dtype_name(result));
    if (tr_dtype_class(out->dtype) < tr_dtype_class(result))
        return tr_refuse(
            p, "%s has dtype %s; a result of dtype %s can't be cast to the desired output type",
            tr_name(p, out), tr_dtype_name(out->dtype), tr_dtype_name(result));
    return TR_OK;
}

static tr_status infer(tr_plan *p, const tr_view *out, const tr_view *result)
{
    tr_view inferred = *result;
    inferred.is_number = false;
    if (out->dtype != TR_NO_DTYPE)
        inferred.dtype = out->dtype;
    tr_make_dense(&inferred);
    return tr_set_slot_view(p, out->slot, &inferred);
}

tr_status tr_output(tr_plan *p, tr_view *out, const tr_view *result, unsigned rules)
{
    TR_TRY(out->rank == TR_INFERRED ? infer(p, out, result) : fit_shape(p, out, result, rules));
    return fit_dtype(p, out, result->dtype, rules);
}

tr_status tr_check_writable(tr_plan *p, const tr_view *view)
{
    tr_overlap overlap = tr_self_overlap(view);
    if (overlap == TR_DISJOINT)
        return TR_OK;
    return tr_refuse(p, "%s of shape %s %s; each element of an output needs its own memory",
                     tr_name(p, view), tr_shape_text(view).text,
                     overlap == TR_OVERLAPS ? "overlaps itself"
                                            : "has strides too tangled to rule out overlap");
}

tr_status tr_check_same_dtype(tr_plan *p, const tr_view *a, const tr_view *b)
{
    if (a->dtype == b->dtype)
        return TR_OK;
    return tr_refuse(p, "%s has dtype %s; it must be %s, as %s is", tr_name(p, b),
                     tr_dtype_name(b->dtype), tr_dtype_name(a->dtype), tr_name(p, a));
}

tr_status tr_check_shape(tr_plan *p, const tr_view *view, const tr_view *shape)
{
    if (tr_same_shape(view, shape))
        return TR_OK;
    return tr_refuse(p, "%s has shape %s; it must be %s", tr_name(p, view),
                     tr_shape_text(view).text, tr_shape_text(shape).text);
}

tr_status tr_check_expands(tr_plan *p, const tr_view *view, const tr_view *shape)
{
    if (tr_expands_to(view, shape))
        return TR_OK;
    return tr_refuse(p, "%s has shape %s, which does not broadcast to %s", tr_name(p, view),
                     tr_shape_text(view).text, tr_shape_text(shape).text);
}

tr_status tr_check_one_element(tr_plan *p, const tr_view *view)
{
    if (tr_count(view) == 1)
        return TR_OK;
    return tr_refuse(p, "%s has shape %s; it must hold one element", tr_name(p, view),
                     tr_shape_text(view).text);
}

tr_status tr_check_rank(tr_plan *p, const tr_view *view, int least, int most)
{
    if (view->rank >= least && view->rank <= most)
        return TR_OK;
    if (least == most)
        return tr_refuse(p, "%s has rank %d; it must be %d", tr_name(p, view), view->rank, least);
    return tr_refuse(p, "%s has rank %d; allowed: %d to %d", tr_name(p, view), view->rank, least,
                     most);
}

tr_status tr_check_same_shape(tr_plan *p, const tr_view *a, const tr_view *b)
{
    if (tr_same_shape(a, b))
        return TR_OK;
    return tr_refuse(p, "%s has shape %s; it must be %s, as %s is", tr_name(p, b),
                     tr_shape_text(b).text, tr_shape_text(a).text, tr_name(p, a));
}

tr_status tr_check_dtype_attribute(tr_plan *p, tr_dtype dtype, tr_view *out)
{
    if (out->dtype == TR_NO_DTYPE)
        out->dtype = dtype;
    return fit_dtype(p, out, dtype, TR_OUT_EXACT);
}

tr_status tr_axis_of(tr_plan *p, const tr_view *view, int64_t dim, int *axis)
{
    int rank = view->rank ? view->rank : 1;
    *axis = 0;
    if (dim < -rank || dim >= rank)
        return tr_refuse(p, "axis %" PRId64 " is out of range for %s of rank %d; allowed: %d to %d",
                         dim, tr_name(p, view), view->rank, -rank, rank - 1);
    *axis = (int)(dim < 0 ? dim + rank : dim);
    return TR_OK;
}

tr_view tr_at_least_1d(const tr_view *view)
{
    return view->rank ? *view : tr_insert_axis(view, 0, 1);
}

static tr_dtype dtype_of_number(tr_dtype dtype)
{
    static const tr_dtype by_class[] = {TR_BOOL, TR_I64, TR_F32, TR_C64};
    return by_class[tr_dtype_class(dtype)];
}

// `strong` comes from operands that outrank those of `weak`.
static tr_dtype combine(tr_dtype strong, tr_dtype weak)
{
    if (strong == TR_NO_DTYPE || weak == TR_NO_DTYPE)
        return strong == TR_NO_DTYPE ? weak : strong;
    if (tr_dtype_class(weak) <= tr_dtype_class(strong))
        return strong;
    return tr_dtype_in(strong, TR_FLOATS) ? tr_promote(strong, TR_C64) : weak;
}

static tr_dtype result_dtype(const tr_view *const views[], int count)
{
    enum { TENSORS, RANK_ZERO, NUMBERS };
    tr_dtype of[] = {TR_NO_DTYPE, TR_NO_DTYPE, TR_NO_DTYPE};
    for (int i = 0; i < count; i++) {
        const tr_view *view = views[i];
        tr_dtype dtype = view->is_number ? dtype_of_number(view->dtype) : view->dtype;
        tr_dtype *group = &of[view->is_number ? NUMBERS : view->rank ? TENSORS : RANK_ZERO];
        *group = *group == TR_NO_DTYPE || *group == dtype ? dtype : tr_promote(*group, dtype);
    }
    return combine(of[TENSORS], combine(of[RANK_ZERO], of[NUMBERS]));
}

tr_status tr_broadcast(tr_plan *p, const tr_view *const views[], int count, tr_view *result)
{
    *result = *views[0];
    for (int i = 1; i < count; i++)
        if (!tr_broadcast_shape(result, views[i]))
            return tr_refuse(p, "%s of shape %s does not broadcast with %s of shape %s",
                             tr_name(p, views[i]), tr_shape_text(views[i]).text,
                             tr_name(p, views[0]), tr_shape_text(views[0]).text);
    result->dtype = result_dtype(views, count);
    return TR_OK;
}

tr_view tr_complex_part(const tr_view *view, int part)
{
    tr_view parts = *view;
    if (!tr_dtype_in(view->dtype, TR_COMPLEX))
        return parts;
    parts.dtype = view->dtype == TR_C64 ? TR_F32 : TR_F64;
    parts.offset = 2 * view->offset + part;
    for (int axis = 0; axis < view->rank; axis++)
        parts.stride[axis] *= 2;
    return parts;
}

tr_view tr_as_bits(const tr_view *view)
{
    static const tr_dtype by_size[] = {
        [1] = TR_U8, [2] = TR_U16, [4] = TR_U32, [8] = TR_U64, [16] = TR_C128};
    tr_view bits = *view;
    bits.dtype = by_size[tr_dtype_size(view->dtype)];
    return bits;
}
