// The few element-wise functions that other kernels are built on. They are apart from the rest, in
// functions.h, so that a new function recompiles only the map loops.
#pragma once

// One of the constants TR_FN_<name>.
typedef int tr_fn;

// The columns are those of TR_FUNCTIONS. The formulas are in basic_formulas.h.
#define TR_BASIC_FUNCTIONS(X)        \
    X(copy, 1, 0, ANY, LIGHT)        \
    X(add, 2, 0, ANY, LIGHT)         \
    X(sub, 2, 0, ANY, LIGHT)         \
    X(add_scaled, 2, 1, ANY, LIGHT)  \
    X(mul, 2, 0, ANY, LIGHT)         \
    X(mul_no_nan, 2, 0, ANY, LIGHT)  \
    X(div, 2, 0, INEXACT, LIGHT)     \
    X(masked_fill, 1, 2, ANY, LIGHT) \
    X(clamp, 3, 0, ORDERED, LIGHT)

#define TR_FN_ENUMERATOR(name, ...) TR_FN_##name,
enum { TR_BASIC_FUNCTIONS(TR_FN_ENUMERATOR) TR_BASIC_FN_COUNT };

enum { TR_MAX_INPUTS = 6 };
