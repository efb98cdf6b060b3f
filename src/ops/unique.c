#include "ops/unique.h"

#include "ops/arrange.h"
#include "ops/gather.h"
#include "ops/scatter.h"
#include "plan/counted.h"
#include "plan/steps/compact.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"
#include "plan/steps/scan.h"
#include "plan/steps/sort.h"

static tr_status declare_extra(tr_plan *p, tr_view *out, bool is_wanted, tr_view shape)
{
    if (!out || (!is_wanted && out->rank != TR_INFERRED))
        return TR_OK;
    tr_view result = is_wanted ? shape : tr_vector_form(TR_I64, 0);
    result.dtype = TR_I64;
    return tr_output(p, out, &result, TR_OUT_EXACT);
}

static tr_status declare(tr_plan *p, tr_unique_outputs out, const tr_view *entries, int axis,
                         const tr_view *inverse)
{
    TR_TRY(tr_output(p, out.values, entries, TR_OUT_EXACT));
    TR_TRY(declare_extra(p, out.inverse, out.wants_inverse, *inverse));
    return declare_extra(p, out.counts, out.wants_counts,
                         tr_vector_form(TR_I64, entries->shape[axis]));
}

// Flags each entry along `axis` that differs from the one before it, and the first.
static tr_status flag_changes(tr_plan *p, const tr_view *entries, int axis, tr_view *flags)
{
    int64_t length = entries->shape[axis];
    *flags = tr_vector_form(TR_BOOL, length);
    TR_TRY(tr_temporary(p, flags));
    tr_view first = tr_entry(flags, 0, 0);
    TR_TRY(tr_fill(p, &first, tr_integer(1)));
    tr_view others = tr_slice(flags, 0, 1, length - 1, 1);
    tr_view later = tr_slice(entries, axis, 1, length - 1, 1);
    tr_view earlier = tr_slice(entries, axis, 0, length - 1, 1);
    if (entries->rank == 1)
        return tr_map(p, TR_FN_ne, entries->dtype, &others, TR_INPUTS(&later, &earlier));
    tr_view differs;
    TR_TRY(tr_temporary_like(p, later, TR_BOOL, &differs));
    TR_TRY(tr_map(p, TR_FN_ne, entries->dtype, &differs, TR_INPUTS(&later, &earlier)));
    tr_view totals = differs;
    for (int k = 0; k < totals.rank; k++)
        totals.shape[k] = k == axis ? length - 1 : 1;
    TR_TRY(tr_temporary_like(p, totals, TR_I64, &totals));
    unsigned across = (1U << entries->rank) - 1 - (1U << axis);
    TR_TRY(
        tr_reduce(p, &totals, &differs,
                  (tr_reduce_params){.reduction = TR_REDUCE_SUM, .axes = across, .dtype = TR_I64}));
    TR_TRY(tr_flat_input(p, &totals, &totals));
    return tr_assign(p, &others, &totals);
}

static tr_status keep_flagged(tr_plan *p, const tr_view *entries, int axis, const tr_view *flags,
                              const tr_view *out)
{
    tr_view count;
    if (entries->rank == 1) {
        TR_TRY(tr_compact(p, out, flags, entries, &count));
        return tr_count_output(p, out, 0, NULL, &count);
    }
    tr_view places;
    TR_TRY(tr_filled(p, *flags, TR_I64, 0, &places));
    tr_view column = tr_insert_axis(&places, 1, 1);
    TR_TRY(tr_compact(p, &column, flags, NULL, &count));
    tr_view kept;
    TR_TRY(tr_picked_entries(p, entries, axis, &places, &kept));
    return tr_count_output(p, out, axis, &kept, &count);
}

