#include "ops/interleave.h"

#include "ops/arrange.h"
#include "ops/gather.h"
#include "ops/repeat.h"
#include "ops/scatter.h"
#include "plan/steps/segments.h"

#include <inttypes.h>

// Fills the vector `out` with each entry's number, or its element of `source`, as often as it says.
static tr_status repeat_entries(tr_plan *p, const tr_view *repeats, int64_t entries,
                                const tr_view *source, const tr_view *out)
{
    const tr_view form = tr_vector_form(TR_I64, entries);
    if (repeats->rank > 1 || !tr_expands_to(repeats, &form))
        return tr_refuse(p, "repeats has shape %s; it must hold one count, or %" PRId64,
                         tr_shape_text(repeats).text, entries);
    if (out->shape[0] == INT64_MAX)
        return tr_refuse(p, "the repeated axis must be shorter than 2^63 - 1");
    tr_view counts = tr_expand(repeats, &form);
    if (out->shape[0] == 0)
        return tr_check_indices(p, &counts, 1, false, &counts);
    return tr_fill_segments(p, out, &counts, source);
}

// For each of `total` places, the entry that it repeats.
static tr_status find_origins(tr_plan *p, const tr_view *repeats, int64_t entries, int64_t total,
                              tr_view *origins)
{
    *origins = tr_vector_form(entries < INT32_MAX ? TR_I32 : TR_I64, total);
    TR_TRY(tr_temporary(p, origins));
    return repeat_entries(p, repeats, entries, NULL, origins);
}

tr_status tr_plan_interleave(tr_plan *p, const tr_view *self, const tr_view *repeats,
                             const int64_t *dim, int64_t total, tr_view *out)
{
    int axis = 0;
    tr_view source = tr_at_least_1d(self);
    TR_TRY(dim ? tr_axis_of(p, self, *dim, &axis) : tr_flat_input(p, self, &source));
    if (source.rank == 1 && tr_dtype_size(source.dtype) <= 8) {
        const tr_view result = tr_vector_form(source.dtype, total);
        TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
        return repeat_entries(p, repeats, source.shape[0], &source, out);
    }
    tr_view origins;
    TR_TRY(find_origins(p, repeats, source.shape[axis], total, &origins));
    return tr_plan_index_select(p, &source, axis, &origins, out);
}

tr_status tr_plan_interleave_indices(tr_plan *p, const tr_view *repeats, int64_t total,
                                     tr_view *out)
{
    TR_TRY(tr_check_rank(p, repeats, 1, 1));
    tr_view result = tr_vector_form(repeats->dtype, total);
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    return repeat_entries(p, repeats, repeats->shape[0], NULL, out);
}

tr_status tr_plan_interleave_backward(tr_plan *p, const tr_view *grad, const tr_view *repeats,
                                      int64_t dim, tr_view *out)
{
    int axis;
    TR_TRY(tr_check_rank(p, grad, 1, TR_MAX_RANK));
    TR_TRY(tr_axis_of(p, grad, dim, &axis));
    tr_view result = *grad;
    bool is_shared = tr_count(repeats) == 1 && out->rank == grad->rank;
    result.shape[axis] = is_shared ? out->shape[axis] : tr_count(repeats);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    tr_view origins;
    TR_TRY(find_origins(p, repeats, out->shape[axis], grad->shape[axis], &origins));
    return tr_sum_entries(p, out, axis, &origins, grad);
}

tr_status tr_plan_interleave_flat(tr_plan *p, const tr_view *self, int64_t repeats, int64_t total,
                                  tr_view *out)
{
    tr_view flat;
    TR_TRY(tr_flat_input(p, self, &flat));
    return tr_plan_repeat_interleave(p, &flat, repeats, 0, total, out);
}
