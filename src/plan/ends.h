// Lists of ends, which cut the places [0, count) into stretches that follow one another.
#pragma once

#include "core/base.h"

// Whether a stretch that starts at `first`, itself in range, may end there.
TR_INLINE bool tr_is_good_end(int64_t first, int64_t end, int64_t count)
{
    return end >= first && end <= count;
}

// What a fault reports as outside [0, count]: a bad end, or the negative length that it makes.
TR_INLINE int64_t tr_blamed_for_end(int64_t first, int64_t end)
{
    return end < first ? (int64_t)((uint64_t)end - (uint64_t)first) : end;
}
