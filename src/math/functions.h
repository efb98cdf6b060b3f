// The element-wise functions. Each has a row here and a formula in formulas.h.
#pragma once

#include "core/dtype.h"

// X(name, operands, parameters, domain, cost)
//   operands    inputs that take part in promotion
//   parameters  further inputs that do not, such as alpha
//   domain      the compute types that it has: ANY; ORDERED (not complex); INEXACT (floats and
//               complex) or FLOAT, for which integers are promoted to f32
//   cost        LIGHT if memory sets its speed, else HEAVY
#define TR_FUNCTIONS(X)             \
    X(copy, 1, 0, ANY, LIGHT)       \
    X(add, 2, 0, ANY, LIGHT)        \
    X(sub, 2, 0, ANY, LIGHT)        \
    X(add_scaled, 2, 1, ANY, LIGHT) \
    X(mul, 2, 0, ANY, LIGHT)        \
    X(mul_no_nan, 2, 0, ANY, LIGHT) \
    X(div, 2, 0, INEXACT, LIGHT)

enum { TR_MAX_INPUTS = 4 };

#define TR_FN_ENUMERATOR(name, ...) TR_FN_##name,
typedef enum { TR_FUNCTIONS(TR_FN_ENUMERATOR) TR_FN_COUNT } tr_fn;

typedef enum { TR_LIGHT, TR_HEAVY } tr_cost;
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
    {#name, operands, (operands) + (parameters), TR_DOMAIN_##domain, TR_##cost},
static const tr_fn_info tr_fns[] = {TR_FUNCTIONS(TR_FN_INFO)};
