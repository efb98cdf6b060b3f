// Interpolation, adaptive pooling and unpooling.
#include "sample/image.h"

#include <float.h>

typedef struct {
    tr_shape outer, from, to;
} resizing;

static int64_t draw_new_extent(tr_sample *s, int64_t extent, int axes)
{
    if (tr_chance(s, 4))
        return extent * tr_draw(s, 1, axes == 3 ? 2 : 3);
    return tr_draw(s, 1,
                   tr_chance(s, 4) ? 3 : 2 * extent + (axes == 1 && tr_chance(s, 8) ? 600 : 1));
}

static resizing sample_resizing(tr_sample *s, int outer_axes)
{
    const int axes = tr_image_axes(s);
    const tr_shape all = tr_draw_image(s, outer_axes, axes);
    resizing r = {tr_shape_part(all, 0, outer_axes),
                  tr_limit_places(tr_shape_part(all, outer_axes, all.rank)),
                  {axes, {0}}};
    for (int i = 0; i < axes; i++)
        r.to.extent[i] = draw_new_extent(s, r.from.extent[i], axes);
    while (tr_shape_count(r.outer) * tr_shape_count(r.to) > tr_work_limit(s, 400000))
        r.outer.extent[r.outer.extent[0] < r.outer.extent[outer_axes - 1] ? outer_axes - 1 : 0] /=
            2;
    const tr_shape input = tr_shape_join(r.outer, r.from);
    tr_set_image(s, "self", input, tr_chance(s, 4));
    tr_set_image(s, "gradOutput", tr_shape_join(r.outer, r.to), tr_chance(s, 4));
    tr_set_ints(s, "inputSize", input.extent, input.rank);
    tr_set_ints(s, "outputSize", r.to.extent,
                axes +
                    (tr_has(s, "outputSize") && tr_break_rule(s, "the size has a value too many")));
    return r;
}

// Scales that give the extents, as PyTorch's do, and now and then ones that do not.
static void sample_scaled(tr_sample *s)
{
    static const char *const from_last[] = {"scales|scalesW", "scalesH", "scalesD"};
    const resizing r = sample_resizing(s, 2);
    for (int i = 0, axis = r.to.rank - 1;
         axis >= 0 && i < (int)TR_COUNT_OF(from_last) && tr_chance(s, 2); i++, axis--) {
        // Programs keep or double an extent by exactly 1 or 2. With another scale for those,
        // PyTorch's result depends on the layout.
        const int64_t from = r.from.extent[axis], to = r.to.extent[axis];
        const bool is_whole = tr_is_typical(s) && (to == from || to == 2 * from);
        const double spare = tr_draw_real(s, 0, 0.9) * !is_whole;
        const double exact = ((double)to + spare) / (double)from;
        tr_set_real(s, from_last[i],
                    (float)(tr_chance(s, 6) && !is_whole ? tr_draw_real(s, -1, 4) : exact));
    }
}

TR_SAMPLER(nearest, .ulps = 0)
{
    sample_scaled(s);
}

// Cubic weights have both signs, so absolute inputs do not bound the terms.
TR_SAMPLER(interpolation, .ulps = 256, .terms = TR_TERMS_LARGEST)
{
    sample_scaled(s);
}

TR_SAMPLER(adaptive_pool, .ulps = 64, .terms = TR_TERMS_ABSOLUTE)
{
    const resizing r = sample_resizing(s, (int)tr_draw(s, 1, 2));
    if (tr_has(s, "indices"))
        tr_set_plane_indices(s, tr_shape_join(r.outer, r.to), r.from);
}

TR_SAMPLER(adaptive_max, .ulps = 0)
{
    sample_resizing(s, (int)tr_draw(s, 1, 2));
}

TR_SAMPLER(unpool, .ulps = 0)
{
    const resizing r = sample_resizing(s, (int)tr_draw(s, 1, 2));
    tr_set_plane_indices(s, tr_shape_join(r.outer, r.from), r.to);
}
