#include "ops/scatter.h"

#include "ops/arrange.h"
#include "ops/gather.h"
#include "plan/steps/map.h"
#include "plan/steps/sequence.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

tr_status tr_scatter_entries(tr_plan *p, const tr_view *target, int axis, const tr_view *index,
                             const tr_view *source, tr_scatter_mode mode)
{
    tr_view spread = tr_spread(index, axis, source);
    return tr_scatter(p, target, source, &spread, axis, mode);
}

tr_status tr_tally(tr_plan *p, const tr_view *index, int64_t limit, tr_view *counts)
{
    tr_view ones;
    TR_TRY(tr_spread_number(p, index, TR_I64, tr_integer(1), &ones));
    TR_TRY(tr_filled(p, tr_vector_form(TR_I64, limit), TR_I64, 0, counts));
    return tr_scatter(p, counts, &ones, index, 0, TR_SCATTER_ADD);
}

// Copies self to out, and gives the latter as `target`, with at least the axis that `dim` names.
static tr_status begin_with_copy(tr_plan *p, const tr_view *self, int64_t dim, tr_view *out,
                                 tr_view *target, int *axis)
{
    TR_TRY(tr_axis_of(p, self, dim, axis));
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    *target = tr_at_least_1d(out);
    return out->slot == self->slot ? TR_OK : tr_assign(p, out, self);
}

static tr_status write_entries(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                               const tr_view *source, tr_scatter_mode mode, tr_view *out)
{
    int axis;
    tr_view target;
    TR_TRY(tr_check_same_dtype(p, self, source));
    TR_TRY(tr_check_rank(p, index, 0, 1));
    TR_TRY(begin_with_copy(p, self, dim, out, &target, &axis));
    tr_view picks = tr_at_least_1d(index);
    tr_view from = tr_at_least_1d(source);
    tr_view entries = target;
    entries.shape[axis] = picks.shape[0];
    if (!tr_same_shape(&from, &entries))
        return tr_refuse(p, "source has shape %s; self and index need %s",
                         tr_shape_text(source).text, tr_shape_text(&entries).text);
    return tr_scatter_entries(p, &target, axis, &picks, &from, mode);
}

tr_status tr_plan_index_copy(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                             const tr_view *source, tr_view *out)
{
    return write_entries(p, self, dim, index, source, TR_SCATTER_REPLACE, out);
}

tr_status tr_plan_index_add(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                            const tr_view *source, const tr_view *alpha, tr_view *out)
{
    TR_TRY(tr_check_same_dtype(p, self, source));
    tr_number factor = tr_value_of(p, alpha);
    tr_view terms = *source;
    if (factor.re != 1 || factor.im != 0) {
        TR_TRY(tr_temporary(p, &terms));
        TR_TRY(tr_map(p, TR_FN_mul, terms.dtype, &terms, TR_INPUTS(source, alpha)));
    }
    return write_entries(p, self, dim, index, &terms, TR_SCATTER_ADD, out);
}

// `picks` is a vector of indices counted from the front.
static tr_status fill_entries(tr_plan *p, const tr_view *target, int axis, const tr_view *picks,
                              const tr_view *value)
{
    enum { LONG_ROW = 16, LONGEST_ROW = 1 << 16 };
    tr_view entries = *target;
    entries.shape[axis] = picks->shape[0];
    int64_t count;
    if (!tr_checked_count(&entries, &count))
        return tr_refuse(p, "index names entries of shape %s, which are too many to count",
                         tr_shape_text(&entries).text);
    // A row of the value is moved in runs, which is faster than an element at a time.
    int64_t length = axis < entries.rank - 1 ? entries.shape[entries.rank - 1] : 1;
    tr_view filler = tr_vector_form(target->dtype, length);
    if (length >= LONG_ROW && length <= LONGEST_ROW) {
        TR_TRY(tr_temporary(p, &filler));
        TR_TRY(tr_fill(p, &filler, tr_value_of(p, value)));
    } else {
        TR_TRY(tr_scalar(p, target->dtype, tr_value_of(p, value), &filler));
    }
    filler = tr_expand(&filler, &entries);
    return tr_scatter_entries(p, target, axis, picks, &filler, TR_SCATTER_REPLACE);
}

tr_status tr_plan_index_fill(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                             const tr_view *value, tr_view *out)
{
    int axis;
    tr_view target;
    TR_TRY(tr_check_rank(p, index, 0, 1));
    TR_TRY(begin_with_copy(p, self, dim, out, &target, &axis));
    tr_view picks = tr_at_least_1d(index);
    TR_TRY(tr_check_indices(p, &picks, target.shape[axis], true, &picks));
    return fill_entries(p, &target, axis, &picks, value);
}

