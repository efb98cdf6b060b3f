#include "support/layout.h"

#include <stdio.h>
#include <string.h>

static const int ROW_MAJOR[TR_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};

// Gives dense strides with order[0] as the outermost axis.
static tr_view packed(tr_view view, const int *order)
{
    int64_t stride = 1;
    for (int i = view.rank - 1; i >= 0; i--) {
        view.stride[order[i]] = stride;
        stride *= view.shape[order[i]];
    }
    view.offset = 0;
    return view;
}

// Sets the offset so that the view's lowest element is `start`.
static tr_view starting_at(tr_view view, int64_t start)
{
    view.offset = start;
    for (int axis = 0; axis < view.rank; axis++)
        view.offset -= tr_min64(0, (view.shape[axis] - 1) * view.stride[axis]);
    return view;
}

static void exchange(int *order, int64_t a, int64_t b)
{
    int kept = order[a];
    order[a] = order[b];
    order[b] = kept;
}

tr_view dense_view(tr_dtype dtype, int rank, const int64_t *shape)
{
    tr_view view = {.dtype = dtype, .rank = rank};
    memcpy(view.shape, shape, rank * sizeof *shape);
    return packed(view, ROW_MAJOR);
}

tr_view transposed(tr_view view, int a, int b)
{
    int order[TR_MAX_RANK];
    memcpy(order, ROW_MAJOR, sizeof order);
    exchange(order, a, b);
    return packed(view, order);
}

tr_view strided_by(tr_view view, int64_t step)
{
    for (int axis = 0; axis < view.rank; axis++)
        view.stride[axis] *= step;
    return starting_at(view, 0);
}

tr_view laid_out(rng *r, tr_view view, layout kind)
{
    if (kind == LAYOUT_DENSE)
        return packed(view, ROW_MAJOR);
    if (kind == LAYOUT_ARBITRARY) {
        for (int axis = 0; axis < view.rank; axis++)
            view.stride[axis] = one_in(r, 5) ? 0 : random_in(r, -12, 12);
        return starting_at(view, random_in(r, 0, 9));
    }

    int order[TR_MAX_RANK];
    memcpy(order, ROW_MAJOR, sizeof order);
    if (kind == LAYOUT_TRANSPOSED || kind == LAYOUT_MIXED)
        for (int i = 1; i < view.rank; i++)
            exchange(order, i, random_in(r, 0, i));

    static const int64_t steps[] = {1, 1, 1, 1, 2, 3, -1, -2};
    bool slices = kind == LAYOUT_SLICED || kind == LAYOUT_MIXED;
    bool pads = kind == LAYOUT_PADDED || kind == LAYOUT_MIXED;
    int64_t stride = 1;
    for (int i = view.rank - 1; i >= 0; i--) {
        int64_t step = slices ? RANDOM_PICK(r, steps) : 1;
        view.stride[order[i]] = stride * step;
        stride *= view.shape[order[i]] * tr_abs64(step) + (slices ? random_in(r, 0, 2) : 0);
        stride += pads ? random_in(r, 0, 7) : 0;
    }
    return starting_at(view, random_in(r, 0, 9));
}

int64_t element_offset(const tr_view *view, int64_t flat)
{
    int64_t offset = view->offset;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        offset += flat % view->shape[axis] * view->stride[axis];
        flat /= view->shape[axis];
    }
    return offset;
}

int64_t storage_needed(const tr_view *view)
{
    int64_t last = view->offset;
    for (int axis = 0; axis < view->rank; axis++)
        last += tr_max64(0, (view->shape[axis] - 1) * view->stride[axis]);
    return last + 1;
}

tr_text view_text(const tr_view *view)
{
    tr_view strides = *view;
    memcpy(strides.shape, view->stride, sizeof strides.shape);
    tr_text out;
    snprintf(out.text, sizeof out.text, "%.8s %.64s strides %.64s offset %lld",
             tr_dtype_name(view->dtype), tr_shape_text(view).text, tr_shape_text(&strides).text,
             (long long)view->offset);
    return out;
}
