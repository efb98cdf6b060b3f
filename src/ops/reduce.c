#include "ops/reduce.h"

#include "plan/steps/map.h"

#include <inttypes.h>
#include <math.h>

// A reduction's operands, of one rank that is at least 1.
typedef struct {
    tr_view in, out;
    unsigned axes;
} reduced;

static tr_status axes_of(tr_plan *p, const tr_view *self, tr_ints dims, unsigned *axes)
{
    *axes = dims.count ? 0 : (1U << tr_max64(self->rank, 1)) - 1;
    for (int64_t k = 0; k < dims.count; k++) {
        int axis;
        TR_TRY(tr_axis_of(p, self, dims.value[k], &axis));
        if (*axes >> axis & 1)
            return tr_refuse(p, "axis %d of %s is named twice", axis, tr_name(p, self));
        *axes |= 1U << axis;
    }
    return TR_OK;
}

// Declares an output that may have any dtype; an inferred one gets `dtype`.
static tr_status declare_reduced(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                                 tr_dtype dtype, tr_view *out, reduced *r)
{
    TR_TRY(axes_of(p, self, dims, &r->axes));
    tr_view result = tr_line_heads(self, r->axes);
    result.dtype = dtype;
    for (int axis = self->rank - 1; !keeps_dims && axis >= 0; axis--)
        if (r->axes >> axis & 1)
            result = tr_drop_axis(&result, axis);
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    r->in = tr_at_least_1d(self);
    r->out = *out;
    for (int axis = 0; r->out.rank < r->in.rank; axis++)
        if (r->axes >> axis & 1)
            r->out = tr_insert_axis(&r->out, axis, 1);
    return TR_OK;
}

// The real (0) or imaginary (1) parts. A real view is its own real part.
static tr_view part_of(const tr_view *view, int part)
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

// Whether converting each term to `to` first would leave the total as it is.
static bool is_conversion_idle(tr_dtype from, tr_dtype to)
{
    if (tr_dtype_in(to, TR_INTEGERS))
        return !tr_dtype_in(from, TR_FLOATS);
    return tr_dtype_class(from) == tr_dtype_class(to) && tr_promote(from, to) == to;
}

static tr_status total_part(tr_plan *p, tr_reduction reduction, const reduced *r, int part)
{
    tr_view in = part_of(&r->in, part);
    tr_view out = part_of(&r->out, part);
    if (part == 1 && !tr_dtype_in(r->in.dtype, TR_COMPLEX) && tr_count(&in) != 0)
        return tr_fill(p, &out, tr_real(0));
    tr_dtype dtype = is_conversion_idle(in.dtype, out.dtype) ? in.dtype : out.dtype;
    return tr_reduce(p, &out, &in, (tr_reduce_params){reduction, r->axes, dtype, {0}});
}

tr_status tr_plan_total(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                        bool keeps_dims, tr_dtype dtype, tr_view *out)
{
    if (dtype == TR_BOOL && tr_dtype_in(self->dtype, TR_COMPLEX))
        return tr_refuse(p, "self has dtype %s, which cannot be summed as bool",
                         tr_dtype_name(self->dtype));
    reduced r;
    TR_TRY(tr_check_dtype_attribute(p, dtype, out));
    TR_TRY(declare_reduced(p, self, dims, keeps_dims, dtype, out, &r));
    TR_TRY(total_part(p, reduction, &r, 0));
    return tr_dtype_in(dtype, TR_COMPLEX) ? total_part(p, reduction, &r, 1) : TR_OK;
}

tr_status tr_plan_vector_norm(tr_plan *p, const tr_view *self, double order, tr_ints dims,
                              bool keeps_dims, tr_view *out)
{
    if (isnan(order))
        return tr_refuse(p, "the order is NaN; it must be a number or an infinity");
    reduced r;
    TR_TRY(declare_reduced(p, self, dims, keeps_dims, self->dtype, out, &r));
    if ((order < 0 || isinf(order)) && tr_line_length(&r.in, r.axes) == 0)
        return tr_refuse(p, "self of shape %s has no elements to reduce, which order %g needs",
                         tr_shape_text(self).text, order);
    return tr_reduce(p, &r.out, &r.in,
                     (tr_reduce_params){TR_REDUCE_NORM, r.axes, self->dtype, {order}});
}

tr_status tr_plan_argmax(tr_plan *p, const tr_view *self, int64_t dim, bool keeps_dim, tr_view *out)
{
    reduced r;
    TR_TRY(declare_reduced(p, self, (tr_ints){&dim, 1}, keeps_dim, TR_I64, out, &r));
    int64_t length = tr_line_length(&r.in, r.axes);
    if (length == 0)
        return tr_refuse(p, "self of shape %s has no elements along axis %" PRId64,
                         tr_shape_text(self).text, dim);
    if (out->dtype == TR_I32 && length - 1 > INT32_MAX && tr_count(out) != 0)
        return tr_refuse(p, "out has dtype i32, which cannot index %" PRId64 " elements", length);
    return tr_reduce(p, &r.out, &r.in,
                     (tr_reduce_params){TR_REDUCE_ARGMAX, r.axes, self->dtype, {0}});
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
