// Indexing by several tensors, by masks, and by counts.
#include "sample/sample.h"

#include <string.h>

enum { MOST_COUNTS = 64 };

static tr_dtype draw_index_dtype(tr_sample *s)
{
    return tr_chance(s, 3) ? TR_I32 : TR_I64;
}

TR_SAMPLER(index, .ulps = 0)
{
    tr_shape self = tr_nonempty(tr_draw_shape(s, 1, 6));
    tr_set_shape(s, "self", self);
    int count = (int)tr_draw(s, 1, self.rank);
    tr_scale_budget(s, tr_is_typical(s) ? tr_shape_count(tr_shape_part(self, 0, count)) : 4);
    tr_shape picks = tr_nonempty(tr_draw_shape(s, 0, 2));
    bool is_whole[TR_MAX_RANK] = {false};
    tr_shape member[TR_MAX_RANK];
    for (int k = 0; k < count; k++) {
        is_whole[k] = k < count - 1 && tr_chance(s, 3);
        member[k] = is_whole[k] ? TR_SHAPE(0) : k < count - 1 ? tr_draw_broadcast(s, picks) : picks;
    }
    tr_set_list(s, "indices", member, count);
    int broken = tr_break_data(s, "an index is out of range") ? count - 1 : -1;
    int first = -1;
    tr_shape others = {0};
    for (int k = 0; k < self.rank; k++) {
        double extent = (double)self.extent[k];
        if (k >= count || is_whole[k]) {
            others.extent[others.rank++] = self.extent[k];
            first = first >= 0 && k < count ? 0 : first;
        } else if (first < 0) {
            first = k;
        }
        if (k < count)
            tr_set_member(s, "indices", k,
                          is_whole[k] ? tr_dtype_of(s, "self") : draw_index_dtype(s),
                          k == broken ? extent : -extent, extent - (k != broken));
    }
    tr_shape entries = tr_shape_join(tr_shape_join(tr_shape_part(others, 0, first), picks),
                                     tr_shape_part(others, first, others.rank));
    tr_set_shape(s, "values", tr_draw_broadcast(s, entries));
}

TR_SAMPLER(flat_index, .ulps = 0)
{
    tr_shape self = tr_nonempty(tr_draw_shape(s, 0, TR_MAX_RANK));
    double count = (double)tr_shape_count(self);
    tr_set_shape(s, "self", self);
    tr_scale_budget(s, tr_shape_count(self));
    tr_shape index = tr_draw_shape(s, 0, 3);
    tr_set_shape(s, "index", index);
    tr_set_shape(s, "source", tr_chance(s, 2) ? TR_SHAPE(tr_shape_count(index)) : index);
    tr_set_dtype(s, "source", tr_dtype_of(s, "self"));
    bool is_outside = tr_shape_count(index) && tr_break_data(s, "an index is out of range");
    tr_set_range(s, "index", is_outside ? count : -count, count - !is_outside);
}

TR_SAMPLER(scatter_nd, .ulps = 0)
{
    tr_shape self = tr_nonempty(tr_draw_shape(s, 1, 6));
    int depth = (int)tr_draw(s, 1, self.rank);
    int64_t shortest = INT64_MAX;
    for (int axis = 0; axis < depth; axis++)
        shortest = tr_min64(shortest, self.extent[axis]);
    tr_scale_budget(s, tr_is_typical(s) ? tr_shape_count(tr_shape_part(self, 0, depth)) : 4);
    tr_shape picks = tr_draw_shape(s, 0, 2);
    tr_set_shape(s, "self", self);
    tr_set_shape(s, "indices", tr_shape_join(picks, TR_SHAPE(depth)));
    tr_set_range(s, "indices", (double)-shortest, (double)shortest - 1);
    tr_set_shape(s, "updates", tr_shape_join(picks, tr_shape_part(self, depth, self.rank)));
    tr_set_dtype(s, "updates", tr_dtype_of(s, "self"));
}

TR_SAMPLER(scatter_update, .ulps = 0)
{
    tr_shape self = tr_nonempty(tr_draw_shape(s, 2, TR_MAX_RANK));
    tr_shape updates = self;
    int axis = (int)tr_draw(s, 1, self.rank - 1);
    tr_set_int(s, "axis", tr_chance(s, 2) ? axis - self.rank : axis);
    int64_t room = tr_draw(s, 0, self.extent[axis] - 1);
    updates.extent[axis] -= room;
    tr_set_shape(s, "self", self);
    tr_set_shape(s, "updates", updates);
    tr_set_dtype(s, "updates", tr_dtype_of(s, "self"));
    bool names_batches = tr_chance(s, 3);
    tr_set_shape(s, "indices",
                 names_batches ? TR_SHAPE(self.extent[0], 2) : TR_SHAPE(self.extent[0]));
    if (tr_break_data(s, "the updates pass the end"))
        tr_set_range(s, "indices", (double)room + 1, (double)room + 1);
    else
        tr_set_range(s, "indices", 0,
                     (double)(names_batches ? tr_min64(room, self.extent[0] - 1) : room));
}

