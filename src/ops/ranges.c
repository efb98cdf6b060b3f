#include "ops/ranges.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"
#include "plan/steps/sequence.h"

#include <math.h>

__extension__ typedef __int128 wide;

typedef struct {
    tr_number start, end, step;
    tr_range_end bound;
} range;

static bool is_of_integers(const range *r)
{
    return r->start.kind != TR_NUMBER_INEXACT && r->end.kind != TR_NUMBER_INEXACT &&
           r->step.kind != TR_NUMBER_INEXACT;
}

static wide widen(tr_number integer)
{
    return integer.kind == TR_NUMBER_UNSIGNED ? (wide)(uint64_t)integer.bits : integer.bits;
}

static double round_turns(const range *r, double turns)
{
    return r->bound == TR_END_INCLUDED ? floor(turns) + 1 : ceil(turns);
}

// Negative if the step never reaches the end, or takes 2^63 turns or more.
static int64_t count_terms(const range *r)
{
    if (r->step.re == 0 || !isfinite(r->step.re))
        return -1;
    if (!is_of_integers(r)) {
        double turns = (r->end.re - r->start.re) / r->step.re;
        return turns >= 0 && turns < 0x1p63 ? (int64_t)round_turns(r, turns) : -1;
    }
    int sign = r->step.re < 0 ? -1 : 1;
    wide length = sign * (widen(r->end) - widen(r->start));
    wide step = sign * widen(r->step);
    wide count = (length + step - (r->bound == TR_END_EXCLUDED)) / step;
    return length >= 0 && count <= INT64_MAX ? (int64_t)count : -1;
}

// A caller may have counted in f32 and got one more or less: ggml, which then passes f32 scalars,
// and torch-npu for a range that includes its end.
static bool is_f32_count(const range *r, tr_dtype step_dtype, int64_t count)
{
    float turns = ((float)r->end.re - (float)r->start.re) / (float)r->step.re;
    if (r->bound == TR_END_INCLUDED)
        return (double)count == floorf(turns + 1);
    return step_dtype == TR_F32 && (double)count == ceilf(turns);
}

// Takes the length of an output that a client has sized in its own way.
static void follow_output(range *r, tr_dtype step_dtype, const tr_view *out, int64_t *count)
{
    if (out->rank == TR_INFERRED || tr_count(out) == *count)
        return;
    // For integers, torch-npu drops the fractions first.
    range whole = {tr_cast(TR_I64, r->start), tr_cast(TR_I64, r->end), tr_cast(TR_I64, r->step),
                   r->bound};
    if (is_f32_count(r, step_dtype, tr_count(out))) {
        *count = tr_count(out);
    } else if (tr_dtype_in(out->dtype, TR_INTEGERS) && count_terms(&whole) == tr_count(out)) {
        *count = tr_count(out);
        *r = whole;
    }
}

// `line` is out as a vector. An output of any shape will do, if its elements are evenly spaced.
static tr_status declare_line(tr_plan *p, tr_view *out, tr_dtype dtype, int64_t count,
                              tr_view *line)
{
    if (out->rank != TR_INFERRED && tr_count(out) == count &&
        tr_merge_in_place(out, 0, out->rank, line))
        return TR_OK;
    tr_view result = tr_vector_form(dtype, count);
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    *line = *out;
    return TR_OK;
}

tr_status tr_plan_arange(tr_plan *p, const tr_view *start, const tr_view *end, const tr_view *step,
                         tr_range_end bound, tr_view *out)
{
    range r = {tr_value_of(p, start), tr_value_of(p, end), tr_value_of(p, step), bound};
    int64_t count = count_terms(&r);
    if (count < 0)
        return tr_refuse(p, "a step of %g does not lead from %g to %g in fewer than 2^63 terms",
                         r.step.re, r.start.re, r.end.re);
    follow_output(&r, step->dtype, out, &count);
    tr_view line;
    TR_TRY(declare_line(p, out, is_of_integers(&r) ? TR_I64 : TR_F32, count, &line));
    return tr_sequence(p, &line, r.start, r.step);
}

// As in PyTorch, the second half is counted back from the end, so that both ends are exact.
static tr_status space_evenly(tr_plan *p, const tr_view *line, double start, double end)
{
    int64_t count = line->shape[0];
    if (count == 1)
        return tr_fill(p, line, tr_real(start));
    double step = (end - start) / (double)(count - 1);
    tr_view front = tr_slice(line, 0, 0, count / 2, 1);
    tr_view back = tr_slice(line, 0, count - 1, count - count / 2, -1);
    TR_TRY(tr_sequence(p, &front, tr_real(start), tr_real(step)));
    return tr_sequence(p, &back, tr_real(end), tr_real(-step));
}

tr_status tr_plan_linspace(tr_plan *p, const tr_view *start, const tr_view *end, int64_t count,
                           const double *base, tr_view *out)
{
    bool is_complex = tr_dtype_in(start->dtype, TR_COMPLEX) || tr_dtype_in(end->dtype, TR_COMPLEX);
    tr_view line;
    TR_TRY(declare_line(p, out, is_complex ? TR_C64 : TR_F32, count, &line));
    if (is_complex && !tr_dtype_in(line.dtype, TR_COMPLEX))
        return tr_refuse(p, "start or end is complex, but out has dtype %s",
                         tr_dtype_name(line.dtype));
    double ends[] = {tr_value_of(p, start).re, tr_value_of(p, end).re};
    for (int k = 0; k < 2 && tr_dtype_in(line.dtype, TR_INTEGERS); k++)
        ends[k] = trunc(ends[k]);
    if (tr_dtype_in(line.dtype, TR_COMPLEX)) {
        tr_view imaginary = tr_complex_part(&line, 1);
        TR_TRY(space_evenly(p, &imaginary, tr_value_of(p, start).im, tr_value_of(p, end).im));
        line = tr_complex_part(&line, 0);
    }
    if (!base)
        return space_evenly(p, &line, ends[0], ends[1]);
    tr_view exponents;
    tr_view radix;
    TR_TRY(tr_temporary_like(p, line, TR_F64, &exponents));
    TR_TRY(space_evenly(p, &exponents, ends[0], ends[1]));
    TR_TRY(tr_scalar(p, TR_F64, tr_real(*base), &radix));
    return tr_map(p, TR_FN_pow, TR_F64, &line, TR_INPUTS(&radix, &exponents));
}
