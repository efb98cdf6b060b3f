// The element-wise functions. Each has a row here and a formula in a part of formulas.h.
//
// X(name, operands, parameters, domain, cost)
//   operands    inputs that take part in promotion
//   parameters  further inputs that do not, such as alpha
//   domain      the compute types that it has: ANY; ORDERED (not complex); INTEGER (and bool);
//               INEXACT (floats and complex) or FLOAT, for which integers are promoted to f32
//   cost        how much work it is, and how much code its loops on the CPU are worth:
//                 LIGHT             memory sets its speed; in f32, loops for any mix of floats
//                 COMPACT, HEAVY    light or heavy; in f32, loops for operands of one dtype
//                 RARE, RARE_HEAVY  light or heavy; 16-bit floats go through buffers
#pragma once

#include "core/dtype.h"
#include "math/basic_functions.h"

// In arithmetic.h.
#define TR_ARITHMETIC_FUNCTIONS(X)         \
    X(neg, 1, 0, ANY, COMPACT)             \
    X(abs, 1, 0, ORDERED, COMPACT)         \
    X(sign, 1, 0, ORDERED, COMPACT)        \
    X(maximum, 2, 0, ORDERED, COMPACT)     \
    X(minimum, 2, 0, ORDERED, COMPACT)     \
    X(cube, 1, 0, ANY, COMPACT)            \
    X(reciprocal, 1, 0, INEXACT, COMPACT)  \
    X(inverse_square, 1, 0, INEXACT, RARE) \
    X(mul_add, 3, 0, ANY, RARE)            \
    X(mul_mul, 3, 0, ANY, RARE)            \
    X(sub_mul, 3, 0, ANY, RARE)            \
    X(sub_mul_add, 1, 3, ANY, LIGHT)       \
    X(mul_add_mul, 4, 0, ANY, RARE)        \
    X(squared_difference, 2, 0, ANY, RARE) \
    X(addcmul, 3, 1, ANY, COMPACT)         \
    X(addcdiv, 3, 1, FLOAT, COMPACT)       \
    X(norm_gradient, 2, 4, FLOAT, LIGHT)   \
    X(group_gradient, 2, 4, FLOAT, LIGHT)  \
    X(weighted_sum, 2, 2, FLOAT, LIGHT)    \
    X(add_square, 2, 2, FLOAT, LIGHT)      \
    X(adam_step, 3, 3, FLOAT, LIGHT)       \
    X(lerp, 3, 0, FLOAT, COMPACT)          \
    X(lerp_by, 2, 1, FLOAT, COMPACT)

// In predicates.h. On the CPU, each has a further loop that writes bools.
#define TR_PREDICATE_FUNCTIONS(X)        \
    X(eq, 2, 0, ANY, COMPACT)            \
    X(ne, 2, 0, ANY, COMPACT)            \
    X(gt, 2, 0, ORDERED, COMPACT)        \
    X(ge, 2, 0, ORDERED, COMPACT)        \
    X(both, 2, 0, INTEGER, RARE)         \
    X(either, 2, 0, INTEGER, RARE)       \
    X(just_one, 2, 0, INTEGER, RARE)     \
    X(is_finite, 1, 0, ANY, COMPACT)     \
    X(is_infinite, 1, 0, FLOAT, COMPACT) \
    X(sign_bit, 1, 0, FLOAT, COMPACT)    \
    X(is_close, 2, 3, FLOAT, RARE)

