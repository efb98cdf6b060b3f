#include "ops/sliding.h"

#include <inttypes.h>

__extension__ typedef __int128 wide;

static const int64_t MOST_ATTRIBUTE = INT32_MAX;
static const int64_t MOST_PADDED_EXTENT = (int64_t)1 << 61;

tr_sliding tr_new_sliding(tr_window_kind kind, int axes)
{
    tr_sliding w = {{.kind = kind}, axes};
    for (int axis = 0; axis < TR_WINDOW_AXES; axis++)
        w.params.axis[axis] = (tr_window_axis){.taps = 1, .stride = 1, .dilation = 1};
    return w;
}

tr_window_axis *tr_sliding_axis(tr_sliding *w, int i)
{
    return &w->params.axis[TR_WINDOW_AXES - w->axes + i];
}

tr_status tr_read_axis_values(tr_plan *p, const char *name, tr_ints given, int64_t least, int count,
                              int64_t *value)
{
    if (given.count > 1 && given.count != count)
        return tr_refuse(p, "%s has %" PRId64 " values; allowed: 1, or one for each of the %d axes",
                         name, given.count, count);
    for (int i = 0; i < count && given.count; i++) {
        value[i] = given.value[given.count == 1 ? 0 : i];
        if (value[i] < least || value[i] > MOST_ATTRIBUTE)
            return tr_refuse(p, "%s is %" PRId64 "; allowed: %" PRId64 " to %" PRId64, name,
                             value[i], least, MOST_ATTRIBUTE);
    }
    return TR_OK;
}

tr_status tr_read_motion(tr_plan *p, const tr_pooling *how, int64_t *stride, tr_sliding *w)
{
    int64_t dilation[TR_MOST_SLIDING_AXES] = {1, 1, 1};
    int64_t padding[2 * TR_MOST_SLIDING_AXES] = {0};
    int sides = how->padding.count == 2 * (int64_t)w->axes ? 2 : 1;
    TR_TRY(tr_read_axis_values(p, "the stride", how->stride, 1, w->axes, stride));
    TR_TRY(tr_read_axis_values(p, "the dilation", how->dilation, 1, w->axes, dilation));
    TR_TRY(tr_read_axis_values(p, "the padding", how->padding, 0, sides * w->axes, padding));
    for (int i = 0; i < w->axes; i++) {
        tr_window_axis *a = tr_sliding_axis(w, i);
        *a = (tr_window_axis){a->taps, stride[i], dilation[i], padding[(int64_t)sides * i],
                              padding[sides * i + sides - 1]};
    }
    return TR_OK;
}

static wide span_of(const tr_window_axis *a)
{
    return (wide)(a->taps - 1) * a->dilation + 1;
}

// The number of places of a window. PyTorch drops a last one that would start past x.
static wide count_places(const tr_window_axis *a, int64_t extent, bool rounds_up)
{
    wide room = (wide)extent + a->before + a->after - span_of(a) + (rounds_up ? a->stride - 1 : 0);
    if (room < 0)
        return 0;
    wide last = room / a->stride;
    return rounds_up && last * a->stride >= (wide)extent + a->before ? last : last + 1;
}

tr_status tr_shape_slid(tr_plan *p, const tr_view *x, tr_sliding *w, bool rounds_up,
                        const int64_t *extra, tr_view *result)
{
    for (int i = 0, axis = x->rank - w->axes; i < w->axes; i++, axis++) {
        tr_window_axis *a = tr_sliding_axis(w, i);
        int64_t extent = x->shape[axis];
        if (extent == 0)
            return tr_refuse(p, "%s has shape %s; axis %d, which the kernel slides over, is empty",
                             tr_name(p, x), tr_shape_text(x).text, axis);
        wide reach = extra ? (wide)(extent - 1) * a->stride + span_of(a) + extra[i] : extent;
        if (reach > MOST_PADDED_EXTENT)
            return tr_refuse(p, "along axis %d the kernel covers more than 2^61 elements", axis);
        wide places = extra ? reach - a->before - a->after : count_places(a, extent, rounds_up);
        if (places < 1)
            return tr_refuse(p,
                             "axis %d of %s has extent %" PRId64 ", which leaves no output for a "
                             "kernel of %" PRId64 " with dilation %" PRId64 " and padding %" PRId64
                             " and %" PRId64,
                             axis, tr_name(p, x), extent, a->taps, a->dilation, a->before,
                             a->after);
        result->shape[axis] = (int64_t)places;
        // A window that never moves may have any stride, and this one is the simplest.
        if (!extra && places == 1)
            a->stride = a->dilation;
    }
    return TR_OK;
}

tr_view tr_with_rank(tr_view view, int rank, int inserted_axis)
{
    while (view.rank < rank)
        view = tr_insert_axis(&view, inserted_axis, 1);
    return view;
}

tr_view tr_by_groups(const tr_view *view, int64_t groups)
{
    tr_view images_second = tr_swap_axes(view, 0, 1);
    return tr_with_rank(tr_split_axis(&images_second, 0, groups), TR_WINDOW_AXES, TR_AXIS_DEPTH);
}

bool tr_join_last_axes(const tr_view *view, int axes, tr_view *joined)
{
    const int first = view->rank - axes;
    int64_t count = 1;
    int64_t stride = 0;
    bool is_even = true;
    for (int axis = view->rank - 1; axis >= first; count *= view->shape[axis--]) {
        stride = count == 1 ? view->stride[axis] : stride;
        is_even &= view->shape[axis] <= 1 || view->stride[axis] == (wide)stride * count;
    }
    *joined = *view;
    joined->rank = first + 1;
    joined->shape[first] = count;
    joined->stride[first] = stride;
    return is_even;
}
