// tr_read and tr_write against the definitions of the types, and the cast kernels against both.
#include "aclnnop/aclnn_cast.h"
#include "backend/cpu/cpu.h"
#include "support/tensor.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    tr_dtype dtype;
    int fraction_bits, bias;
    unsigned infinity;
} half_format;
static const half_format HALVES[] = {{TR_F16, 10, 15, 0x7C00}, {TR_BF16, 7, 127, 0x7F80}};
enum { SIGN = 0x8000, PATTERNS = 1 << 16 };

// IEEE 754's formula for a finite value. For the bits of infinity it gives the power of two that
// would come next, which is what rounding measures against.
static double formula(const half_format *f, unsigned bits)
{
    int exponent = (int)(bits & ~SIGN) >> f->fraction_bits;
    double fraction = ldexp(bits & ((1U << f->fraction_bits) - 1), -f->fraction_bits);
    double size = exponent ? ldexp(1 + fraction, exponent - f->bias) : ldexp(fraction, 1 - f->bias);
    return bits & SIGN ? -size : size;
}

// Tells the zeros apart, but not the NaNs.
static bool same_double(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void every_16_bit_float_is_read_exactly(void **state)
{
    (void)state;
    for (const half_format *f = HALVES; f < HALVES + 2; f++)
        for (unsigned bits = 0; bits < PATTERNS; bits++) {
            double expected = formula(f, bits);
            if ((bits & ~SIGN) >= f->infinity)
                expected = (bits & ~SIGN) == f->infinity ? copysign(INFINITY, expected) : NAN;
            assert_true(same_double(tr_read(f->dtype, &(uint16_t){bits}).re, expected));
        }
}

// Casts `in` on each instruction set. Every element must be what tr_write makes of it.
static void check_kernels(const tensor *in, tr_dtype to)
{
    int64_t count = tr_count(&in->view);
    tensor out = tensor_new(DENSE(to, count));
    for (int variant = 0; use_cpu_variant(variant); variant++) {
        assert_ok(RUN_OP(NULL, aclnnCast, in->acl, tr_dtype_to_acl(to), out.acl));
        for (int64_t i = 0; i < count; i++) {
            tr_number given = tensor_get(in, i), got = tensor_get(&out, i);
            tr_number expected = tr_cast(to, given);
            if (tr_dtype_in(to, TR_INEXACT)
                    ? !same_double(got.re, expected.re) || !same_double(got.im, expected.im)
                    : got.bits != expected.bits)
                fail_msg("%s: element %lld, %a, of %s became the %s %a, not %a", tr_cpu_isa(),
                         (long long)i, given.re, view_text(&in->view).text, tr_dtype_name(to),
                         got.re, expected.re);
        }
        assert_true(only_elements_were_written(&out));
    }
    tensor_free(out);
}

// Each finite value, the tie between it and the next, and the tie's neighbours in `from`.
static void check_rounding(const half_format *f, tr_dtype from)
{
    tensor in = tensor_new(DENSE(from, (int64_t)f->infinity * 2 * 4));
    int64_t count = 0;
    for (unsigned low = 0; low < PATTERNS; low++) {
        if ((low & ~SIGN) >= f->infinity)
            continue;
        double value = formula(f, low), next = formula(f, low + 1), tie = (value + next) / 2;
        float far = (float)copysign(INFINITY, next);
        double under = from == TR_F32 ? nextafterf((float)tie, 0) : nextafter(tie, 0);
        double over = from == TR_F32 ? nextafterf((float)tie, far) : nextafter(tie, far);
        const double input[] = {value, under, tie, over};
        const unsigned expected[] = {low, low, low + low % 2, low + 1};
        for (int i = 0; i < 4; i++) {
            uint16_t bits;
            tr_write(f->dtype, &bits, tr_real(input[i]));
            assert_int_equal(bits, expected[i]);
            tensor_set(&in, count++, tr_real(input[i]));
        }
    }
    check_kernels(&in, f->dtype);
    tensor_free(in);
}

static void halves_round_once_to_the_nearest_even(void **state)
{
    (void)state;
    for (const half_format *f = HALVES; f < HALVES + 2; f++) {
        check_rounding(f, TR_F32);
        check_rounding(f, TR_F64);
    }
}

static void every_16_bit_input_casts_to_every_type(void **state)
{
    (void)state;
    for (tr_dtype from = 0; from < TR_I4; from++) {
        if (tr_dtype_size(from) != 2)
            continue;
        tensor in = tensor_new(DENSE(from, PATTERNS));
        for (unsigned bits = 0; bits < PATTERNS; bits++)
            ((uint16_t *)in.data)[bits] = bits;
        for (tr_dtype to = 0; to < TR_I4; to++)
            check_kernels(&in, to);
        tensor_free(in);
    }
}

static void special_values_convert_as_defined(void **state)
{
    (void)state;
    assert_int_equal(tr_cast(TR_I32, tr_real(-2.9)).bits, -2);
    assert_int_equal(tr_cast(TR_I32, tr_real(1e10)).bits, INT32_MAX);
    assert_int_equal(tr_cast(TR_I64, tr_real(-INFINITY)).bits, INT64_MIN);
    assert_int_equal(tr_cast(TR_I64, tr_real(NAN)).bits, 0);
    assert_int_equal(tr_cast(TR_U32, tr_real(-5)).bits, 0);
    assert_int_equal(tr_cast(TR_U8, tr_real(257.5)).bits, 1);
    assert_int_equal(tr_cast(TR_U8, tr_integer(-1)).bits, 255);
    assert_int_equal(tr_cast(TR_I8, tr_integer(384)).bits, -128);
    assert_int_equal(tr_cast(TR_U64, tr_real(0x1.8p63)).bits, 3ULL << 62);
    assert_int_equal(tr_cast(TR_I64, tr_integer(INT64_MAX)).bits, INT64_MAX);
    assert_int_equal(tr_cast(TR_BOOL, tr_integer(256)).bits, 1);
    assert_int_equal(tr_cast(TR_BOOL, tr_real(NAN)).bits, 1);
    assert_int_equal(tr_cast(TR_BOOL, tr_real(-0.0)).bits, 0);
    assert_int_equal(tr_cast(TR_BOOL, tr_complex(0, 1e-300)).bits, 1);
    assert_int_equal(tr_read(TR_BOOL, &(uint8_t){2}).bits, 1);
    assert_true(tr_cast(TR_F32, tr_complex(3, 4)).re == 3);
    assert_true(tr_cast(TR_F32, tr_unsigned(UINT64_MAX)).re == 0x1p64);
    assert_true(tr_cast(TR_F32, tr_real(-1e39)).re == -INFINITY);
    assert_true(tr_cast(TR_F16, tr_integer(65520)).re == INFINITY);
    assert_true(isnan(tr_cast(TR_F16, tr_real(NAN)).re) &&
                isnan(tr_cast(TR_BF16, tr_real(NAN)).re));
    // Just over a tie, by a bit that passing through a double would lose.
    assert_true(tr_cast(TR_F32, tr_integer((1LL << 60) + (1LL << 36) + 1)).re == 0x1.000002p60);
    assert_true(tr_cast(TR_BF16, tr_integer((1LL << 60) + (1LL << 52) + 1)).re == 0x1.02p60);
}

static tr_number special_value(int64_t i)
{
    static const double reals[] = {0,        0.5,       1.5,      2.5,   127.9,   128,
                                   255.5,    256,       65504,    65520, 0x1p31,  0x1p31 - 0.5,
                                   0x1p32,   0x1p63,    0x1p64,   1e30,  FLT_MAX, DBL_MAX,
                                   0x1p-149, 0x1p-1074, INFINITY, NAN};
    static const int64_t integers[] = {1,
                                       257,
                                       2049,
                                       (1 << 24) + 1,
                                       (1 << 30) + (1 << 22) + 1,
                                       INT32_MAX,
                                       UINT32_MAX,
                                       (1LL << 53) + 1,
                                       (1LL << 60) + (1LL << 36) + 1,
                                       (1LL << 60) + (1LL << 52) + 1,
                                       INT64_MAX};
    // 67 values in a cycle, so that each comes to every lane of a vector.
    int64_t k = i % (2 * (int64_t)(TR_COUNT_OF(reals) + TR_COUNT_OF(integers)) + 1);
    int sign = k % 2 ? -1 : 1;
    size_t place = k / 2;
    if (place < TR_COUNT_OF(reals))
        return tr_complex(sign * reals[place], reals[i % 3]);
    place -= TR_COUNT_OF(reals);
    return tr_integer(place < TR_COUNT_OF(integers) ? sign * integers[place] : INT64_MIN);
}

static void special_values_cast_between_all_types(void **state)
{
    (void)state;
    for (tr_dtype from = 0; from < TR_I4; from++)
        for (int64_t step = 1; step <= 2; step++) {
            tensor in = tensor_new(strided_by(DENSE(from, 67L * 33), step));
            for (int64_t i = 0; i < in.view.shape[0]; i++)
                tensor_set(&in, i, special_value(i));
            for (tr_dtype to = 0; to < TR_I4; to++)
                check_kernels(&in, to);
            tensor_free(in);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_16_bit_float_is_read_exactly),
        cmocka_unit_test(halves_round_once_to_the_nearest_even),
        cmocka_unit_test(every_16_bit_input_casts_to_every_type),
        cmocka_unit_test(special_values_convert_as_defined),
        cmocka_unit_test(special_values_cast_between_all_types),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
