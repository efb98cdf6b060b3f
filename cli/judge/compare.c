#include "judge/compare.h"

#include "case/data.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double largest_f16 = 65504, least_f16_overflow = 65520;

static bool is_double(tr_dtype dtype)
{
    return dtype == TR_F64 || dtype == TR_C128;
}

// The distance between neighbouring values of a dtype, at this size.
static double ulp_at(tr_dtype dtype, double size)
{
    if (!tr_dtype_in(dtype, TR_INEXACT))
        return 1;
    int digits = dtype == TR_F16 ? 11 : dtype == TR_BF16 ? 8 : is_double(dtype) ? 53 : 24;
    int least = dtype == TR_F16 ? -14 : is_double(dtype) ? -1022 : -126;
    int exponent = size > 0 && isfinite(size) ? ilogb(size) : least;
    return ldexp(1, (exponent < least ? least : exponent) - digits + 1);
}

static double size_of(tr_number number)
{
    double size = hypot(number.re, number.im);
    return isfinite(size) ? size : 0;
}

// f64 only if nothing says that a narrower type may be in use.
static tr_dtype compute_dtype(const tr_scene *scene, const tr_operand *out)
{
    bool has_double = false;
    for (const tr_operand *in = scene->operand; in < scene->operand + scene->operands; in++) {
        if (in->kind == TR_PARAM_OUT || !tr_dtype_in(in->spec->dtype, TR_INEXACT))
            continue;
        if (!is_double(in->spec->dtype))
            return TR_F32;
        has_double = true;
    }
    return has_double && is_double(out->spec->dtype) ? TR_F64 : TR_F32;
}

// The element of a dense input that broadcasting pairs with an output's; -1 if there is none.
static int64_t broadcast_index(const tr_tensor_spec *in, const tr_tensor_spec *out, int64_t index)
{
    int64_t place = 0, stride = 1;
    for (int back = 1; back <= in->rank; back++) {
        int64_t extent = in->shape[in->rank - back];
        int64_t whole = back <= out->rank ? out->shape[out->rank - back] : 1;
        if (extent != 1 && extent != whole)
            return -1;
        place += index % whole % extent * stride;
        stride *= extent;
        index /= whole;
    }
    return place;
}

static double operand_terms(const tr_scene *scene, const tr_operand *out, int64_t index)
{
    int count = 0;
    double largest = 0, factor = 1;
    for (const tr_operand *in = scene->operand; in < scene->operand + scene->operands; in++) {
        bool is_term = in->input && (!scene->c->op->is_foreach || in->member == out->member);
        int64_t place = is_term ? broadcast_index(in->spec, out->spec, index) : -1;
        if (place >= 0) {
            largest = fmax(largest, size_of(tr_get(in->spec->dtype, in->input, place)));
            count++;
        }
    }
    for (int i = 0; i < scene->c->op->params; i++) {
        tr_param_kind kind = scene->c->op->param[i].kind;
        int member = kind == TR_PARAM_SCALARS ? out->member : 0;
        if (tr_member_kind(kind) == TR_PARAM_SCALAR && member < scene->c->spec[i].tensors) {
            factor = fmax(factor, size_of(scene->c->spec[i].tensor[member].data.value[0]));
            count++;
        }
    }
    return count > 1 ? largest * factor : 0;
}

static double parameter_terms(const tr_scene *scene, const tr_operand *out, int64_t index)
{
    double largest = 0;
    for (const tr_operand *in = scene->operand; in < scene->operand + scene->operands; in++) {
        bool is_term = in->kind == TR_PARAM_IN && tr_dtype_in(in->spec->dtype, TR_INEXACT);
        int64_t place = is_term && in->input ? broadcast_index(in->spec, out->spec, index) : -1;
        if (place >= 0)
            largest = fmax(largest, size_of(tr_get(in->spec->dtype, in->input, place)));
    }
    for (int i = 0; i < scene->c->op->params; i++)
        if (scene->c->op->param[i].kind == TR_PARAM_REAL)
            largest = fmax(largest, size_of(tr_real(scene->c->spec[i].real)));
    return largest;
}