// In whole_numbers.h. Those that divide are listed again in tr_divides.
#define TR_WHOLE_NUMBER_FUNCTIONS(X)        \
    X(bit_and, 2, 0, INTEGER, RARE)         \
    X(bit_or, 2, 0, INTEGER, RARE)          \
    X(bit_xor, 2, 0, INTEGER, RARE)         \
    X(shift_left, 2, 0, INTEGER, RARE)      \
    X(shift_right, 2, 0, INTEGER, RARE)     \
    X(gcd, 2, 0, INTEGER, RARE_HEAVY)       \
    X(trunc_div, 2, 0, ORDERED, HEAVY)      \
    X(floor_div, 2, 0, ORDERED, RARE_HEAVY) \
    X(fmod, 2, 0, ORDERED, RARE_HEAVY)      \
    X(remainder, 2, 0, ORDERED, RARE_HEAVY) \
    X(floor, 1, 0, FLOAT, COMPACT)          \
    X(ceil, 1, 0, FLOAT, COMPACT)           \
    X(trunc, 1, 0, FLOAT, COMPACT)          \
    X(round, 1, 0, FLOAT, COMPACT)          \
    X(frac, 1, 0, FLOAT, COMPACT)           \
    X(round_to_parts, 1, 1, FLOAT, COMPACT) \
    X(round_to_units, 1, 1, FLOAT, RARE)

// In maths.h.
#define TR_MATHS_FUNCTIONS(X)              \
    X(pow, 2, 0, ORDERED, RARE_HEAVY)      \
    X(sqrt, 1, 0, FLOAT, HEAVY)            \
    X(rsqrt, 1, 0, FLOAT, HEAVY)           \
    X(exp, 1, 0, FLOAT, HEAVY)             \
    X(exp2, 1, 0, FLOAT, RARE_HEAVY)       \
    X(expm1, 1, 0, FLOAT, RARE_HEAVY)      \
    X(mul_exp, 2, 0, FLOAT, RARE_HEAVY)    \
    X(log, 1, 0, FLOAT, HEAVY)             \
    X(log2, 1, 0, FLOAT, RARE_HEAVY)       \
    X(log10, 1, 0, FLOAT, RARE_HEAVY)      \
    X(log1p, 1, 0, FLOAT, RARE_HEAVY)      \
    X(xlogy, 2, 0, FLOAT, RARE_HEAVY)      \
    X(logaddexp, 2, 0, FLOAT, RARE_HEAVY)  \
    X(logaddexp2, 2, 0, FLOAT, RARE_HEAVY) \
    X(sin, 1, 0, FLOAT, HEAVY)             \
    X(cos, 1, 0, FLOAT, HEAVY)             \
    X(tan, 1, 0, FLOAT, RARE_HEAVY)        \
    X(asin, 1, 0, FLOAT, RARE_HEAVY)       \
    X(acos, 1, 0, FLOAT, RARE_HEAVY)       \
    X(atan, 1, 0, FLOAT, RARE_HEAVY)       \
    X(sinc, 1, 0, FLOAT, RARE_HEAVY)       \
    X(atan2, 2, 0, FLOAT, RARE_HEAVY)      \
    X(hypot, 2, 0, FLOAT, RARE_HEAVY)      \
    X(direction, 2, 0, FLOAT, RARE_HEAVY)  \
    X(mul_cos, 2, 0, FLOAT, RARE_HEAVY)    \
    X(mul_sin, 2, 0, FLOAT, RARE_HEAVY)    \
    X(angle, 1, 0, FLOAT, COMPACT)         \
    X(tanh, 1, 0, FLOAT, HEAVY)            \
    X(sinh, 1, 0, FLOAT, RARE_HEAVY)       \
    X(cosh, 1, 0, FLOAT, RARE_HEAVY)       \
    X(asinh, 1, 0, FLOAT, RARE_HEAVY)      \
    X(acosh, 1, 0, FLOAT, RARE_HEAVY)      \
    X(atanh, 1, 0, FLOAT, RARE_HEAVY)      \
    X(erf, 1, 0, FLOAT, RARE_HEAVY)        \
    X(erfc, 1, 0, FLOAT, RARE_HEAVY)       \
    X(erfinv, 1, 0, FLOAT, RARE_HEAVY)     \
    X(nan_to_num, 1, 3, FLOAT, COMPACT)

