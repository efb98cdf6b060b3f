// Each element-wise formula, once. A lane is a vector on the CPU and one wide scalar in the
// reference. A translation unit has one lane type, and defines before it includes this file:
//
//   every lane    lane, with + and -, and one of TR_LANE_INTEGER, TR_LANE_FLOAT and TR_LANE_COMPLEX
//                 lane_of(scalar), lane_constant(double), lane_mul, lane_fma
//                 lane_equal, lane_is_zero, lane_select(mask, if_true, if_false), lane_any(mask)
//   inexact       lane_div
//   real          *, the comparisons, which give masks, and & | ^ on masks
//                 the functions of lane_math.h and lane_special.h in backend/cpu/kernels
//
// The formula of function f is tr_f(x), where x[0], x[1], ... are its inputs.
#pragma once

#include "math/functions.h"

// TR_IF_<domain>(code) keeps the code if this lane type is in the domain.
#define TR_IF_ANY(...) __VA_ARGS__
#ifdef TR_LANE_COMPLEX
#define TR_IF_ORDERED(...)
#else
#define TR_IF_ORDERED(...) __VA_ARGS__
#endif
#ifdef TR_LANE_INTEGER
#define TR_IF_INTEGER(...) __VA_ARGS__
#define TR_IF_INEXACT(...)
#else
#define TR_IF_INTEGER(...)
#define TR_IF_INEXACT(...) __VA_ARGS__
#endif
#define TR_IF_FLOAT(...) TR_IF_ORDERED(TR_IF_INEXACT(__VA_ARGS__))

#include "math/activations.h"
#include "math/arithmetic.h"
#include "math/basic_formulas.h"
#include "math/gradients.h"
#include "math/losses.h"
#include "math/maths.h"
#include "math/predicates.h"
#include "math/quantisation.h"
#include "math/whole_numbers.h"