// The indices as a constant, all counted from the front.
static tr_status constant_indices(tr_plan *p, tr_ints index, int64_t limit, tr_view *picks)
{
    *picks = (tr_view){.shape = {index.count}, .rank = 1, .dtype = TR_I64};
    TR_TRY(tr_constant(p, picks, index.value));
    int64_t *entry = p->slot[picks->slot]->data;
    for (int64_t i = 0; i < index.count; i++) {
        if (entry[i] < -limit || entry[i] >= limit)
            return tr_refuse(
                p, "index[%" PRId64 "] is %" PRId64 ", but the axis has %" PRId64 " entries", i,
                entry[i], limit);
        entry[i] += entry[i] < 0 ? limit : 0;
    }
    return TR_OK;
}

tr_status tr_plan_listed_fill(tr_plan *p, const tr_view *self, int64_t dim, tr_ints index,
                              const tr_view *value, tr_view *out)
{
    int axis;
    tr_view target;
    tr_view picks;
    TR_TRY(begin_with_copy(p, self, dim, out, &target, &axis));
    TR_TRY(constant_indices(p, index, target.shape[axis], &picks));
    return fill_entries(p, &target, axis, &picks, value);
}

// The value that a mode leaves any other unchanged with. Infinities become an integer's ends.
static tr_number identity_of(tr_scatter_mode mode, tr_dtype dtype)
{
    if (mode != TR_SCATTER_LARGEST && mode != TR_SCATTER_SMALLEST)
        return tr_integer(mode == TR_SCATTER_MULTIPLY);
    bool is_highest = mode == TR_SCATTER_SMALLEST;
    if (tr_dtype_in(dtype, TR_INEXACT))
        return tr_real(is_highest ? INFINITY : -INFINITY);
    if (!tr_dtype_in(dtype, TR_SIGNED))
        return tr_integer(-is_highest);
    uint64_t lowest = (uint64_t)1 << (8 * tr_dtype_size(dtype) - 1);
    return tr_unsigned(lowest - is_highest);
}

// Turns sums into means. Integers round down.
static tr_status divide_sums(tr_plan *p, const tr_view *target, const tr_view *picks, int axis,
                             bool omits_self)
{
    enum { EXACT_IN_F32 = 1 << 24 };
    const bool is_f32 =
        tr_compute_dtype(target->dtype) == TR_F32 && picks->shape[axis] < EXACT_IN_F32;
    const tr_dtype dtype = is_f32 ? TR_F32 : TR_I64;
    tr_view ones;
    tr_view counts;
    TR_TRY(tr_spread_number(p, picks, dtype, tr_integer(1), &ones));
    TR_TRY(tr_filled(p, *target, dtype, !omits_self, &counts));
    TR_TRY(tr_scatter(p, &counts, &ones, picks, axis, TR_SCATTER_ADD));
    if (omits_self) {
        TR_TRY(tr_scalar(p, dtype, tr_integer(1), &ones));
        TR_TRY(tr_map(p, TR_FN_maximum, dtype, &counts, TR_INPUTS(&counts, &ones)));
    }
    if (tr_dtype_in(target->dtype, TR_INEXACT))
        return tr_map(p, TR_FN_div, target->dtype, target, TR_INPUTS(target, &counts));
    return tr_map(p, TR_FN_floor_div, target->dtype == TR_U64 ? TR_U64 : TR_I64, target,
                  TR_INPUTS(target, &counts));
}

static tr_status check_reduction(tr_plan *p, const tr_view *self, int64_t reduce)
{
    bool compares = reduce == TR_SCATTER_LARGEST || reduce == TR_SCATTER_SMALLEST;
    if (compares && tr_dtype_in(self->dtype, TR_COMPLEX))
        return tr_refuse(p, "reduce is %" PRId64 ", but complex numbers have no order", reduce);
    if (reduce == TR_SCATTER_MEAN && self->dtype == TR_BOOL)
        return tr_refuse(p, "reduce is %" PRId64 ", but bools have no mean", reduce);
    return TR_OK;
}

// What goes where each of `picks` says.
static tr_status scattered_values(tr_plan *p, const tr_view *src, const tr_view *picks,
                                  tr_dtype dtype, tr_view *from)
{
    if (src->is_number)
        return tr_spread_number(p, picks, dtype, tr_value_of(p, src), from);
    *from = tr_at_least_1d(src);
    TR_TRY(tr_check_covers(p, from, picks, -1));
    memcpy(from->shape, picks->shape, sizeof from->shape);
    return TR_OK;
}