// Each run lasts from its flag to the next one, or to the end.
static tr_status measure_runs(tr_plan *p, const tr_view *flags, const tr_view *out)
{
    int64_t length = flags->shape[0];
    tr_view bounds;
    tr_view lengths;
    tr_view count;
    TR_TRY(tr_temporary_like(p, *flags, TR_I64, &lengths));
    TR_TRY(tr_filled(p, tr_vector_form(TR_I64, length + 1), TR_I64, length, &bounds));
    tr_view starts = tr_slice(&bounds, 0, 0, length, 1);
    tr_view ends = tr_slice(&bounds, 0, 1, length, 1);
    tr_view column = tr_insert_axis(&starts, 1, 1);
    TR_TRY(tr_compact(p, &column, flags, NULL, &count));
    TR_TRY(tr_map(p, TR_FN_sub, TR_I64, &lengths, TR_INPUTS(&ends, &starts)));
    return tr_count_output(p, out, 0, &lengths, &count);
}

// For each entry, the number of its run.
static tr_status number_runs(tr_plan *p, const tr_view *flags, const tr_view *runs)
{
    tr_view first = tr_entry(runs, 0, 0);
    tr_view others = tr_slice(runs, 0, 1, runs->shape[0] - 1, 1);
    tr_view changes = tr_slice(flags, 0, 1, runs->shape[0] - 1, 1);
    TR_TRY(tr_fill(p, &first, tr_integer(0)));
    return tr_scan(p, &others, &changes, (tr_scan_params){.axis = 0});
}

// `order` says where each entry came from, if they were sorted.
static tr_status write_inverse(tr_plan *p, const tr_view *flags, const tr_view *order,
                               const tr_view *out)
{
    tr_view staged = *out;
    if (!tr_is_dense(out))
        TR_TRY(tr_temporary(p, &staged));
    tr_view line;
    tr_merge_in_place(&staged, 0, staged.rank, &line);
    tr_view runs = line;
    if (order)
        TR_TRY(tr_temporary(p, &runs));
    TR_TRY(number_runs(p, flags, &runs));
    if (order)
        TR_TRY(tr_scatter_entries(p, &line, 0, order, &runs, TR_SCATTER_REPLACE));
    return tr_is_dense(out) ? TR_OK : tr_assign(p, out, &staged);
}

static tr_status collapse_runs(tr_plan *p, const tr_view *entries, int axis, const tr_view *order,
                               tr_unique_outputs out)
{
    if (entries->shape[axis] == 0)
        return TR_OK;
    tr_view flags;
    TR_TRY(flag_changes(p, entries, axis, &flags));
    TR_TRY(keep_flagged(p, entries, axis, &flags, out.values));
    if (out.wants_inverse)
        TR_TRY(write_inverse(p, &flags, order, out.inverse));
    return out.wants_counts ? measure_runs(p, &flags, out.counts) : TR_OK;
}

static tr_status sort_lines(tr_plan *p, const tr_view *keys, int axis, tr_view *order,
                            tr_view *sorted)
{
    TR_TRY(tr_temporary_like(p, *keys, TR_I64, order));
    TR_TRY(tr_temporary_like(p, *keys, keys->dtype, sorted));
    return tr_sort_pair(p, order, sorted, keys, (tr_sort_params){.axis = axis});
}

tr_status tr_plan_unique(tr_plan *p, const tr_view *self, tr_unique_outputs out)
{
    tr_view flat;
    tr_view order;
    TR_TRY(tr_flat_input(p, self, &flat));
    TR_TRY(declare(p, out, &flat, 0, self));
    tr_view sorted;
    TR_TRY(sort_lines(p, &flat, 0, &order, &sorted));
    return collapse_runs(p, &sorted, 0, &order, out);
}

static tr_status declare_along(tr_plan *p, const tr_view *self, int64_t dim, tr_unique_outputs out,
                               int *axis)
{
    TR_TRY(tr_check_rank(p, self, 1, TR_MAX_RANK));
    TR_TRY(tr_axis_of(p, self, dim, axis));
    if (tr_count(self) == 0 && self->shape[*axis] > 0)
        return tr_refuse(p, "self has shape %s, so its entries along axis %d are empty",
                         tr_shape_text(self).text, *axis);
    tr_view inverse = tr_vector_form(TR_I64, self->shape[*axis]);
    return declare(p, out, self, *axis, &inverse);
}