// In activations.h.
#define TR_ACTIVATION_FUNCTIONS(X)             \
    X(threshold, 1, 2, ORDERED, COMPACT)       \
    X(add_relu, 2, 1, FLOAT, COMPACT)          \
    X(leaky_relu, 1, 1, FLOAT, COMPACT)        \
    X(hardsigmoid, 1, 0, FLOAT, COMPACT)       \
    X(hardswish, 1, 0, FLOAT, COMPACT)         \
    X(softshrink, 1, 1, FLOAT, COMPACT)        \
    X(elu, 1, 3, FLOAT, HEAVY)                 \
    X(softplus, 1, 2, FLOAT, HEAVY)            \
    X(sigmoid, 1, 0, FLOAT, HEAVY)             \
    X(silu, 1, 0, FLOAT, HEAVY)                \
    X(gelu, 1, 0, FLOAT, HEAVY)                \
    X(gelu_tanh, 1, 0, FLOAT, HEAVY)           \
    X(swish, 1, 1, FLOAT, RARE_HEAVY)          \
    X(mish, 1, 0, FLOAT, RARE_HEAVY)           \
    X(log_sigmoid, 1, 0, FLOAT, RARE_HEAVY)    \
    X(logit, 1, 2, FLOAT, RARE_HEAVY)          \
    X(clipped_swiglu, 2, 3, FLOAT, RARE_HEAVY) \
    X(glu, 2, 0, FLOAT, RARE_HEAVY)            \
    X(swiglu, 2, 0, FLOAT, HEAVY)              \
    X(geglu, 2, 0, FLOAT, HEAVY)               \
    X(geglu_tanh, 2, 0, FLOAT, HEAVY)

// In gradients.h.
#define TR_GRADIENT_FUNCTIONS(X)                     \
    X(threshold_backward, 2, 1, ORDERED, COMPACT)    \
    X(leaky_relu_backward, 2, 1, FLOAT, COMPACT)     \
    X(prelu_weight_backward, 2, 0, FLOAT, RARE)      \
    X(hardtanh_backward, 2, 2, FLOAT, COMPACT)       \
    X(shrink_backward, 2, 1, FLOAT, COMPACT)         \
    X(hardsigmoid_backward, 2, 0, FLOAT, COMPACT)    \
    X(hardswish_backward, 2, 1, FLOAT, COMPACT)      \
    X(elu_backward, 2, 3, FLOAT, RARE_HEAVY)         \
    X(elu_backward_by_result, 2, 3, FLOAT, RARE)     \
    X(softplus_backward, 2, 2, FLOAT, RARE_HEAVY)    \
    X(sigmoid_backward, 2, 0, FLOAT, COMPACT)        \
    X(tanh_backward, 2, 0, FLOAT, COMPACT)           \
    X(silu_backward, 2, 0, FLOAT, HEAVY)             \
    X(gelu_backward, 2, 0, FLOAT, HEAVY)             \
    X(gelu_tanh_backward, 2, 0, FLOAT, HEAVY)        \
    X(swish_backward, 2, 1, FLOAT, RARE_HEAVY)       \
    X(mish_backward, 2, 0, FLOAT, RARE_HEAVY)        \
    X(log_sigmoid_backward, 2, 0, FLOAT, RARE_HEAVY) \
    X(logit_backward, 2, 2, FLOAT, RARE)             \
    X(geglu_backward, 3, 0, FLOAT, RARE_HEAVY)       \
    X(geglu_tanh_backward, 3, 0, FLOAT, RARE_HEAVY)  \
    X(glu_backward, 3, 0, FLOAT, RARE_HEAVY)         \
    X(swiglu_backward, 3, 0, FLOAT, RARE_HEAVY)

