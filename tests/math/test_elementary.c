// The error bounds that math/elementary.h and lane_f32.h state, against libm in f64. With the
// argument "all" it tries every f32, which takes many minutes.
#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/lane_math.h"
#include "support/testing.h"

#include <float.h>

typedef struct {
    const char *name;
    lane (*ours)(lane x);
    double (*exact)(double x);
    float least, most;
    double ulps, ulps_per_square;
    bool may_flush;
} claim;

// A prime, so that the samples' low bits take all patterns.
static uint32_t spacing = 4099;

static double error_in_ulps(const claim *c, float got, double exact)
{
    float rounded = (float)exact;
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(rounded))
        return INFINITY;
    if (got == rounded || (c->may_flush && got == 0 && exact < FLT_MIN))
        return 0;
    if (exact == 0 || isinf(exact))
        return INFINITY;
    return fabs(got - exact) / ldexp(FLT_EPSILON, ilogb(fmax(fabs(exact), FLT_MIN)));
}

static void check_at(const claim *c, float x)
{
    if (x < c->least || x > c->most)
        return;
    float got = c->ours(lane_of(x))[LANES - 1];
    double error = error_in_ulps(c, got, c->exact(x));
    double reach = x < 0 ? fmin(-x, 13) : 0;
    if (error > c->ulps + c->ulps_per_square * reach * reach)
        fail_msg("%s(%.9g) is %.9g, not %.9g: %g ulp", c->name, x, got, c->exact(x), error);
}

static void check(void **state)
{
    // Where results overflow, underflow or change formula.
    const float edges[] = {0,  FLT_MIN, 0.70710678F, 1,       10,      13,      87.3365F,
                           88, 88.376F, 88.722839F,  103.28F, 103.97F, FLT_MAX, INFINITY};
    for (size_t k = 0; k < TR_COUNT_OF(edges); k++)
        for (int away = -64; away <= 64; away++) {
            float x = tr_f32_from_bits(tr_f32_bits(edges[k]) + away);
            check_at(*state, x);
            check_at(*state, -x);
        }
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += spacing)
        check_at(*state, tr_f32_from_bits((uint32_t)bits));
}

static double normal_cdf(double x)
{
    return erfc(-x / M_SQRT2) / 2;
}

// Newton's method, which from 0 rises to the root.
static double inverse_erf(double x)
{
    if (!(fabs(x) < 1))
        return fabs(x) == 1 ? x * INFINITY : NAN;
    double y = 0;
    double step;
    do {
        step = (fabs(x) - erf(y)) * exp(y * y) / M_2_SQRTPI;
        y += step;
    } while (step > 1e-9 * y);
    return copysign(y, x);
}

static double one_plus_decay(double x)
{
    return 1 + exp(-x);
}

#if VEC_IS_CURRENT
static void check_power(float x, float y)
{
    float got = lane_pow(lane_of(x), lane_of(y))[LANES - 1];
    double exact = pow((double)x, (double)y);
    if (error_in_ulps(&(claim){0}, got, exact) > 0.55)
        fail_msg("pow(%.9g, %.9g) is %.9g, not %.9g", x, y, got, exact);
}

static void powers_are_nearly_exact(void **state)
{
    (void)state;
    const float special[] = {0,           0x1p-149F, 0.5F,    1,        2,  3,
                             0x1p23F + 1, 0x1p24F,   FLT_MAX, INFINITY, NAN};
    for (size_t i = 0; i < 2 * TR_COUNT_OF(special); i++)
        for (size_t k = 0; k < 2 * TR_COUNT_OF(special); k++)
            check_power(i % 2 ? -special[i / 2] : special[i / 2],
                        k % 2 ? -special[k / 2] : special[k / 2]);
    // The exponents carry each base over the whole range of results.
    for (uint32_t bits = 1; bits < 0x7f800000; bits += spacing) {
        float x = tr_f32_from_bits(bits), near_one = 1 + (float)(bits % 4001 - 2000.0) / 4099;
        double reach = bits % 283 - 152.5;
        check_power(x, (float)(reach / log2((double)x)));
        check_power(near_one, (float)(reach / log2((double)near_one)));
        check_power(-near_one, (float)(bits % 41 - 20.0));
    }
}
#endif

#define CLAIM(function, ...)                          \
    {                                                 \
#function, check, NULL, NULL, &(claim)        \
        {                                             \
#function, function, .exact = __VA_ARGS__ \
        }                                             \
    }

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "all") == 0)
        spacing = 1;
    const struct CMUnitTest tests[] = {
        CLAIM(lane_exp, exp, -INFINITY, INFINITY, .ulps = 1.5),
        CLAIM(lane_exp_bounded, exp, -INFINITY, 88, .ulps = 1.5, .may_flush = true),
        CLAIM(lane_expm1, expm1, -INFINITY, INFINITY, .ulps = 2),
        CLAIM(lane_tanh, tanh, -INFINITY, INFINITY, .ulps = 3),
        CLAIM(lane_log, log, -INFINITY, INFINITY, .ulps = 1.5),
        CLAIM(lane_log1p_unit, log1p, 0, 1, .ulps = 3),
        CLAIM(lane_erf, erf, -INFINITY, INFINITY, .ulps = 6),
        CLAIM(lane_erfc, erfc, -INFINITY, INFINITY, .ulps = 6),
        CLAIM(lane_erfinv, inverse_erf, -INFINITY, INFINITY, .ulps = 6),
        CLAIM(lane_normal_cdf, normal_cdf, -INFINITY, INFINITY, 4, .ulps_per_square = 2,
              .may_flush = true),
        CLAIM(lane_one_plus_decay, one_plus_decay, -88.3F, INFINITY, .ulps = 2),
#if VEC_IS_CURRENT
        CLAIM(lane_exp2, exp2, -INFINITY, INFINITY, .ulps = 1.5),
        CLAIM(lane_log2, log2, -INFINITY, INFINITY, .ulps = 2.5),
        CLAIM(lane_log10, log10, -INFINITY, INFINITY, .ulps = 0.51),
        CLAIM(lane_sin, sin, -NEAR_ANGLE, NEAR_ANGLE, .ulps = 2.5),
        CLAIM(lane_cos, cos, -NEAR_ANGLE, NEAR_ANGLE, .ulps = 2.5),
        CLAIM(lane_sin, sin, -INFINITY, INFINITY, .ulps = 3.5),
        CLAIM(lane_cos, cos, -INFINITY, INFINITY, .ulps = 3.5),
        cmocka_unit_test(powers_are_nearly_exact),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
