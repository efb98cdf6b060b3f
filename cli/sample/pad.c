// Padding with a tensor's own edges, and its gradient.
#include "sample/sample.h"

#include <string.h>

TR_SAMPLER(edge_pad, .ulps = 0)
{
    const char *name = tr_sampled_op(s)->name;
    int axes = strstr(name, "Pad")[3] - '0';
    bool reflects = strstr(name, "Reflection");
    tr_shape shape = tr_draw_shape(s, axes + 1, axes + 2);
    tr_shape padded = shape;
    int64_t padding[6] = {0};
    for (int k = 0; k < axes; k++) {
        int axis = shape.rank - 1 - k;
        int64_t width = shape.extent[axis] = tr_nonempty(shape).extent[axis];
        int64_t most = reflects ? width - 1 : width + 2;
        int64_t *pair = &padding[2L * k];
        for (int side = 0; side < 2; side++)
            pair[side] = tr_draw(s, 0, axes > 1 ? tr_min64(most, 4) : most);
        if (tr_chance(s, 4)) {
            int64_t side = tr_draw(s, 0, 1);
            pair[side] = -tr_draw(s, 0, width - 1 + pair[!side]);
        }
        if (reflects && tr_break_rule(s, "a pad is as long as the axis"))
            pair[1] = width;
        padded.extent[axis] = width + pair[0] + pair[1];
    }
    tr_set_shape(s, "self", shape);
    tr_set_shape(s, "gradOutput", padded);
    tr_set_dtype(s, "gradOutput", tr_dtype_of(s, "self"));
    tr_set_ints(s, "padding", padding, 2L * axes);
}

TR_SAMPLER(edge_pad_grad, .ulps = 16, .terms = TR_TERMS_ABSOLUTE)
{
    sample_edge_pad(s);
}