tr_status tr_plan_scatter(tr_plan *p, const tr_view *self, const tr_view *index, const tr_view *src,
                          tr_scatter_options options, tr_view *out)
{
    int axis;
    tr_view target;
    TR_TRY(src->is_number ? TR_OK : tr_check_same_dtype(p, self, src));
    TR_TRY(check_reduction(p, self, options.reduce));
    TR_TRY(begin_with_copy(p, self, options.dim, out, &target, &axis));
    if (tr_count(index) == 0)
        return TR_OK;
    tr_view base = tr_at_least_1d(self);
    tr_view picks = tr_at_least_1d(index);
    tr_view from;
    TR_TRY(tr_check_covers(p, &base, &picks, axis));
    TR_TRY(scattered_values(p, src, &picks, self->dtype, &from));
    bool is_mean = options.reduce == TR_SCATTER_MEAN;
    tr_scatter_mode mode = is_mean ? TR_SCATTER_ADD : (tr_scatter_mode)options.reduce;
    if (options.omits_self && mode != TR_SCATTER_REPLACE) {
        tr_view identity;
        TR_TRY(tr_spread_number(p, &picks, self->dtype, identity_of(mode, self->dtype), &identity));
        TR_TRY(tr_scatter(p, &target, &identity, &picks, axis, TR_SCATTER_REPLACE));
    }
    TR_TRY(tr_scatter(p, &target, &from, &picks, axis, mode));
    return is_mean ? divide_sums(p, &target, &picks, axis, options.omits_self) : TR_OK;
}

// The place along the unfolded axis of each element of each window, as one vector.
static tr_status window_places(tr_plan *p, int64_t windows, int64_t size, int64_t step,
                               tr_view *places)
{
    tr_view starts = tr_vector_form(TR_I64, windows);
    tr_view within;
    TR_TRY(tr_temporary(p, &starts));
    TR_TRY(tr_sequence(p, &starts, tr_integer(0), tr_integer(step)));
    TR_TRY(tr_counting_vector(p, size, &within));
    starts = tr_insert_axis(&starts, 1, size);
    TR_TRY(tr_temporary_like(p, starts, TR_I64, places));
    TR_TRY(tr_map(p, TR_FN_add, TR_I64, places, TR_INPUTS(&starts, &within)));
    return tr_flat_input(p, places, places);
}

tr_status tr_plan_unfold_backward(tr_plan *p, const tr_view *grad, tr_ints shape, int64_t dim,
                                  int64_t size, int64_t step, tr_view *out)
{
    if (shape.count >= TR_MAX_RANK)
        return tr_refuse(p, "inputSizes holds %" PRId64 " extents; the limit is %d", shape.count,
                         TR_MAX_RANK - 1);
    tr_view result = {.rank = (int)shape.count, .dtype = grad->dtype};
    for (int axis = 0; axis < result.rank; axis++)
        result.shape[axis] = shape.value[axis];
    int axis;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    TR_TRY(tr_axis_of(p, out, dim, &axis));
    tr_view target = tr_at_least_1d(out);
    if (size > target.shape[axis] || target.shape[axis] - size == INT64_MAX)
        return tr_refuse(p, "windows of size %" PRId64 " do not suit an axis of %" PRId64, size,
                         target.shape[axis]);
    tr_view unfolded = tr_insert_axis(&target, target.rank, size);
    int64_t windows = unfolded.shape[axis] = (target.shape[axis] - size) / step + 1;
    tr_view terms = out->rank == 0 && grad->rank == 1 ? tr_insert_axis(grad, 0, 1) : *grad;
    if (out->rank == 0 && size == 0)
        unfolded.shape[axis] = 1;
    if (!tr_same_shape(&terms, &unfolded))
        return tr_refuse(p, "%s has shape %s; the windows have shape %s", tr_name(p, grad),
                         tr_shape_text(grad).text, tr_shape_text(&unfolded).text);
    if (tr_count(grad) == 0)
        return tr_fill(p, out, tr_integer(0));
    tr_view places;
    terms = tr_move_axis(&terms, target.rank, axis + 1);
    TR_TRY(window_places(p, windows, size, step, &places));
    TR_TRY(tr_merge_axes(p, &terms, axis, 2, &terms));
    return tr_sum_entries(p, &target, axis, &places, &terms);
}

tr_status tr_sum_entries(tr_plan *p, const tr_view *out, int axis, const tr_view *index,
                         const tr_view *source)
{
    tr_view sums = *out;
    tr_view terms;
    TR_TRY(tr_as_dtype(p, source, tr_compute_dtype(out->dtype), &terms));
    if (terms.dtype != out->dtype)
        TR_TRY(tr_temporary_like(p, *out, terms.dtype, &sums));
    TR_TRY(tr_fill(p, &sums, tr_integer(0)));
    TR_TRY(tr_scatter_entries(p, &sums, axis, index, &terms, TR_SCATTER_ADD));
    return sums.slot == out->slot ? TR_OK : tr_assign(p, out, &sums);
}
