// Operators that move, repeat, pad and fill elements.
#include "sample/sample.h"

enum { MOST_PARTS = 5 };

// A position near [-extent, extent], or now and then at an end of int64.
static int64_t draw_position(tr_sample *s, int64_t extent)
{
    if (tr_chance(s, 8))
        return tr_chance(s, 2) ? INT64_MIN : INT64_MAX;
    int64_t distance = tr_draw(s, 0, extent + 1);
    return tr_chance(s, 2) ? -distance : distance;
}

static tr_shape draw_self(tr_sample *s, int least_rank, int most_rank)
{
    tr_shape shape = tr_draw_shape(s, least_rank, most_rank);
    tr_set_shape(s, "self", shape);
    return shape;
}

// A factor by which an output grows, out of `room` for all its axes.
static int64_t draw_factor(tr_sample *s, int64_t *room)
{
    int64_t factor = tr_draw(s, 1, tr_min64(*room, 4));
    *room /= factor;
    return factor;
}

// Small outputs may grow more, so that every axis of a deep one can be repeated.
static int64_t room_to_grow(tr_shape shape)
{
    return tr_max64(4, 4096 / tr_shape_count(tr_nonempty(shape)));
}

TR_SAMPLER(permute, .ulps = 0)
{
    bool repeats_axis = tr_break_rule(s, "dims names an axis twice");
    tr_shape shape = draw_self(s, repeats_axis ? 2 : 0, TR_MAX_RANK);
    int64_t dims[TR_MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t place = axis - tr_draw(s, 0, axis);
        dims[axis] = dims[place];
        dims[place] = tr_chance(s, 4) ? axis - shape.rank : axis;
    }
    if (repeats_axis)
        dims[0] = dims[1];
    tr_set_ints(s, "dims", dims, shape.rank);
}

TR_SAMPLER(slice, .ulps = 0)
{
    tr_shape shape = draw_self(s, 1, TR_MAX_RANK);
    int64_t extent = shape.extent[tr_draw_axis(s, "dim", shape.rank)];
    tr_set_int(s, "start", tr_chance(s, 3) ? draw_position(s, extent) : tr_draw(s, 0, extent / 2));
    tr_set_int(s, "end", tr_chance(s, 2) ? draw_position(s, extent) : extent);
    tr_set_int(s, "step", tr_chance(s, 16) ? INT64_MAX : tr_draw(s, 1, 3));
}

TR_SAMPLER(cat, .ulps = 0)
{
    bool differs = tr_break_rule(s, "the tensors differ in another axis");
    tr_shape whole = tr_draw_shape(s, differs ? 2 : 1, TR_MAX_RANK);
    int axis = tr_draw_axis(s, "dim", whole.rank);
    int count = (int)tr_draw(s, differs ? 2 : 1, MOST_PARTS);
    tr_shape part[MOST_PARTS] = {{0}};
    for (int k = 0; k < count; k++) {
        part[k] = whole;
        part[k].extent[axis] =
            tr_draw(s, k == count - 1 ? whole.extent[axis] : 0, whole.extent[axis]);
        if (!differs && k < count - 1 && tr_chance(s, 8))
            part[k] = TR_SHAPE(0);
    }
    if (differs)
        part[0].extent[!axis]++;
    tr_set_list(s, "tensors", part, count);
}

TR_SAMPLER(stack, .ulps = 0)
{
    bool differs = tr_break_rule(s, "the tensors differ in shape");
    tr_shape part[MOST_PARTS] = {tr_draw_shape(s, differs, TR_MAX_RANK - 1)};
    tr_draw_axis(s, "dim", part[0].rank + 1);
    int count = (int)tr_draw(s, differs ? 2 : 1, MOST_PARTS);
    for (int k = 1; k < count; k++)
        part[k] = part[0];
    part[0].extent[0] += differs;
    tr_set_list(s, "tensors", part, count);
}

TR_SAMPLER(split, .ulps = 0)
{
    tr_shape shape = draw_self(s, 1, TR_MAX_RANK);
    int64_t left = shape.extent[tr_draw_axis(s, "dim", shape.rank)];
    int64_t count = tr_draw(s, 1, MOST_PARTS);
    int64_t size[MOST_PARTS] = {0};
    for (int k = 0; k < count; left -= size[k++])
        size[k] = k == count - 1 ? left : tr_draw(s, 0, left);
    size[0] += tr_break_rule(s, "the sizes add up to too much");
    tr_set_ints(s, "splitSize", size, count);
}

