#include "ops/reduced.h"

#include "plan/lines.h"

#include <inttypes.h>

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

tr_status tr_declare_reduced(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                             tr_dtype dtype, tr_view *out, tr_reduced *r)
{
    TR_TRY(axes_of(p, self, dims, &r->axes));
    tr_view result = *self;
    result.dtype = dtype;
    result.rank = 0;
    for (int axis = 0; axis < self->rank; axis++)
        if (keeps_dims || !(r->axes >> axis & 1))
            result.shape[result.rank++] = r->axes >> axis & 1 ? 1 : self->shape[axis];
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    r->in = tr_at_least_1d(self);
    r->out = *out;
    r->out.rank = r->in.rank;
    for (int axis = 0, own = 0; out->rank < r->in.rank && axis < r->in.rank; axis++) {
        bool is_reduced = r->axes >> axis & 1;
        r->out.shape[axis] = is_reduced ? 1 : out->shape[own];
        r->out.stride[axis] = is_reduced ? 0 : out->stride[own++];
    }
    return TR_OK;
}

static tr_status check_lines(tr_plan *p, const tr_view *self, const tr_reduced *r)
{
    for (int axis = 0; axis < self->rank; axis++)
        if ((r->axes >> axis & 1) && self->shape[axis] == 0)
            return tr_refuse(p, "%s of shape %s has no elements along axis %d", tr_name(p, self),
                             tr_shape_text(self).text, axis);
    return TR_OK;
}

tr_status tr_declare_pick(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                          tr_view *out, tr_reduced *r)
{
    TR_TRY(tr_declare_reduced(p, self, dims, keeps_dims, self->dtype, out, r));
    TR_TRY(tr_check_same_dtype(p, self, out));
    return check_lines(p, self, r);
}

tr_status tr_declare_place(tr_plan *p, const tr_view *self, int64_t dim, bool keeps_dim,
                           tr_view *out, tr_reduced *r)
{
    TR_TRY(tr_declare_reduced(p, self, TR_ONE_DIM(dim), keeps_dim, TR_I64, out, r));
    TR_TRY(check_lines(p, self, r));
    return tr_check_places(p, out, tr_line_length(&r->in, r->axes) - 1);
}

tr_status tr_check_places(tr_plan *p, const tr_view *out, int64_t largest)
{
    if (out->dtype == TR_I32 && largest > INT32_MAX && tr_count(out) != 0)
        return tr_refuse(p, "%s has dtype i32, which cannot hold the index %" PRId64,
                         tr_name(p, out), largest);
    return TR_OK;
}
