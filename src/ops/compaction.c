#include "ops/compaction.h"

#include "ops/arrange.h"
#include "ops/fill.h"
#include "ops/gather.h"
#include "plan/counted.h"
#include "plan/steps/compact.h"
#include "plan/steps/map.h"

#include <inttypes.h>

// Whether each element is not zero, as dense bools.
static tr_status dense_flags(tr_plan *p, const tr_view *view, tr_view *flags)
{
    *flags = *view;
    flags->dtype = TR_BOOL;
    if (tr_dtype_size(view->dtype) == 1 && tr_is_dense(view))
        return TR_OK;
    TR_TRY(tr_temporary(p, flags));
    return tr_assign(p, flags, view);
}

tr_status tr_plan_masked_select(tr_plan *p, const tr_view *self, const tr_view *mask, tr_view *out)
{
    tr_view shape;
    int64_t most;
    TR_TRY(tr_broadcast(p, (const tr_view *[]){self, mask}, 2, &shape));
    if (!tr_checked_count(&shape, &most))
        return tr_refuse(p, "self and mask broadcast to %s, which has too many elements to count",
                         tr_shape_text(&shape).text);
    tr_view result = tr_vector_form(self->dtype, most);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (most == 0)
        return TR_OK;
    tr_view flags = tr_expand(mask, &shape);
    tr_view source = tr_expand(self, &shape);
    tr_view dense;
    tr_view count;
    TR_TRY(dense_flags(p, &flags, &dense));
    TR_TRY(tr_flat_input(p, &source, &source));
    TR_TRY(tr_compact(p, out, &dense, &source, &count));
    return tr_count_output(p, out, 0, NULL, &count);
}

static tr_view coordinates_form(const tr_view *mask)
{
    return (tr_view){.rank = 2, .shape = {tr_count(mask), mask->rank}, .dtype = TR_I64};
}

static tr_status list_coordinates(tr_plan *p, const tr_view *mask, const tr_view *coordinates,
                                  tr_view *count)
{
    tr_view flags;
    TR_TRY(dense_flags(p, mask, &flags));
    return tr_compact(p, coordinates, &flags, NULL, count);
}

tr_status tr_plan_nonzero(tr_plan *p, const tr_view *self, int counted_axis, tr_view *out)
{
    tr_view result = coordinates_form(self);
    result = tr_swap_axes(&result, 0, counted_axis);
    // torch-npu looks at a scalar itself, and leaves no room if it is zero.
    if (self->rank == 0 && out->rank == 2 && out->shape[counted_axis] == 0)
        result.shape[counted_axis] = 0;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (out->shape[counted_axis] == 0)
        return TR_OK;
    // Rows of coordinates close up behind one another, unless there is only one.
    bool is_staged = counted_axis == 1 && self->rank > 1;
    tr_view staged = *out;
    if (is_staged)
        TR_TRY(tr_temporary(p, &staged));
    tr_view coordinates = tr_swap_axes(&staged, 0, counted_axis);
    tr_view count;
    TR_TRY(list_coordinates(p, self, &coordinates, &count));
    return tr_count_output(p, out, counted_axis, is_staged ? &staged : NULL, &count);
}

tr_status tr_known_coordinates(tr_plan *p, const tr_view *mask, int64_t count, tr_view *coordinates)
{
    if (count > tr_count(mask))
        return tr_refuse(p, "a mask of shape %s cannot have %" PRId64 " true flags",
                         tr_shape_text(mask).text, count);
    tr_view room = coordinates_form(mask);
    TR_TRY(tr_temporary(p, &room));
    *coordinates = tr_slice(&room, 0, 0, count, 1);
    if (tr_count(mask) == 0)
        return TR_OK;
    tr_view found;
    TR_TRY(tr_fill(p, coordinates, tr_integer(INT64_MAX)));
    TR_TRY(list_coordinates(p, mask, &room, &found));
    return tr_check_indices(p, &found, count + 1, false, &found);
}

tr_status tr_plan_masked_scatter(tr_plan *p, const tr_view *self, const tr_view *mask,
                                 const tr_view *source)
{
    TR_TRY(tr_check_same_dtype(p, self, source));
    TR_TRY(tr_check_mask(p, self, mask));
    if (tr_count(self) == 0)
        return TR_OK;
    tr_view spread = tr_expand(mask, self);
    tr_view flags;
    TR_TRY(dense_flags(p, &spread, &flags));
    tr_view line;
    tr_view values;
    TR_TRY(tr_flat_input(p, self, &line));
    TR_TRY(tr_flat_input(p, source, &values));
    TR_TRY(tr_deal_to_flagged(p, &line, &flags, &values));
    return line.slot == self->slot ? TR_OK : tr_assign(p, self, &p->slot[line.slot]->view);
}
