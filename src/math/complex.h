// Complex division, for every back end.
#pragma once

#include "core/base.h"

#include <math.h>

typedef struct {
    double re, im;
} tr_pair;

// Smith's method, as in PyTorch and NumPy: it never squares the divisor, which could overflow.
TR_INLINE tr_pair tr_complex_div(tr_pair a, tr_pair b)
{
    bool is_mostly_real = fabs(b.re) >= fabs(b.im);
    double larger = is_mostly_real ? b.re : b.im;
    double smaller = is_mostly_real ? b.im : b.re;
    double ratio = smaller / larger;
    double scale = larger + smaller * ratio;
    double re = is_mostly_real ? a.re + a.im * ratio : a.re * ratio + a.im;
    double im = is_mostly_real ? a.im - a.re * ratio : a.im * ratio - a.re;
    bool by_zero = larger == 0 && smaller == 0;
    tr_pair quotient = {(by_zero ? a.re : re) / (by_zero ? 0 : scale),
                        (by_zero ? a.im : im) / (by_zero ? 0 : scale)};
    return quotient;
}
