// Operators that work along one axis of one tensor.
#include "sample/sample.h"

TR_SAMPLER(along_axis, .ulps = 16, .terms = TR_TERMS_ABSOLUTE)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self|x", shape);
    tr_draw_axis(s, "dim|axis", shape.rank);
}
