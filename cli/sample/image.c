#include "sample/image.h"

#include <string.h>

int tr_image_axes(const tr_sample *s)
{
    const char *name = tr_sampled_op(s)->name;
    return strstr(name, "1d") ? 1 : strstr(name, "3d") || strstr(name, "3D") ? 3 : 2;
}

tr_shape tr_draw_image(tr_sample *s, int outer, int axes)
{
    tr_shape all = tr_draw_shape(s, outer + axes, outer + axes);
    if (tr_shape_count(all) == 0)
        for (int axis = 0; axis < all.rank; axis++)
            all.extent[axis] = tr_max64(tr_min64(all.extent[axis], 4), axis >= outer);
    return all;
}

tr_shape tr_limit_places(tr_shape places)
{
    for (int axis = 0; tr_shape_count(places) > 6000; axis = (axis + 1) % places.rank)
        places.extent[axis] = tr_ceil_div(places.extent[axis], 2);
    return places;
}

void tr_set_image(tr_sample *s, const char *names, tr_shape shape, bool is_channels_last)
{
    tr_set_shape(s, names, shape);
    if (tr_shape_count(shape) == 0 || !is_channels_last)
        return;
    int64_t channels_last[TR_SPEC_RANK] = {tr_shape_count(shape) / shape.extent[0], 1};
    for (int axis = 2; axis < shape.rank; axis++)
        channels_last[axis] =
            shape.extent[1] * tr_shape_count(tr_shape_part(shape, axis + 1, shape.rank));
    tr_pin_layout(s, names, channels_last);
}

void tr_set_plane_indices(tr_sample *s, tr_shape shape, tr_shape plane)
{
    const double count = (double)tr_shape_count(plane);
    tr_set_shape(s, "indices", shape);
    if (tr_shape_count(shape) && tr_break_data(s, "an index is past the plane"))
        tr_set_range(s, "indices", count, count + 2);
    else
        tr_set_range(s, "indices", 0, count - 1);
}

void tr_follow_output_mask(tr_sample *s)
{
    static const char *const names[] = {"gradInput", "gradWeight|gradGrid", "gradBias"};
    for (int i = 0; i < (tr_has(s, "grid") ? 2 : 3); i++)
        tr_set_present(s, names[i], tr_flag_of(s, "outputMask", i));
}