static double largest_in(const tr_tensor_spec *spec, const char *dense)
{
    double largest = 0;
    for (int64_t i = 0, count = tr_spec_count(spec); dense && i < count; i++)
        largest = fmax(largest, size_of(tr_get(spec->dtype, dense, i)));
    return largest;
}

// Integer inputs are indices and counts as often as they are terms, so they are left out.
static double largest_terms(const tr_scene *scene, tr_operand *out)
{
    if (out->largest == 0) {
        out->largest = fmax(DBL_TRUE_MIN, largest_in(out->spec, out->want));
        for (const tr_operand *in = scene->operand; in < scene->operand + scene->operands; in++)
            if (tr_dtype_in(in->spec->dtype, TR_INEXACT))
                out->largest = fmax(out->largest, largest_in(in->spec, in->input));
    }
    return out->largest;
}

static double absolute_terms(tr_scene *scene, const tr_operand *out, int64_t index)
{
    if (!out->terms)
        tr_expect_terms(scene);
    return size_of(tr_get(tr_wide_dtype(out), out->terms, index));
}

static double terms_at(tr_scene *scene, const tr_operand *out, int64_t index)
{
    switch (scene->c->tolerance.terms) {
    case TR_TERMS_OPERANDS:
        return operand_terms(scene, out, index);
    case TR_TERMS_ABSOLUTE:
        return absolute_terms(scene, out, index);
    case TR_TERMS_PARAMETERS:
        return parameter_terms(scene, out, index);
    case TR_TERMS_LARGEST:
        return largest_terms(scene, &scene->operand[out - scene->operand]);
    default:
        return 0;
    }
}

static double allowed_at_size(const tr_scene *scene, const tr_operand *out, double want,
                              double terms)
{
    const tr_tolerance *tolerance = &scene->c->tolerance;
    if (tolerance->rtol > 0 || tolerance->atol > 0)
        return tolerance->atol + tolerance->rtol * want;
    tr_dtype compute = compute_dtype(scene, out);
    double epsilon = compute == TR_F64 ? DBL_EPSILON : FLT_EPSILON;
    double allowed = tolerance->ulps * fmax(epsilon * fmax(want, terms), ulp_at(compute, 0));
    bool is_rounded = tr_dtype_in(out->spec->dtype, TR_HALVES);
    return is_rounded ? allowed + ulp_at(out->spec->dtype, want) : allowed;
}

double tr_allowed_error(tr_scene *scene, const tr_operand *out, int64_t index)
{
    double want = size_of(tr_get(out->spec->dtype, out->want, index));
    return allowed_at_size(scene, out, want, terms_at(scene, out, index));
}

bool tr_must_be_exact(const tr_case *c, const tr_operand *out)
{
    const tr_tolerance *tolerance = &c->tolerance;
    return !tr_dtype_in(out->spec->dtype, TR_INEXACT) ||
           (tolerance->ulps == 0 && tolerance->rtol == 0 && tolerance->atol == 0);
}

static bool same_part(double a, double b)
{
    return (isnan(a) && isnan(b)) || (a == b && !signbit(a) == !signbit(b));
}

static bool is_same(tr_dtype dtype, const char *got, const char *want, int64_t index)
{
    // A bool that was never written reads as true.
    if (dtype == TR_BOOL)
        return got[index] == want[index];
    tr_number a = tr_get(dtype, got, index), b = tr_get(dtype, want, index);
    if (!tr_dtype_in(dtype, TR_INEXACT))
        return a.bits == b.bits;
    return same_part(a.re, b.re) && same_part(a.im, b.im);
}

static bool is_finite(tr_number number)
{
    return isfinite(number.re) && isfinite(number.im);
}

static double distance(tr_dtype dtype, tr_number got, tr_number want)
{
    if (!tr_dtype_in(dtype, TR_INEXACT)) {
        bool is_above =
            dtype == TR_U64 ? (uint64_t)got.bits > (uint64_t)want.bits : got.bits > want.bits;
        uint64_t difference = (uint64_t)got.bits - (uint64_t)want.bits;
        return (double)(is_above ? difference : -difference);
    }
    return hypot(got.re - want.re, got.im - want.im);
}

