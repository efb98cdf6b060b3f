// Typical calls: those that a program would make, of a given size. They are what the benchmark
// times. The samplers are the same; these rules take the place of the choices that hunt for faults.
#include "draw/state.h"

#include <math.h>

enum { ALIGNED_EXTENT = 8, WORK_AN_ELEMENT = 32 };

bool tr_is_typical(const tr_sample *s)
{
    return s->recipe->size != 0;
}

int64_t tr_work_limit(const tr_sample *s, int64_t usual)
{
    return tr_max64(usual, s->recipe->size * WORK_AN_ELEMENT);
}

int64_t tr_typical_rank(tr_sample *s, int least_rank, int most_rank)
{
    return tr_max64(least_rank, tr_min64(2 + tr_roll(s, TR_TAPE_SHAPES, 3), most_rank));
}

// Axes get like shares of the budget, but a batch is short and the rows of a matrix are long.
void tr_typical_extents(tr_sample *s, tr_shape *shape)
{
    double share[TR_SPEC_RANK] = {0}, shares = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        bool is_batch = axis == 0 && shape->rank > 2;
        bool is_row = axis == shape->rank - 1 && shape->rank < 4;
        share[axis] = (is_batch ? 8 : is_row ? 20 : 16) + (double)tr_roll(s, TR_TAPE_SHAPES, 8);
        shares += share[axis];
    }
    int64_t left = s->budget;
    for (int axis = shape->rank; axis-- > 0;) {
        int64_t extent = tr_max64(1, llround(pow((double)left, share[axis] / shares)));
        if (extent > 2L * ALIGNED_EXTENT && tr_roll(s, TR_TAPE_SHAPES, 4))
            extent -= extent % ALIGNED_EXTENT;
        shape->extent[axis] = extent;
        left /= extent;
        shares -= share[axis];
    }
}

static tr_dtype first_allowed(tr_dtype_set allowed, const tr_dtype *wishes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tr_dtype_in(wishes[i], allowed))
            return wishes[i];
    return tr_nth_dtype(allowed, 0);
}

// The float that was asked for, or else an index, a mask, or a number of the same width.
static tr_dtype nearest_dtype(const tr_param *param, tr_dtype asked, bool is_first)
{
    bool is_narrow = asked != TR_F32;
    bool is_index = !(param->dtypes & (TR_FLOATS | TR_SET(TR_I16)));
    bool is_mask = !is_first && tr_is_among(param->name, "mask|attenMask");
    const tr_dtype wishes[] = {is_mask ? TR_BOOL : asked,
                               asked,
                               is_narrow ? TR_BF16 : TR_F32,
                               is_narrow ? TR_F16 : TR_F32,
                               TR_F32,
                               is_index    ? TR_I64
                               : is_narrow ? TR_I16
                                           : TR_I32,
                               TR_I32,
                               TR_BOOL};
    return first_allowed(param->dtypes, wishes, TR_COUNT_OF(wishes));
}

tr_dtype tr_typical_dtype(const tr_sample *s, const tr_param *param, tr_dtype first)
{
    tr_param_kind kind = tr_member_kind(param->kind);
    tr_dtype asked = s->recipe->dtype;
    if (kind == TR_PARAM_OUT && first != TR_NO_DTYPE)
        return TR_NO_DTYPE;
    if (kind == TR_PARAM_SCALAR) {
        const tr_dtype wishes[] = {tr_dtype_in(first, TR_INTEGERS) ? TR_I64 : TR_F64, TR_I64};
        return first_allowed(param->dtypes, wishes, TR_COUNT_OF(wishes));
    }
    // A cast to the same dtype is only a copy.
    if (kind == TR_PARAM_DTYPE && tr_is_among(s->c->op->name, "Cast|aclnnCast"))
        return asked == TR_F32 ? TR_BF16 : TR_F32;
    return nearest_dtype(param, asked, first == TR_NO_DTYPE);
}

bool tr_is_typically_present(const tr_param *param)
{
    return param->kind != TR_PARAM_IN || tr_is_among(param->name, "weight|bias|gamma|beta|min|max");
}

// The largest tensor that is read and may have any strides.
static tr_tensor_spec *largest_input(const tr_sample *s)
{
    tr_tensor_spec *largest = NULL;
    for (int i = 0; i < s->c->op->params; i++) {
        tr_param_kind kind = tr_member_kind(s->c->op->param[i].kind);
        const tr_spec *spec = &s->c->spec[i];
        if ((kind != TR_PARAM_IN && kind != TR_PARAM_INOUT) || s->param[i].is_pinned)
            continue;
        for (tr_tensor_spec *t = spec->tensor; t < spec->tensor + spec->tensors; t++)
            if (tr_spec_count(t) > (largest ? tr_spec_count(largest) : 1))
                largest = t;
    }
    return largest;
}

// The views of programs: the first half of each row, or one axis moved innermost, which is a
// transposed matrix or a channels-last image.
void tr_draw_typical_view(tr_sample *s)
{
    tr_tensor_spec *tensor = largest_input(s);
    if (!tensor)
        return;
    int last = tensor->rank - 1;
    bool is_transposed = last > 0 && tr_choose_any(s, TR_TAPE_LAYOUTS, 1);
    int inner = is_transposed ? last > 1 : last;
    tensor->has_strides = true;
    tensor->stride[inner] = last ? 1 : 2;
    int64_t stride = tensor->shape[inner] * (is_transposed ? 1 : 2);
    for (int axis = last; axis >= 0; axis--)
        if (axis != inner) {
            tensor->stride[axis] = stride;
            stride *= tensor->shape[axis];
        }
}
