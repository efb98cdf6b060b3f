// Operators that pick entries by index.
#include "sample/sample.h"

// Draws the axis and valid indices. Returns the axis; `self` gets an extent there to pick from.
static int draw_source(tr_sample *s, tr_shape *self)
{
    int axis = tr_draw_axis(s, "dim|axis", self->rank);
    self->extent[axis] = tr_nonempty(*self).extent[axis];
    tr_set_shape(s, "self|x", *self);
    double extent = (double)self->extent[axis];
    tr_set_range(s, "index|indices", tr_int_of(s, "negative_index_support") ? -extent : 0,
                 extent - 1);
    return axis;
}

static void maybe_break_indices(tr_sample *s, tr_shape self, int axis, tr_shape index)
{
    if (!tr_shape_count(self) || !tr_shape_count(index) ||
        !tr_break_data(s, "an index is out of range"))
        return;
    double extent = (double)self.extent[axis];
    // The last is in range if only its low 32 bits are read.
    const double outside[] = {extent, -extent - 1, 0x1p32};
    double bad = outside[tr_draw(s, 0, 2)];
    tr_set_range(s, "index|indices", bad, bad);
}

TR_SAMPLER(gather, .ulps = 0)
{
    bool is_too_deep = tr_break_rule(s, "the output has rank 9");
    tr_shape self = tr_draw_shape(s, is_too_deep ? 2 : 1, TR_MAX_RANK);
    int axis = draw_source(s, &self);
    bool has_batch = tr_has(s, "batchDims|batch_dims") && !is_too_deep;
    int batch = has_batch ? (int)tr_draw(s, 0, axis) : 0;
    tr_set_int(s, "batchDims|batch_dims", batch);

    tr_scale_budget(s, self.extent[axis] * 2);
    int room = TR_MAX_RANK + 1 - self.rank;
    int most = is_too_deep ? room + 1 : (int)tr_min64(room, TR_MAX_RANK - batch);
    tr_shape picks = tr_draw_shape(s, is_too_deep ? most : 0, most);
    tr_shape index = tr_shape_join(tr_shape_part(self, 0, batch), picks);
    tr_set_shape(s, "index|indices", index);
    if (is_too_deep)
        tr_set_shape(s, "out|y",
                     tr_shape_join(tr_shape_join(tr_shape_part(self, 0, axis), picks),
                                   tr_shape_part(self, axis + 1, self.rank)));
    maybe_break_indices(s, self, axis, index);
}

TR_SAMPLER(index_select, .ulps = 0)
{
    tr_shape self = tr_draw_shape(s, 1, TR_MAX_RANK);
    int axis = draw_source(s, &self);
    tr_scale_budget(s, self.extent[axis] * 2);
    tr_shape index = tr_draw_shape(s, 0, 1);
    tr_set_shape(s, "index", index);
    maybe_break_indices(s, self, axis, index);
}

TR_SAMPLER(gather_elements, .ulps = 0)
{
    bool is_larger = tr_break_rule(s, "index is larger than self off dim");
    tr_shape index = tr_draw_shape(s, is_larger ? 2 : 1, TR_MAX_RANK);
    index = is_larger ? tr_nonempty(index) : index;
    tr_shape self = index;
    self.extent[tr_draw(s, 0, self.rank - 1)] += tr_draw(s, 0, 2) * (tr_shape_count(index) > 0);
    int axis = draw_source(s, &self);
    index.extent[axis] = tr_chance(s, 2) ? index.extent[axis] : tr_draw(s, 0, 3);
    if (is_larger) {
        index.extent[axis] = 1;
        index.extent[!axis] = self.extent[!axis] + 1;
    }
    tr_set_shape(s, "index", index);
    maybe_break_indices(s, self, axis, index);
}