tr_status tr_plan_unique_consecutive(tr_plan *p, const tr_view *self, int64_t dim,
                                     tr_unique_outputs out)
{
    int axis = 0;
    tr_view entries = *self;
    if (dim == TR_UNIQUE_FLAT) {
        TR_TRY(tr_flat_input(p, self, &entries));
        TR_TRY(declare(p, out, &entries, 0, self));
    } else {
        TR_TRY(declare_along(p, self, dim, out, &axis));
    }
    return collapse_runs(p, &entries, axis, NULL, out);
}

// NaNs come last, and tie, so that what follows them decides the order.
static tr_status ignore_changes_after_nans(tr_plan *p, const tr_view *changes,
                                           const tr_view *earlier)
{
    tr_view is_number;
    TR_TRY(tr_temporary_like(p, *changes, TR_BOOL, &is_number));
    TR_TRY(tr_map(p, TR_FN_eq, earlier->dtype, &is_number, TR_INPUTS(earlier, earlier)));
    return tr_map(p, TR_FN_mul, TR_I64, changes, TR_INPUTS(changes, &is_number));
}

// Replaces each row of keys with the ranks of its values; equal values share one.
static tr_status rank_rows(tr_plan *p, tr_view *keys)
{
    int64_t length = keys->shape[1];
    tr_view order;
    tr_view sorted;
    tr_view ranks;
    TR_TRY(sort_lines(p, keys, 1, &order, &sorted));
    TR_TRY(tr_filled(p, *keys, TR_I64, 0, &ranks));
    tr_view changes = tr_slice(&ranks, 1, 1, length - 1, 1);
    tr_view later = tr_slice(&sorted, 1, 1, length - 1, 1);
    tr_view earlier = tr_slice(&sorted, 1, 0, length - 1, 1);
    TR_TRY(tr_map(p, TR_FN_ne, keys->dtype, &changes, TR_INPUTS(&later, &earlier)));
    if (tr_dtype_in(keys->dtype, TR_FLOATS))
        TR_TRY(ignore_changes_after_nans(p, &changes, &earlier));
    tr_view totals;
    TR_TRY(tr_temporary_like(p, ranks, TR_I64, &totals));
    TR_TRY(tr_scan(p, &totals, &ranks, (tr_scan_params){.axis = 1}));
    *keys = ranks;
    return tr_scatter(p, &ranks, &totals, &order, 1, TR_SCATTER_REPLACE);
}

// Makes one row of keys of each two neighbouring rows of ranks, with the same order as the pair.
static tr_status pair_rows(tr_plan *p, tr_view *keys)
{
    tr_view major = tr_slice(keys, 0, 0, tr_ceil_div(keys->shape[0], 2), 2);
    tr_view minor = tr_slice(keys, 0, 1, keys->shape[0] / 2, 2);
    tr_view radix;
    TR_TRY(tr_scalar(p, TR_I64, tr_integer(keys->shape[1]), &radix));
    TR_TRY(tr_temporary_like(p, major, TR_I64, keys));
    TR_TRY(tr_map(p, TR_FN_mul, TR_I64, keys, TR_INPUTS(&major, &radix)));
    tr_view paired = tr_slice(keys, 0, 0, minor.shape[0], 1);
    return tr_map(p, TR_FN_add, TR_I64, &paired, TR_INPUTS(&paired, &minor));
}

// The entries are sorted as words are. Each round halves the number of their letters.
tr_status tr_plan_unique_dim(tr_plan *p, const tr_view *self, int64_t dim, tr_unique_outputs out)
{
    int axis;
    TR_TRY(declare_along(p, self, dim, out, &axis));
    if (tr_count(self) == 0)
        return TR_OK;
    tr_view keys = tr_move_axis(self, axis, self->rank - 1);
    TR_TRY(tr_merge_axes(p, &keys, 0, self->rank - 1, &keys));
    while (keys.shape[0] > 1) {
        TR_TRY(rank_rows(p, &keys));
        TR_TRY(pair_rows(p, &keys));
    }
    keys = tr_drop_axis(&keys, 0);
    tr_view order;
    tr_view sorted;
    TR_TRY(sort_lines(p, &keys, 0, &order, &sorted));
    TR_TRY(tr_picked_entries(p, self, axis, &order, &sorted));
    return collapse_runs(p, &sorted, axis, &order, out);
}