// An f16 infinity stands for any value past the largest, so the error is the distance from the
// result in f32 to the values that `got` may stand for.
static bool overflows_alike(tr_scene *scene, const tr_operand *out, double got, double want,
                            int64_t index)
{
    if (isinf(want)) {
        if (!out->wide)
            tr_expect_wide(scene);
        double wide = tr_get(TR_F32, out->wide, index).re;
        want = copysign(fmax(fabs(wide), least_f16_overflow), want);
    }
    double error = isinf(got) ? least_f16_overflow - copysign(1, got) * want : fabs(got - want);
    return error <=
           allowed_at_size(scene, out, fmin(fabs(want), largest_f16), terms_at(scene, out, index));
}

static bool is_close(tr_scene *scene, const tr_operand *out, tr_number got, int64_t index)
{
    tr_dtype dtype = out->spec->dtype;
    tr_number want = tr_get(dtype, out->want, index);
    // Libraries differ in which complex infinities become NaN.
    if (tr_dtype_in(dtype, TR_COMPLEX) && !is_finite(want))
        return !is_finite(got);
    if (dtype == TR_F16 && (isinf(want.re) || isinf(got.re)))
        return overflows_alike(scene, out, got.re, want.re, index);
    double error = distance(dtype, got, want);
    return error <= allowed_at_size(scene, out, size_of(want), 0) ||
           error <= tr_allowed_error(scene, out, index);
}

static bool report(tr_scene *scene, const tr_operand *out, const char *got, int64_t index,
                   int64_t wrong, tr_result *result)
{
    tr_dtype dtype = out->spec->dtype;
    const char *name = out->name;
    int64_t at[TR_SPEC_RANK], rest = index;
    for (int axis = out->spec->rank - 1; axis >= 0; axis--) {
        at[axis] = rest % out->spec->shape[axis];
        rest /= out->spec->shape[axis];
    }
    tr_dtype shown = dtype == TR_BOOL ? TR_U8 : dtype;
    tr_number has = tr_get(shown, got, index), want = tr_get(shown, out->want, index);
    double ulp = ulp_at(dtype, size_of(want));
    tr_buffer text = {0};
    tr_append(&text, "%s", name);
    tr_print_integers(&text, at, out->spec->rank);
    tr_append(&text, " is ");
    tr_print_number(&text, shown, has);
    tr_append(&text, ", expected ");
    tr_print_number(&text, shown, want);
    tr_conclude(result, TR_WRONG_VALUE, name,
                "%s: off by %.4g ulps of %s, where %.4g are allowed; %" PRId64 " of %" PRId64
                " elements are wrong",
                text.text, distance(shown, has, want) / ulp, tr_dtype_name(dtype),
                tr_must_be_exact(scene->c, out) ? 0 : tr_allowed_error(scene, out, index) / ulp,
                wrong, tr_spec_count(out->spec));
    tr_buffer_release(&text);
    return false;
}

bool tr_compare_output(tr_scene *scene, const tr_operand *out, const char *got, tr_result *result)
{
    if (memcmp(got, out->want, (size_t)out->bytes) == 0)
        return true;
    tr_dtype dtype = out->spec->dtype;
    bool is_exact = tr_must_be_exact(scene->c, out);
    int64_t first = 0, wrong = 0, size = tr_dtype_size(dtype);
    for (int64_t i = tr_spec_count(out->spec) - 1; i >= 0; i--) {
        if ((dtype != TR_I4 && memcmp(got + i * size, out->want + i * size, (size_t)size) == 0) ||
            is_same(dtype, got, out->want, i) ||
            (!is_exact && is_close(scene, out, tr_get(dtype, got, i), i)))
            continue;
        first = i;
        wrong++;
    }
    return !wrong || report(scene, out, got, first, wrong, result);
}
