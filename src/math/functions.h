// The element-wise functions. Each has a row here and a formula in formulas.h.
#pragma once

#include "core/dtype.h"

// X(name, operands, parameters, domain, cost)
//   operands    inputs that take part in promotion
//   parameters  further inputs that do not, such as alpha
//   domain      the compute types that it has: ANY; ORDERED (not complex); INEXACT (floats and
//               complex) or FLOAT, for which integers are promoted to f32
//   cost        LIGHT if memory sets its speed, else HEAVY. COMPACT is light, but has only the one
//               short loop of a heavy function, which takes a third of the time to compile
#define TR_FUNCTIONS(X)                  \
    X(copy, 1, 0, ANY, LIGHT)            \
    X(add, 2, 0, ANY, LIGHT)             \
    X(sub, 2, 0, ANY, LIGHT)             \
    X(add_scaled, 2, 1, ANY, LIGHT)      \
    X(mul, 2, 0, ANY, LIGHT)             \
    X(mul_no_nan, 2, 0, ANY, LIGHT)      \
    X(div, 2, 0, INEXACT, LIGHT)         \
    X(addcdiv, 3, 1, FLOAT, COMPACT)     \
    X(neg, 1, 0, ANY, COMPACT)           \
    X(eq, 2, 0, ANY, LIGHT)              \
    X(masked_fill, 1, 2, ANY, LIGHT)     \
    X(gt, 2, 0, ORDERED, LIGHT)          \
    X(abs, 1, 0, ORDERED, COMPACT)       \
    X(sign, 1, 0, ORDERED, COMPACT)      \
    X(clamp, 3, 0, ORDERED, LIGHT)       \
    X(threshold, 1, 2, ORDERED, COMPACT) \
    X(pow, 2, 0, ORDERED, HEAVY)         \
    X(sqrt, 1, 0, FLOAT, HEAVY)          \
    X(exp, 1, 0, FLOAT, HEAVY)           \
    X(log, 1, 0, FLOAT, HEAVY)           \
    X(sin, 1, 0, FLOAT, HEAVY)           \
    X(cos, 1, 0, FLOAT, HEAVY)           \
    X(tanh, 1, 0, FLOAT, HEAVY)          \
    X(leaky_relu, 1, 1, FLOAT, COMPACT)  \
    X(hardsigmoid, 1, 0, FLOAT, COMPACT) \
    X(hardswish, 1, 0, FLOAT, COMPACT)   \
    X(elu, 1, 3, FLOAT, HEAVY)           \
    X(softplus, 1, 2, FLOAT, HEAVY)      \
    X(sigmoid, 1, 0, FLOAT, HEAVY)       \
    X(silu, 1, 0, FLOAT, HEAVY)          \
    X(gelu, 1, 0, FLOAT, HEAVY)          \
    X(gelu_tanh, 1, 0, FLOAT, HEAVY)     \
    X(swiglu, 2, 0, FLOAT, HEAVY)        \
    X(geglu, 2, 0, FLOAT, HEAVY)         \
    X(geglu_tanh, 2, 0, FLOAT, HEAVY)

enum { TR_MAX_INPUTS = 4 };

#define TR_FN_ENUMERATOR(name, ...) TR_FN_##name,
typedef enum { TR_FUNCTIONS(TR_FN_ENUMERATOR) TR_FN_COUNT } tr_fn;

typedef enum { TR_LIGHT, TR_HEAVY } tr_cost;
// TR_<cost> picks a function's loops, and TR_WORK_<cost> says how soon it is worth more threads.
#define TR_COMPACT TR_HEAVY
#define TR_WORK_LIGHT TR_LIGHT
#define TR_WORK_COMPACT TR_LIGHT
#define TR_WORK_HEAVY TR_HEAVY

enum {
    TR_DOMAIN_FLOAT = TR_FLOATS,
    TR_DOMAIN_INEXACT = TR_INEXACT,
    TR_DOMAIN_ORDERED = TR_SET(TR_BOOL) | TR_INTEGERS | TR_FLOATS,
    TR_DOMAIN_ANY = TR_DOMAIN_ORDERED | TR_COMPLEX,
};

typedef struct {
    const char *name;
    int operands, inputs;
    tr_dtype_set domain;
    tr_cost cost;
} tr_fn_info;

#define TR_FN_INFO(name, operands, parameters, domain, cost) \
    {#name, operands, (operands) + (parameters), TR_DOMAIN_##domain, TR_WORK_##cost},
static const tr_fn_info tr_fns[] = {TR_FUNCTIONS(TR_FN_INFO)};
