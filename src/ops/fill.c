#include "ops/fill.h"

#include "ops/axes.h"
#include "plan/steps/map.h"
#include "plan/steps/sequence.h"

#include <math.h>

// The same elements in a type that the map step selects without converting them.
static tr_view as_bits(const tr_view *view)
{
    static const tr_dtype by_size[] = {
        [1] = TR_U8, [2] = TR_U16, [4] = TR_U32, [8] = TR_U64, [16] = TR_C128};
    tr_view bits = *view;
    bits.dtype = by_size[tr_dtype_size(view->dtype)];
    return bits;
}

// out = value where mask is not zero, and self elsewhere.
static tr_status fill_under(tr_plan *p, const tr_view *out, const tr_view *self,
                            const tr_view *mask, tr_number value)
{
    tr_view filler;
    TR_TRY(tr_scalar(p, out->dtype, value, &filler));
    filler = as_bits(&filler);
    tr_view to = as_bits(out);
    tr_view from = as_bits(self);
    return tr_map(p, TR_FN_masked_fill, to.dtype, &to, TR_INPUTS(&from, mask, &filler));
}

tr_status tr_plan_masked_fill(tr_plan *p, const tr_view *self, const tr_view *mask,
                              const tr_view *value)
{
    if (mask->rank > self->rank || !tr_expands_to(mask, self))
        return tr_refuse(p, "mask of shape %s does not broadcast to self of shape %s",
                         tr_shape_text(mask).text, tr_shape_text(self).text);
    return fill_under(p, self, self, mask, tr_value_of(p, value));
}

// A triangle's mask is constant along each diagonal, so it is a view of one flag for each.
static tr_status make_triangle_mask(tr_plan *p, const tr_view *matrices, tr_triangle kept,
                                    int64_t diagonal, tr_view *mask)
{
    int64_t rows = matrices->shape[matrices->rank - 2];
    int64_t cols = matrices->shape[matrices->rank - 1];
    tr_view flags = {.rank = 1, .shape = {rows - 1 + cols}, .dtype = as_bits(matrices).dtype};
    TR_TRY(tr_temporary(p, &flags));
    bool keeps_lower = kept == TR_KEEP_LOWER;
    int64_t last_lower =
        tr_min64(tr_max64(diagonal, 1 - rows - keeps_lower) - !keeps_lower, cols - 1);
    int64_t lower_count = last_lower + rows;
    tr_view lower = tr_slice(&flags, 0, 0, lower_count, 1);
    tr_view upper = tr_slice(&flags, 0, lower_count, flags.shape[0] - lower_count, 1);
    TR_TRY(tr_fill(p, &lower, tr_integer(!keeps_lower)));
    TR_TRY(tr_fill(p, &upper, tr_integer(keeps_lower)));
    tr_view first_row = tr_slice(&flags, 0, rows - 1, cols, 1);
    *mask = tr_insert_axis(&first_row, 0, rows);
    mask->stride[0] = -1;
    return TR_OK;
}

tr_status tr_plan_triangle(tr_plan *p, const tr_view *self, tr_triangle kept, int64_t diagonal,
                           tr_view *out)
{
    TR_TRY(tr_check_rank(p, self, 2, TR_MAX_RANK));
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view mask;
    TR_TRY(make_triangle_mask(p, out, kept, diagonal, &mask));
    return fill_under(p, out, self, &mask, tr_integer(0));
}

__extension__ typedef __int128 wide;

typedef struct {
    tr_number start, end, step;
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

// Negative if the step never reaches the end, or takes 2^63 turns or more.
static int64_t count_terms(const range *r)
{
    if (r->step.re == 0 || !isfinite(r->step.re))
        return -1;
    if (!is_of_integers(r)) {
        double turns = (r->end.re - r->start.re) / r->step.re;
        return turns >= 0 && turns < 0x1p63 ? (int64_t)ceil(turns) : -1;
    }
    int sign = r->step.re < 0 ? -1 : 1;
    wide length = sign * (widen(r->end) - widen(r->start));
    wide step = sign * widen(r->step);
    wide count = (length + step - 1) / step;
    return length >= 0 && count <= INT64_MAX ? (int64_t)count : -1;
}

// A caller that passes f32 scalars, as ggml does, may have counted in f32 and got one more or less.
static bool is_f32_count(const range *r, const tr_view *out)
{
    float turns = ((float)r->end.re - (float)r->start.re) / (float)r->step.re;
    return out->rank != TR_INFERRED && (double)tr_count(out) == ceilf(turns);
}

tr_status tr_plan_arange(tr_plan *p, const tr_view *start, const tr_view *end, const tr_view *step,
                         tr_view *out)
{
    range r = {tr_value_of(p, start), tr_value_of(p, end), tr_value_of(p, step)};
    int64_t count = count_terms(&r);
    if (count < 0)
        return tr_refuse(p, "a step of %g does not lead from %g to %g in fewer than 2^63 terms",
                         r.step.re, r.start.re, r.end.re);
    if (step->dtype == TR_F32 && is_f32_count(&r, out))
        count = tr_count(out);
    tr_view result = {.rank = 1, .shape = {count}, .dtype = is_of_integers(&r) ? TR_I64 : TR_F32};
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE | TR_OUT_ANY_ONES));
    return tr_sequence(p, out, r.start, r.step);
}