TR_SAMPLER(strided_slice, .ulps = 0)
{
    enum { MOST_ITEMS = TR_MAX_RANK + 3 };
    tr_shape shape = draw_self(s, 1, TR_MAX_RANK - 2);
    int64_t begin[MOST_ITEMS] = {0}, end[MOST_ITEMS] = {0}, step[MOST_ITEMS];
    int64_t ellipsis = 0, new_axes = 0, indices = 0;
    int count = 0;
    for (int axis = 0; axis < shape.rank; count++) {
        step[count] = tr_chance(s, 16) ? INT64_MIN : tr_draw(s, 1, 3) * (tr_chance(s, 3) ? -1 : 1);
        int64_t extent = shape.extent[axis];
        if (!ellipsis && tr_chance(s, 5)) {
            ellipsis = 1L << count;
            axis += (int)tr_draw(s, 0, shape.rank - axis);
        } else if (__builtin_popcountll(new_axes) < 2 && tr_chance(s, 6)) {
            new_axes |= 1L << count;
        } else {
            bool is_index = extent > 0 && tr_chance(s, 5);
            indices |= (int64_t)is_index << count;
            begin[count] = is_index ? tr_draw(s, -extent, extent - 1) : draw_position(s, extent);
            end[count] = draw_position(s, extent);
            axis++;
        }
    }
    tr_set_ints(s, "begin", begin, count);
    tr_set_ints(s, "end", end, count - tr_break_rule(s, "the lists differ in length"));
    tr_set_ints(s, "strides", step, count);
    tr_set_int(s, "beginMask", ~(tr_draw(s, 0, 255) & tr_draw(s, 0, 255)));
    tr_set_int(s, "endMask", ~(tr_draw(s, 0, 255) & tr_draw(s, 0, 255)));
    tr_set_int(s, "ellipsisMask", ellipsis);
    tr_set_int(s, "newAxisMask", new_axes);
    tr_set_int(s, "shrinkAxisMask", indices);
}

TR_SAMPLER(flip, .ulps = 0)
{
    tr_shape shape = draw_self(s, 0, TR_MAX_RANK);
    int64_t dims[TR_MAX_RANK + 1];
    int count = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        if (tr_chance(s, 2))
            dims[count++] = tr_chance(s, 3) ? axis - shape.rank : axis;
    if (count && tr_break_rule(s, "dims names an axis twice"))
        dims[count++] = dims[0];
    tr_set_ints(s, "dims", dims, count);
}

TR_SAMPLER(channel_shuffle, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 3, TR_MAX_RANK - 1);
    int64_t groups = tr_draw(s, 1, 4);
    shape.extent[1] = tr_round_up(shape.extent[1], groups);
    shape.extent[1] += groups > 1 && tr_break_rule(s, "groups does not divide the channels");
    tr_set_shape(s, "self", shape);
    tr_set_int(s, "groups", groups);
}

TR_SAMPLER(roll, .ulps = 0)
{
    tr_shape shape = draw_self(s, 0, TR_MAX_RANK);
    int64_t axes = shape.rank ? tr_draw(s, 0, 3) : 0;
    int64_t dims[3] = {0};
    int64_t shifts[4] = {draw_position(s, tr_shape_count(shape))};
    for (int k = 0; k < axes; k++) {
        dims[k] = tr_draw(s, -shape.rank, shape.rank - 1);
        shifts[k] = draw_position(s, 2 * shape.extent[(dims[k] + shape.rank) % shape.rank]);
    }
    tr_set_ints(s, "dims", dims, axes);
    tr_set_ints(s, "shifts", shifts, tr_max64(axes, 1) + tr_break_rule(s, "a shift has no axis"));
}

TR_SAMPLER(repeat, .ulps = 0)
{
    tr_shape shape = draw_self(s, 0, TR_MAX_RANK);
    int64_t count = tr_draw(s, shape.rank, tr_min64(shape.rank + 2, TR_MAX_RANK));
    int64_t room = room_to_grow(shape);
    int64_t repeats[TR_MAX_RANK];
    for (int64_t k = count - 1; k >= 0; k--)
        repeats[k] = tr_chance(s, 40) ? 0 : draw_factor(s, &room);
    if (count && tr_break_rule(s, "a count is negative"))
        repeats[0] = -1;
    tr_set_ints(s, "repeats", repeats, count);
}

