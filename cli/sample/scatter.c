// Operators that write entries by index.
#include "sample/sample.h"

enum { MOST_ENTRIES = 40 };

// Draws the axis, and a self that has some entries along it and is otherwise like `written`.
static int draw_target(tr_sample *s, tr_shape written, tr_shape *self)
{
    int axis = tr_draw_axis(s, "dim", written.rank);
    *self = written;
    self->extent[axis] = tr_shape_count(written) ? tr_draw(s, 1, 2 * written.extent[axis] + 1) : 1;
    tr_set_shape(s, "self", *self);
    return axis;
}

static void draw_indices(tr_sample *s, tr_shape written, int64_t entries)
{
    // The last is in range if only its low 32 bits are read.
    const double outside[] = {(double)entries, -1, 0x1p32};
    if (tr_shape_count(written) && tr_break_data(s, "an index is out of range")) {
        double bad = outside[tr_draw(s, 0, 2)];
        tr_set_range(s, "index", bad, bad);
    } else {
        tr_set_range(s, "index", 0, (double)(entries - 1));
    }
}

TR_SAMPLER(index_copy, .ulps = 0)
{
    tr_shape source = tr_draw_shape(s, 1, TR_MAX_RANK);
    tr_shape self;
    int axis = draw_target(s, source, &self);
    if (!tr_shape_count(source))
        source.extent[axis] = tr_min64(source.extent[axis], MOST_ENTRIES);
    tr_set_dtype(s, "source", tr_dtype_of(s, "self"));
    tr_set_shape(s, "source", source);
    tr_set_shape(s, "index", TR_SHAPE(source.extent[axis]));
    draw_indices(s, source, self.extent[axis]);
    if (tr_has(s, "alpha") && tr_dtype_in(tr_dtype_of(s, "self"), TR_COMPLEX))
        tr_set_tolerance(s, 32, TR_TERMS_LARGEST);
}

TR_SAMPLER(index_fill, .ulps = 0)
{
    tr_shape self;
    int axis = draw_target(s, tr_draw_shape(s, 1, TR_MAX_RANK), &self);
    int64_t index[MOST_ENTRIES];
    int64_t count = tr_draw(s, 0, tr_min64(self.extent[axis] + 1, MOST_ENTRIES));
    for (int64_t i = 0; i < count; i++)
        index[i] = tr_draw(s, -self.extent[axis], self.extent[axis] - 1);
    if (count > 0 && tr_break_rule(s, "an index is out of range"))
        index[count - 1] = self.extent[axis];
    tr_set_ints(s, "index", index, count);
}

TR_SAMPLER(index_fill_by_tensor, .ulps = 0)
{
    tr_shape self;
    int axis = draw_target(s, tr_draw_shape(s, 1, TR_MAX_RANK), &self);
    int64_t count = tr_draw(s, 0, tr_min64(self.extent[axis] + 1, MOST_ENTRIES));
    tr_set_shape(s, "index", tr_chance(s, 8) && count ? (tr_shape){0} : TR_SHAPE(count));
    double entries = (double)self.extent[axis];
    bool is_outside = count && tr_break_data(s, "an index is out of range");
    tr_set_range(s, "index", is_outside ? entries : -entries, entries - !is_outside);
}

TR_SAMPLER(unfold_grad, .ulps = 8, .terms = TR_TERMS_ABSOLUTE)
{
    tr_shape shape = tr_nonempty(tr_draw_shape(s, 1, TR_MAX_RANK - 1));
    int axis = tr_draw_axis(s, "dim", shape.rank);
    tr_set_ints(s, "inputSizes", shape.extent, shape.rank);
    int64_t size = tr_draw(s, 0, tr_min64(shape.extent[axis], 6));
    int64_t step = tr_draw(s, 1, 4);
    tr_set_int(s, "size", size);
    tr_set_int(s, "step", step);
    shape.extent[axis] =
        (shape.extent[axis] - size) / step + 1 + tr_break_rule(s, "there is a window too many");
    tr_set_shape(s, "gradOut", tr_shape_join(shape, TR_SHAPE(size)));
}

TR_SAMPLER(scatter, .ulps = 0)
{
    tr_shape source = tr_draw_shape(s, 1, TR_MAX_RANK);
    tr_shape self;
    int axis = draw_target(s, source, &self);
    tr_shape index = source;
    if (tr_chance(s, 3)) {
        int shorter = (int)tr_draw(s, 0, index.rank - 1);
        index.extent[shorter] -= index.extent[shorter] / 2;
    }
    tr_set_dtype(s, "src", tr_dtype_of(s, "self"));
    tr_set_shape(s, "src", source);
    tr_set_shape(s, "index", index);
    draw_indices(s, index, self.extent[axis]);
    // A chain of complex products is rounded part by part.
    if (tr_int_of(s, "reduce") && tr_dtype_in(tr_dtype_of(s, "self"), TR_COMPLEX))
        tr_set_tolerance(s, 32, TR_TERMS_LARGEST);
}
