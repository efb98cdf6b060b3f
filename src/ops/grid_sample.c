#include "ops/grid_sample.h"

#include "ops/gradient.h"
#include "ops/separable.h"
#include "plan/steps/map.h"
#include "plan/steps/sequence.h"

#include <inttypes.h>

enum { RANK = 2 + TR_GRID_AXES };

static tr_status read_sampling(tr_plan *p, const tr_view *x, const tr_view *grid,
                               tr_grid_params *how, tr_view *result)
{
    const int rank = 2 + how->axes;
    *result = *x;
    TR_TRY(tr_check_rank(p, x, rank, rank));
    if (grid->rank != rank || grid->shape[0] != x->shape[0] || grid->shape[rank - 1] != how->axes)
        return tr_refuse(p, "grid has shape %s; it must have rank %d, and be [%" PRId64 ",...,%d]",
                         tr_shape_text(grid).text, rank, x->shape[0], how->axes);
    how->compute = tr_compute_dtype(x->dtype);
    return tr_shape_resized(p, x, how->axes, (tr_ints){grid->shape + 1, how->axes}, 0, result);
}

// Gives two axes a depth of 1.
static tr_status add_step(tr_plan *p, tr_grid_params how, tr_grid_kind kind,
                          const tr_view *const given[TR_GRID_VIEWS])
{
    tr_view view[TR_GRID_VIEWS];
    const tr_view *operand[TR_GRID_VIEWS] = {0};
    for (int i = 0; i < TR_GRID_VIEWS; i++) {
        if (!given[i])
            continue;
        const bool lists_points =
            i == TR_GRID_POINTS || (i == TR_GRID_OUT && kind == TR_GRID_SLOPES);
        view[i] = tr_with_rank(*given[i], RANK, lists_points ? 1 : 2);
        operand[i] = &view[i];
    }
    how.kind = kind;
    return tr_grid(p, &how, operand);
}

tr_status tr_plan_grid_sample(tr_plan *p, const tr_view *x, const tr_view *grid, tr_grid_params how,
                              tr_view *out)
{
    tr_view result;
    TR_TRY(read_sampling(p, x, grid, &how, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return add_step(p, how, TR_GRID_SAMPLE, (const tr_view *[]){out, x, grid, NULL});
}

static tr_status add_image_gradient(tr_plan *p, const tr_view *out, const tr_view *grid,
                                    const tr_view *gradient, tr_grid_params how)
{
    tr_view sums = *out;
    if (out->dtype != how.compute) {
        sums.dtype = how.compute;
        TR_TRY(tr_temporary(p, &sums));
    }
    TR_TRY(tr_fill(p, &sums, tr_integer(0)));
    if (tr_count(gradient))
        TR_TRY(add_step(p, how, TR_GRID_SPREAD, (const tr_view *[]){&sums, NULL, grid, gradient}));
    return sums.slot == out->slot ? TR_OK : tr_assign(p, out, &sums);
}

tr_status tr_plan_grid_sample_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                       const tr_view *grid, tr_grid_params how, tr_bools mask,
                                       tr_view *out[2])
{
    tr_view result;
    TR_TRY(tr_pick_gradients(p, mask, out));
    TR_TRY(read_sampling(p, x, grid, &how, &result));
    TR_TRY(tr_check_shape(p, gradient, &result));
    if (out[0]) {
        TR_TRY(tr_output(p, out[0], x, TR_OUT_EXACT));
        TR_TRY(add_image_gradient(p, out[0], grid, gradient, how));
    }
    if (!out[1])
        return TR_OK;
    TR_TRY(tr_output(p, out[1], grid, TR_OUT_EXACT));
    if (tr_count(gradient) == 0 || how.mode == TR_GRID_NEAREST)
        return tr_fill(p, out[1], tr_integer(0));
    return add_step(p, how, TR_GRID_SLOPES, (const tr_view *[]){out[1], x, grid, gradient});
}

// The coordinates of the places along an axis of `out`, in a view that expands to it.
static tr_status list_coordinates(tr_plan *p, const tr_view *out, int axis, bool aligns_corners,
                                  tr_view *line)
{
    const double extent = (double)out->shape[axis];
    const double step = extent > 1 ? 2 / (extent - aligns_corners) : 0;
    *line =
        (tr_view){.rank = 1, .shape = {out->shape[axis]}, .dtype = tr_compute_dtype(out->dtype)};
    TR_TRY(tr_temporary(p, line));
    TR_TRY(tr_sequence(p, line, tr_real((1 - extent) * step / 2), tr_real(step)));
    *line = tr_with_rank(*line, out->rank - axis, 1);
    return TR_OK;
}

// A column of theta [N, axes, axes + 1], as [N, 1, ..., axes].
static tr_view column_of(const tr_view *theta, int64_t column, int rank)
{
    const tr_view entries = tr_slice(theta, 2, column, 1, 1);
    return tr_with_rank(tr_drop_axis(&entries, 2), rank, 1);
}

// The sum grows by an axis with each term, so only the last step is as large as out.
static tr_status add_affine_terms(tr_plan *p, const tr_view *out, const tr_view *theta,
                                  bool aligns_corners)
{
    const int axes = out->rank - 2;
    tr_view sum = column_of(theta, axes, out->rank);
    for (int axis = axes; axis > 0; axis--) {
        const tr_view factors = column_of(theta, axes - axis, out->rank);
        tr_view line;
        tr_view next = axis > 1 ? sum : *out;
        TR_TRY(list_coordinates(p, out, axis, aligns_corners, &line));
        if (axis > 1) {
            next.shape[axis] = out->shape[axis];
            next.dtype = line.dtype;
            TR_TRY(tr_temporary(p, &next));
        }
        TR_TRY(tr_map(p, TR_FN_mul_add, line.dtype, &next, TR_INPUTS(&factors, &line, &sum)));
        sum = next;
    }
    return TR_OK;
}

tr_status tr_plan_affine_grid(tr_plan *p, const tr_view *theta, tr_ints size, bool aligns_corners,
                              tr_view *out)
{
    const int axes = (int)size.count - 2;
    if (theta->rank != 3 || theta->shape[0] != size.value[0] || theta->shape[1] != axes ||
        theta->shape[2] != axes + 1)
        return tr_refuse(p, "theta has shape %s; for this size it must be [%" PRId64 ",%d,%d]",
                         tr_shape_text(theta).text, size.value[0], axes, axes + 1);
    tr_view result = {.rank = axes + 2, .shape = {size.value[0]}, .dtype = theta->dtype};
    for (int axis = 1; axis <= axes; axis++) {
        result.shape[axis] = size.value[axis + 1];
        if (result.shape[axis] < 0)
            return tr_refuse(p, "size holds %" PRId64 "; allowed: 0 or more", result.shape[axis]);
    }
    result.shape[axes + 1] = axes;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return tr_count(out) ? add_affine_terms(p, out, theta, aligns_corners) : TR_OK;
}