TR_SAMPLER(repeat_interleave, .ulps = 0)
{
    tr_shape shape = draw_self(s, 1, TR_MAX_RANK);
    int64_t extent =
        tr_has(s, "dim") ? shape.extent[tr_draw_axis(s, "dim", shape.rank)] : tr_shape_count(shape);
    int64_t repeats = tr_chance(s, 16) ? 0 : tr_draw(s, 1, 5);
    tr_set_int(s, "repeats", repeats);
    tr_set_int(s, "outputSize", extent * repeats + tr_break_rule(s, "outputSize is wrong"));
}

TR_SAMPLER(upsample, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 4, 4);
    shape = tr_shape_join(tr_shape_part(shape, 0, 2), tr_nonempty(tr_shape_part(shape, 2, 4)));
    tr_set_shape(s, "self", shape);
    int64_t size[2];
    for (int k = 0; k < 2; k++) {
        int64_t extent = shape.extent[2 + k];
        size[k] = tr_chance(s, 2) ? tr_draw(s, 1, 2 * extent + 1) : extent * tr_draw(s, 1, 3);
    }
    if (tr_break_rule(s, "the width is 0"))
        size[1] = 0;
    tr_set_ints(s, "outputSize", size, 2);
}

TR_SAMPLER(constant_pad, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 1, TR_MAX_RANK);
    // Padding would give a vast empty tensor elements.
    if (tr_shape_count(shape) == 0)
        for (int axis = 0; axis < shape.rank; axis++)
            shape.extent[axis] = tr_min64(shape.extent[axis], 3);
    tr_set_shape(s, "self", shape);
    int64_t pairs = tr_draw(s, 0, tr_min64(shape.rank, 3));
    int64_t pad[2 * TR_MAX_RANK];
    for (int64_t k = 0; k < 2 * pairs; k++) {
        int64_t extent = shape.extent[shape.rank - 1 - k / 2];
        pad[k] =
            tr_chance(s, 4) ? -tr_draw(s, 0, extent / 2) : tr_draw(s, 0, tr_min64(extent + 1, 20));
    }
    if (pairs && tr_break_rule(s, "a pad crops more than there is"))
        pad[0] = -shape.extent[shape.rank - 1] - 1;
    tr_set_ints(s, "pad", pad, 2 * pairs);
}

TR_SAMPLER(triangle, .ulps = 0)
{
    if (tr_break_rule(s, "self is a vector")) {
        draw_self(s, 1, 1);
        return;
    }
    tr_shape shape = draw_self(s, 2, TR_MAX_RANK);
    tr_set_int(s, "diagonal", draw_position(s, shape.extent[shape.rank - tr_draw(s, 1, 2)]));
}

TR_SAMPLER(arange, .ulps = 0)
{
    // Every dtype holds the values of a short range, whichever each scalar has.
    bool is_short = tr_chance(s, 3);
    if (!is_short)
        tr_set_dtype(s, "start|end|step", tr_chance(s, 2) ? TR_F64 : TR_I64);
    bool is_real = tr_dtype_of(s, "start") == TR_F64 && tr_dtype_of(s, "step") == TR_F64;
    bool is_wide = is_real ? tr_dtype_of(s, "end") == TR_F64
                           : tr_dtype_of(s, "start") == TR_I64 && tr_dtype_of(s, "end") == TR_I64 &&
                                 tr_dtype_of(s, "step") == TR_I64;
    double unit = is_real && is_wide ? 0.1 : 1;
    double start = unit * (double)tr_draw(s, is_wide ? -50 : 0, 20);
    double step = unit * (double)tr_draw(s, 1, 3) * (is_wide && tr_chance(s, 3) ? -1 : 1);
    int64_t count = is_wide ? tr_min64(tr_draw_extent(s), 1 << 17) : tr_draw(s, 0, 30);
    tr_set_real(s, "start", start);
    tr_set_real(s, "end", start + step * (double)count);
    tr_set_real(s, "step", tr_break_rule(s, "the step is 0") ? 0 : step);
}