// All false, all true, sparse, or even.
static void draw_flags(tr_sample *s, const char *names)
{
    double pattern[MOST_COUNTS + 3] = {0};
    int64_t kind = tr_draw(s, 0, 7);
    pattern[tr_draw(s, 0, MOST_COUNTS)] = 1;
    if (kind == 1)
        tr_set_values(s, names, pattern, TR_COUNT_OF(pattern));
    else if (tr_dtype_in(tr_dtype_of(s, names), TR_INEXACT))
        tr_set_values(s, names, (const double[]){0, 0.5, -0.0, 0, -2, 1, 0}, 7);
    else
        tr_set_range(s, names, kind == 2, kind == 3 ? 0 : 1 + (kind == 4));
}

TR_SAMPLER(masked_select, .ulps = 0)
{
    tr_sample_broadcast(s);
    draw_flags(s, "mask");
}

TR_SAMPLER(nonzero, .ulps = 0)
{
    tr_set_shape(s, "self", tr_draw_shape(s, 0, TR_MAX_RANK));
    draw_flags(s, "self");
    if (strstr(tr_sampled_op(s)->name, "V2"))
        tr_pin_layout(s, "out", NULL);
}

TR_SAMPLER(masked_scatter, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    int64_t count = tr_shape_count(shape);
    tr_set_shape(s, "self", shape);
    tr_set_shape(s, "mask", tr_draw_broadcast(s, shape));
    tr_set_dtype(s, "source", tr_dtype_of(s, "self"));
    if (count && tr_break_data(s, "source is too short")) {
        tr_set_range(s, "mask", 1, 1);
        tr_set_shape(s, "source", TR_SHAPE(count - 1));
        return;
    }
    draw_flags(s, "mask");
    tr_set_shape(s, "source", tr_chance(s, 2) ? shape : TR_SHAPE(count + 1));
}

TR_SAMPLER(unique, .ulps = 0)
{
    bool is_flat = !tr_has(s, "dim") || (tr_has(s, "returnCounts") && tr_chance(s, 2));
    tr_shape shape = is_flat ? tr_draw_shape(s, 0, TR_MAX_RANK) : tr_draw_shape(s, 1, 4);
    if (!is_flat) {
        int axis = tr_draw_axis(s, "dim", shape.rank);
        shape = tr_nonempty(shape);
        for (int k = 0; k < shape.rank; k++) // short entries are the likelier to be equal
            shape.extent[k] = k == axis ? shape.extent[k] : shape.extent[k] % 3 + 1;
        tr_pin_layout(s, "valueOut", NULL);
    }
    tr_set_shape(s, "self", shape);
    double values[MOST_COUNTS];
    int64_t spread = tr_draw(s, 1, 3);
    for (int k = 0; k < MOST_COUNTS; k++)
        values[k] = (double)tr_draw(s, 0, spread * spread);
    if (!tr_chance(s, 4))
        tr_set_values(s, "self", values, tr_draw(s, 1, MOST_COUNTS));
}

TR_SAMPLER(interleave, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 1, tr_has(s, "self|yGrad") ? TR_MAX_RANK : 1);
    bool has_axis = tr_has(s, "dim|axis");
    int axis = tr_draw_axis(s, "dim|axis", shape.rank);
    shape.extent[axis] = tr_min64(shape.extent[axis], 1 << 17);
    int64_t entries = has_axis ? shape.extent[axis] : tr_shape_count(shape);
    bool is_shared = tr_has(s, "self") && tr_chance(s, 4);
    int64_t period = is_shared ? 1 : tr_draw(s, 1, MOST_COUNTS);
    double counts[MOST_COUNTS];
    int64_t total = 0;
    for (int k = 0; k < period; k++) {
        counts[k] = (double)tr_draw(s, 0, 3);
        total += (int64_t)counts[k] * (entries / period + (k < entries % period));
    }
    total += tr_shape_count(shape) && tr_break_data(s, "the counts fall short");
    tr_set_shape(s, "repeats", TR_SHAPE(is_shared ? 1 : entries));
    tr_set_values(s, "repeats", counts, period);
    tr_set_int(s, "outputSize", total);
    tr_set_shape(s, "self", shape);
    shape.extent[axis] = total;
    tr_set_shape(s, "yGrad", shape);
}
