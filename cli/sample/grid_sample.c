// Grids of points, and samples at them.
#include "sample/image.h"

TR_SAMPLER(grid_sample, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    const int axes = tr_image_axes(s);
    const tr_shape all = tr_draw_image(s, 2, axes);
    const tr_shape outer = tr_shape_part(all, 0, 2);
    const tr_shape places = tr_limit_places(tr_shape_part(all, 2, all.rank));
    tr_shape image = places;
    for (int i = 0; i < axes && !tr_is_typical(s); i++)
        image.extent[i] = tr_draw(s, 1, 9);
    const tr_shape point = TR_SHAPE(axes + tr_break_rule(s, "a point has a coordinate too many"));
    tr_set_image(s, "input", tr_shape_join(outer, image), tr_chance(s, 4));
    tr_set_shape(s, "grid", tr_shape_join(tr_shape_join(TR_SHAPE(outer.extent[0]), places), point));
    tr_set_shape(s, "gradOutput", tr_shape_join(outer, places));
    const double reach = tr_chance(s, 3) ? 7 : 1.25;
    tr_set_range(s, "grid", -reach, reach);
    tr_set_range(s, "input|gradOutput", -2, 2);
    if (tr_has(s, "outputMask"))
        tr_follow_output_mask(s);
}

TR_SAMPLER(affine_grid, .ulps = 8, .terms = TR_TERMS_LARGEST)
{
    const int axes = (int)tr_draw(s, 2, 3);
    const tr_shape size = tr_draw_image(s, 2, axes);
    tr_set_shape(s, "theta",
                 TR_SHAPE(size.extent[0], axes, axes + !tr_break_rule(s, "theta has no shift")));
    tr_set_range(s, "theta", -2, 2);
    tr_set_ints(s, "size", size.extent, size.rank);
}
