// Fake quantisation.
#include "sample/sample.h"

TR_SAMPLER(fake_quantise, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    int64_t channels = 1;
    if (tr_has(s, "axis")) {
        int axis = tr_draw_axis(s, "axis", shape.rank);
        channels = shape.rank ? shape.extent[axis] : 1;
    }
    tr_set_shape(s, "scale|zeroPoint", TR_SHAPE(channels));
    // Any other scale lets a value near a tie fall on either level, by the precision used.
    static const double scales[] = {0.125, 0.5, 0.03125, 2, 0.25};
    tr_set_values(s, "scale", scales, TR_COUNT_OF(scales));
    tr_set_range(s, "zeroPoint", -3, 3);
    tr_set_real(s, "fakeQuantEnabled", tr_chance(s, 8) ? 0 : 1);
    int64_t most = tr_draw(s, 3, 127);
    tr_set_int(s, "quantMax", most);
    tr_set_int(s, "quantMin", tr_break_rule(s, "quantMin over quantMax") ? most + 1 : -most - 1);
}
