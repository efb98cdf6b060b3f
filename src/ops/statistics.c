#include "ops/statistics.h"

#include "ops/arrange.h"
#include "ops/extremes.h"
#include "plan/steps/map.h"
#include "plan/steps/scatter.h"

#include <math.h>

tr_status tr_plan_variance(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                           int64_t correction, bool keeps_dims, tr_view *out, tr_view *mean)
{
    tr_reduced r;
    tr_reduced center;
    TR_TRY(tr_declare_reduced(p, self, dims, keeps_dims, self->dtype, out, &r));
    if (mean)
        TR_TRY(tr_declare_reduced(p, self, dims, keeps_dims, self->dtype, mean, &center));
    // As in PyTorch, the squares of f32 values are taken in f64, where they cannot overflow.
    tr_dtype dtype = self->dtype == TR_F32 ? TR_F64 : self->dtype;
    return tr_reduce_pair(p, &r.out, mean ? &center.out : NULL, &r.in,
                          (tr_reduce_params){reduction, r.axes, dtype, {(double)correction}});
}

tr_status tr_plan_log_sum_exp(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                              tr_view *out)
{
    tr_dtype dtype = tr_dtype_in(self->dtype, TR_FLOATS) ? self->dtype : TR_F32;
    tr_reduced r;
    TR_TRY(tr_declare_reduced(p, self, dims, keeps_dims, dtype, out, &r));
    return tr_reduce(p, &r.out, &r.in,
                     (tr_reduce_params){TR_REDUCE_LOG_SUM_EXP, r.axes, dtype, {0}});
}

// The first rows * cols elements of a vector, as a matrix.
static tr_view first_rows(const tr_view *vector, int64_t rows, int64_t cols)
{
    const tr_view whole = tr_slice(vector, 0, 0, rows * cols, 1);
    return tr_split_axis(&whole, 0, rows);
}

// Each part of a long list fills its own row of totals, so that threads can share the work.
static tr_status add_in_parts(tr_plan *p, const tr_view *totals, const tr_view *bins,
                              const tr_view *weights)
{
    int64_t parts = totals->shape[0];
    int64_t each = bins->shape[0] / parts;
    const tr_view bin_rows = first_rows(bins, parts, each);
    const tr_view weight_rows = first_rows(weights, parts, each);
    TR_TRY(tr_scatter(p, totals, &weight_rows, &bin_rows, 1, TR_SCATTER_ADD));
    const tr_view first = tr_entry(totals, 0, 0);
    const tr_view last_bins = tr_slice(bins, 0, parts * each, bins->shape[0] % parts, 1);
    const tr_view last_weights = tr_slice(weights, 0, parts * each, bins->shape[0] % parts, 1);
    return tr_scatter(p, &first, &last_weights, &last_bins, 0, TR_SCATTER_ADD);
}

// Adds each weight, in `dtype`, to the entry of out that its bin names.
static tr_status add_to_bins(tr_plan *p, const tr_view *out, tr_view bins, tr_view weights,
                             tr_dtype dtype)
{
    enum { MOST_PARTS = 16, LEAST_PART = 4096, WEIGHTS_PER_TOTAL = 16, LINE_OF_TOTALS = 16 };
    bool is_narrow = tr_dtype_size(bins.dtype) <= 2 || bins.dtype == TR_I32;
    TR_TRY(tr_as_dtype(p, &bins, is_narrow ? TR_I32 : TR_I64, &bins));
    TR_TRY(tr_as_dtype(p, &weights, dtype, &weights));
    weights = tr_expand(&weights, &bins);
    int64_t length = out->shape[0];
    int64_t parts = tr_min64(bins.shape[0] / WEIGHTS_PER_TOTAL / tr_max64(length, 1),
                             tr_min64(bins.shape[0] / LEAST_PART, MOST_PARTS));
    tr_view totals;
    if (parts < 2) {
        TR_TRY(tr_filled(p, *out, dtype, 0, &totals));
        TR_TRY(tr_scatter(p, &totals, &weights, &bins, 0, TR_SCATTER_ADD));
        return tr_assign(p, out, &totals);
    }
    // The gaps keep threads off each other's cache lines.
    TR_TRY(tr_filled(p, (tr_view){.rank = 2, .shape = {parts, length + LINE_OF_TOTALS}}, dtype, 0,
                     &totals));
    totals = tr_slice(&totals, 1, 0, length, 1);
    TR_TRY(add_in_parts(p, &totals, &bins, &weights));
    const tr_view sums = tr_insert_axis(out, 0, 1);
    return tr_reduce(p, &sums, &totals, (tr_reduce_params){TR_REDUCE_SUM, 1U << 0, dtype, {0}});
}