// In losses.h.
#define TR_LOSS_FUNCTIONS(X)                               \
    X(mse_backward, 3, 0, FLOAT, COMPACT)                  \
    X(l1, 2, 0, FLOAT, RARE)                               \
    X(l1_backward, 3, 0, FLOAT, COMPACT)                   \
    X(smooth_l1, 2, 1, FLOAT, RARE)                        \
    X(smooth_l1_backward, 3, 1, FLOAT, COMPACT)            \
    X(bce, 2, 1, FLOAT, RARE_HEAVY)                        \
    X(bce_backward, 3, 1, FLOAT, RARE)                     \
    X(bce_with_logits, 2, 2, FLOAT, RARE_HEAVY)            \
    X(bce_with_logits_backward, 3, 2, FLOAT, RARE_HEAVY)   \
    X(kl_div, 2, 0, FLOAT, RARE_HEAVY)                     \
    X(kl_div_log, 2, 0, FLOAT, RARE_HEAVY)                 \
    X(kl_div_backward, 3, 0, FLOAT, COMPACT)               \
    X(kl_div_log_backward, 3, 0, FLOAT, RARE_HEAVY)        \
    X(kl_div_target_backward, 3, 0, FLOAT, RARE_HEAVY)     \
    X(kl_div_log_target_backward, 3, 0, FLOAT, RARE_HEAVY) \
    X(soft_margin, 2, 0, FLOAT, RARE_HEAVY)                \
    X(soft_margin_backward, 3, 0, FLOAT, RARE_HEAVY)

// In quantisation.h.
#define TR_QUANTISATION_FUNCTIONS(X) \
    X(dequantise, 2, 2, FLOAT, RARE) \
    X(has_level, 1, 4, FLOAT, RARE)  \
    X(fake_quantise, 1, 4, FLOAT, RARE)

#define TR_FURTHER_FUNCTIONS(X)  \
    TR_ARITHMETIC_FUNCTIONS(X)   \
    TR_PREDICATE_FUNCTIONS(X)    \
    TR_WHOLE_NUMBER_FUNCTIONS(X) \
    TR_MATHS_FUNCTIONS(X)        \
    TR_ACTIVATION_FUNCTIONS(X)   \
    TR_GRADIENT_FUNCTIONS(X)     \
    TR_LOSS_FUNCTIONS(X)         \
    TR_QUANTISATION_FUNCTIONS(X)
#define TR_FUNCTIONS(X) TR_BASIC_FUNCTIONS(X) TR_FURTHER_FUNCTIONS(X)

enum {
    TR_LAST_BASIC_FN = TR_BASIC_FN_COUNT - 1,
    TR_FURTHER_FUNCTIONS(TR_FN_ENUMERATOR) TR_FN_COUNT
};

// TR_WORK_<cost> says how soon a function is worth more threads.
typedef enum { TR_LIGHT, TR_HEAVY } tr_cost;
#define TR_WORK_LIGHT TR_LIGHT
#define TR_WORK_COMPACT TR_LIGHT
#define TR_WORK_RARE TR_LIGHT
#define TR_WORK_HEAVY TR_HEAVY
#define TR_WORK_RARE_HEAVY TR_HEAVY

enum {
    TR_DOMAIN_INTEGER = TR_SET(TR_BOOL) | TR_INTEGERS,
    TR_DOMAIN_FLOAT = TR_FLOATS,
    TR_DOMAIN_INEXACT = TR_INEXACT,
    TR_DOMAIN_ORDERED = TR_DOMAIN_INTEGER | TR_FLOATS,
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

// Whether a second input of zero is bad data. The formula then gives 0, and the step reports it.
TR_INLINE bool tr_divides(tr_fn fn, tr_dtype compute)
{
    return (fn == TR_FN_trunc_div || fn == TR_FN_floor_div || fn == TR_FN_fmod ||
            fn == TR_FN_remainder) &&
           !tr_dtype_in(compute, TR_INEXACT);
}

static inline bool tr_is_predicate(tr_fn fn)
{
#define TR_FN_CASE(name, ...) case TR_FN_##name:
    switch (fn) {
        TR_PREDICATE_FUNCTIONS(TR_FN_CASE)
        return true;
    default:
        return false;
    }
}
