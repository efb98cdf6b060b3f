#include "ops/reduce.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"

#include <math.h>

// Whether converting each term to `to` first would leave the total as it is.
static bool is_conversion_idle(tr_dtype from, tr_dtype to)
{
    if (tr_dtype_in(to, TR_INTEGERS))
        return !tr_dtype_in(from, TR_FLOATS);
    return tr_dtype_class(from) == tr_dtype_class(to) && tr_promote(from, to) == to;
}

static tr_status total_part(tr_plan *p, tr_reduction reduction, const tr_reduced *r, int part)
{
    tr_view in = tr_complex_part(&r->in, part);
    tr_view out = tr_complex_part(&r->out, part);
    if (part == 1 && !tr_dtype_in(r->in.dtype, TR_COMPLEX) && tr_count(&in) != 0)
        return tr_fill(p, &out, tr_real(0));
    tr_dtype dtype = is_conversion_idle(in.dtype, out.dtype) ? in.dtype : out.dtype;
    if (reduction == TR_REDUCE_NANSUM && !tr_dtype_in(dtype, TR_FLOATS))
        reduction = TR_REDUCE_SUM;
    return tr_reduce(p, &out, &in, (tr_reduce_params){reduction, r->axes, dtype, {0}});
}

tr_status tr_plan_total(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                        bool keeps_dims, tr_dtype dtype, tr_view *out)
{
    if (dtype == TR_BOOL && tr_dtype_in(self->dtype, TR_COMPLEX))
        return tr_refuse(p, "self has dtype %s, which cannot be summed as bool",
                         tr_dtype_name(self->dtype));
    tr_reduced r;
    TR_TRY(tr_check_dtype_attribute(p, dtype, out));
    TR_TRY(tr_declare_reduced(p, self, dims, keeps_dims, dtype, out, &r));
    TR_TRY(total_part(p, reduction, &r, 0));
    return tr_dtype_in(dtype, TR_COMPLEX) ? total_part(p, reduction, &r, 1) : TR_OK;
}

tr_status tr_plan_trace(tr_plan *p, const tr_view *self, tr_view *out)
{
    TR_TRY(tr_check_rank(p, self, 2, 2));
    tr_view diagonal = tr_drop_axis(self, 1);
    diagonal.shape[0] = tr_min64(self->shape[0], self->shape[1]);
    diagonal.stride[0] = diagonal.shape[0] > 1 ? self->stride[0] + self->stride[1] : 0;
    tr_dtype dtype = tr_dtype_in(self->dtype, TR_INEXACT) ? self->dtype : TR_I64;
    return tr_plan_total(p, TR_REDUCE_SUM, &diagonal, TR_ALL_DIMS, false, dtype, out);
}

// Replaces a complex view with its magnitudes.
static tr_status take_magnitudes(tr_plan *p, tr_view *view)
{
    tr_view parts[] = {tr_complex_part(view, 0), tr_complex_part(view, 1)};
    TR_TRY(tr_temporary_like(p, parts[0], TR_F64, view));
    return tr_map(p, TR_FN_hypot, TR_F64, view, TR_INPUTS(&parts[0], &parts[1]));
}

tr_status tr_plan_vector_norm(tr_plan *p, const tr_view *self, double order, tr_ints dims,
                              bool keeps_dims, tr_view *out)
{
    if (isnan(order))
        return tr_refuse(p, "the order is NaN; it must be a number or an infinity");
    tr_reduced r;
    TR_TRY(tr_declare_reduced(p, self, dims, keeps_dims, tr_complex_part(self, 0).dtype, out, &r));
    if ((order < 0 || isinf(order)) && tr_line_length(&r.in, r.axes) == 0)
        return tr_refuse(p, "self of shape %s has no elements to reduce, which order %g needs",
                         tr_shape_text(self).text, order);
    if (tr_dtype_in(self->dtype, TR_COMPLEX))
        TR_TRY(take_magnitudes(p, &r.in));
    return tr_reduce(p, &r.out, &r.in,
                     (tr_reduce_params){TR_REDUCE_NORM, r.axes, r.in.dtype, {order}});
}

static tr_status broadcast_list(tr_plan *p, tr_views tensors, tr_view *result)
{
    if (tensors.count == 0)
        return tr_refuse(p, "tensors is empty; it must hold at least one tensor");
    const tr_view **views = tr_plan_take(p, (size_t)tensors.count * sizeof(tr_view *));
    if (!views)
        return TR_NO_MEMORY;
    for (int i = 0; i < tensors.count; i++)
        views[i] = &tensors.view[i];
    return tr_broadcast(p, views, tensors.count, result);
}

tr_status tr_plan_list_sum(tr_plan *p, tr_views tensors, tr_view *out)
{
    tr_view result;
    TR_TRY(broadcast_list(p, tensors, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    if (tensors.count == 1)
        return tr_assign(p, out, tensors.view);
    // The running sum is not rounded to a narrower out before the last term.
    tr_view running = *out;
    if (tensors.count > 2 && out->dtype != tr_compute_dtype(result.dtype)) {
        running.dtype = tr_compute_dtype(result.dtype);
        TR_TRY(tr_temporary(p, &running));
    }
    for (int i = 1; i < tensors.count; i++)
        TR_TRY(tr_map(p, TR_FN_add, result.dtype, i + 1 < tensors.count ? &running : out,
                      TR_INPUTS(i == 1 ? tensors.view : &running, &tensors.view[i])));
    return TR_OK;
}