tr_status tr_plan_bincount(tr_plan *p, const tr_view *self, const tr_view *weights,
                           int64_t least_length, tr_view *out)
{
    TR_TRY(tr_check_rank(p, self, 1, 1));
    if (weights)
        TR_TRY(tr_check_same_shape(p, self, weights));
    tr_view result = {.rank = 1,
                      .shape = {tr_max64(least_length, out->rank == 1 ? out->shape[0] : 0)}};
    result.dtype = !weights ? TR_I64 : weights->dtype == TR_F32 ? TR_F32 : TR_F64;
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    if (tr_count(out) == 0 && tr_count(self) != 0)
        return tr_refuse(p, "out is empty; it needs an entry for each value up to self's largest");
    if (weights)
        return add_to_bins(p, out, *self, *weights, TR_F64);
    tr_view one;
    TR_TRY(tr_scalar(p, TR_I64, tr_integer(1), &one));
    return add_to_bins(p, out, *self, one, TR_I64);
}

typedef struct {
    tr_view low, high;
} range;

// The extremes of x, moved 1 apart each if they are equal.
static tr_status range_of_data(tr_plan *p, const tr_view *x, range *r)
{
    tr_view margin;
    TR_TRY(tr_temporary_like(p, (tr_view){0}, x->dtype, &r->low));
    TR_TRY(tr_temporary_like(p, r->low, x->dtype, &r->high));
    TR_TRY(tr_temporary_like(p, r->low, x->dtype, &margin));
    TR_TRY(tr_plan_both_extremes(p, x, TR_ALL_DIMS, false, &r->low, &r->high));
    TR_TRY(tr_map(p, TR_FN_eq, x->dtype, &margin, TR_INPUTS(&r->low, &r->high)));
    TR_TRY(tr_map(p, TR_FN_sub, x->dtype, &r->low, TR_INPUTS(&r->low, &margin)));
    return tr_map(p, TR_FN_add, x->dtype, &r->high, TR_INPUTS(&r->high, &margin));
}

// A piece of the data, and temporaries with an element for each of its own.
typedef struct {
    tr_view x, spare, bin, inside;
} piece;

// (x - low) * bins / (high - low), rounded as PyTorch does, and then kept within the bins.
static tr_status find_bins(tr_plan *p, const piece *part, const range *r, int64_t bins)
{
    const tr_view *bin = &part->bin;
    tr_dtype dtype = part->x.dtype;
    tr_view width;
    tr_view count;
    tr_view ends[2];
    TR_TRY(tr_temporary_like(p, r->low, dtype, &width));
    TR_TRY(tr_map(p, TR_FN_sub, dtype, &width, TR_INPUTS(&r->high, &r->low)));
    TR_TRY(tr_scalar(p, dtype, tr_integer(bins), &count));
    TR_TRY(tr_map(p, TR_FN_sub_mul, dtype, &part->spare, TR_INPUTS(&part->x, &r->low, &count)));
    TR_TRY(tr_map(p, TR_FN_div, dtype, bin, TR_INPUTS(&part->spare, &width)));
    TR_TRY(tr_scalar(p, bin->dtype, tr_integer(0), &ends[0]));
    TR_TRY(tr_scalar(p, bin->dtype, tr_integer(bins - 1), &ends[1]));
    return tr_map(p, TR_FN_clamp, bin->dtype, bin, TR_INPUTS(bin, &ends[0], &ends[1]));
}

