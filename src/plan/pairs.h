// The pairs i < j of some rows, listed by i and then by j.
#pragma once

#include "core/base.h"

// There are fewer than 2^31 rows.
TR_INLINE int64_t tr_place_of_pair(int64_t rows, int64_t i, int64_t j)
{
    return i * (2 * rows - i - 1) / 2 + j - i - 1;
}
