// What lies beyond the ends of an axis, for the pad step and its gradient.
#pragma once

#include "plan/steps/pad.h"

// The entry that stands at `place` of an axis, or -1 for the constant.
static inline int64_t entry_at(tr_pad_mode mode, int64_t place, int64_t width)
{
    if (place >= 0 && place < width)
        return place;
    switch (mode) {
    case TR_PAD_REFLECT:
        return place < 0 ? -place : 2 * (width - 1) - place;
    case TR_PAD_REPLICATE:
        return place < 0 ? 0 : width - 1;
    case TR_PAD_WRAP:
        return place < 0 ? place + width : place - width;
    default:
        return -1;
    }
}
