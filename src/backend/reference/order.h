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
