// The order in which sorts and searches see real numbers.
#pragma once

#include "core/element.h"

#include <math.h>

// For two values of one dtype. NaN comes after everything else.
static inline bool tr_precedes(tr_number a, tr_number b)
{
    if (a.kind == TR_NUMBER_INEXACT)
        return a.re < b.re || (isnan(b.re) && !isnan(a.re));
    return a.kind == TR_NUMBER_SIGNED ? a.bits < b.bits : (uint64_t)a.bits < (uint64_t)b.bits;
}

// Whether `x` is larger than `best`, or else smaller. Either way NaN beats every number.
static inline bool tr_is_more_extreme(tr_number x, tr_number best, bool is_smallest)
{
    bool has_nan = x.kind == TR_NUMBER_INEXACT && (isnan(x.re) || isnan(best.re));
    return is_smallest && !has_nan ? tr_precedes(x, best) : tr_precedes(best, x);
}
