// Operators built on the norms of rows or slices.
#include "sample/sample.h"

#include <math.h>

TR_SAMPLER(distances, .ulps = 32)
{
    const double orders[] = {2, 1, INFINITY, 0, 3, 0.5};
    tr_set_real(s, "order", orders[tr_draw(s, 0, (int64_t)TR_COUNT_OF(orders) - 1)]);
    tr_shape all = tr_nonempty(tr_draw_shape(s, 3, tr_has(s, "self") ? 3 : TR_MAX_RANK));
    if (all.rank == TR_MAX_RANK)
        all = tr_shape_join(TR_SHAPE(2), all);
    tr_shape batch = tr_shape_part(all, 0, all.rank - 3);
    const int64_t *last = all.extent + batch.rank;
    int64_t width = tr_chance(s, 16) ? 0 : last[2];
    int64_t rows = tr_is_typical(s) ? last[1] : tr_min64(last[0], last[1] + 4);
    tr_set_shape(s, "self", TR_SHAPE(rows, width));
    tr_set_shape(s, "x1", tr_shape_join(batch, TR_SHAPE(last[0], width)));
    tr_set_shape(s, "x2", tr_shape_join(tr_draw_broadcast(s, batch), TR_SHAPE(last[1], width)));
    tr_set_dtype(s, "x2", tr_dtype_of(s, "x1|self"));
}

TR_SAMPLER(renorm, .ulps = 32)
{
    const double orders[] = {2, 1, INFINITY, 3, 0};
    tr_shape shape = tr_draw_shape(s, 2, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    tr_set_range(s, "self", -4, 4);
    tr_draw_axis(s, "dim", shape.rank);
    tr_set_dtype(s, "order|maxNorm", TR_F64);
    tr_set_real(s, "order", orders[tr_draw(s, 0, (int64_t)TR_COUNT_OF(orders) - 1)]);
    tr_set_real(s, "maxNorm", tr_draw_real(s, 0.5, 12));
}