// An element weighs 1 if it is in the range, and 0 if not or if it is NaN.
static tr_status count_piece(tr_plan *p, const piece *part, const range *r, const tr_view *out)
{
    const tr_view *x = &part->x;
    TR_TRY(find_bins(p, part, r, out->shape[0]));
    TR_TRY(tr_map(p, TR_FN_clamp, x->dtype, &part->spare, TR_INPUTS(x, &r->low, &r->high)));
    TR_TRY(tr_map(p, TR_FN_eq, x->dtype, &part->inside, TR_INPUTS(x, &part->spare)));
    return add_to_bins(p, out, part->bin, part->inside, TR_I64);
}

// Long data is taken in pieces, which share their temporaries.
static tr_status count_pieces(tr_plan *p, const tr_view *x, const range *r, const tr_view *out)
{
    enum { MOST_PIECES = 16, LEAST_PIECE = 64 << 10, ELEMENTS_PER_BIN = 16 };
    const int64_t length = x->shape[0];
    const int64_t bins = out->shape[0];
    const int64_t most = tr_min64(length / LEAST_PIECE, length / ELEMENTS_PER_BIN / bins);
    const int64_t pieces = tr_max64(tr_min64(most, MOST_PIECES), 1);
    const int64_t each = tr_ceil_div(length, pieces);
    piece part = {.x = tr_slice(x, 0, 0, each, 1)};
    TR_TRY(tr_temporary_like(p, part.x, x->dtype, &part.spare));
    TR_TRY(tr_temporary_like(p, part.x, bins <= INT32_MAX / 2 ? TR_I32 : TR_I64, &part.bin));
    TR_TRY(tr_temporary_like(p, part.x, TR_I64, &part.inside));
    if (pieces == 1)
        return count_piece(p, &part, r, out);
    tr_view counts = {.rank = 2, .shape = {pieces, bins}, .dtype = TR_I64};
    TR_TRY(tr_temporary(p, &counts));
    for (int64_t k = 0; k < pieces; k++) {
        const int64_t count = tr_min64(each, length - k * each);
        const tr_view row = tr_entry(&counts, 0, k);
        part.x = tr_slice(x, 0, k * each, count, 1);
        part.spare.shape[0] = part.bin.shape[0] = part.inside.shape[0] = count;
        TR_TRY(count_piece(p, &part, r, &row));
    }
    const tr_view sums = tr_insert_axis(out, 0, 1);
    return tr_reduce(p, &sums, &counts, (tr_reduce_params){TR_REDUCE_SUM, 1U << 0, TR_I64, {0}});
}

tr_status tr_plan_histogram(tr_plan *p, const tr_view *self, int64_t bins, double low, double high,
                            tr_view *out)
{
    if (!isfinite(low) || !isfinite(high) || low > high)
        return tr_refuse(p, "the range is [%g, %g]; it must be finite, with min at most max", low,
                         high);
    TR_TRY(tr_output(p, out, &(tr_view){.rank = 1, .shape = {bins}, .dtype = self->dtype},
                     TR_OUT_ANY_DTYPE));
    if (tr_count(self) == 0)
        return tr_fill(p, out, tr_integer(0));
    tr_view x = *self;
    TR_TRY(tr_as_dtype(p, &x, tr_dtype_in(x.dtype, TR_FLOATS) ? tr_compute_dtype(x.dtype) : TR_F64,
                       &x));
    TR_TRY(tr_flat_input(p, &x, &x));
    range r;
    if (low == high) {
        TR_TRY(range_of_data(p, &x, &r));
    } else {
        TR_TRY(tr_scalar(p, x.dtype, tr_real(low), &r.low));
        TR_TRY(tr_scalar(p, x.dtype, tr_real(high), &r.high));
    }
    return count_pieces(p, &x, &r, out);
}
