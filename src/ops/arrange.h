// Bringing operands into the form that a step takes: as views if they can be, or else as copies.
#pragma once

#include "plan/plan.h"

// A shape and a dtype, with no storage.
static inline tr_view tr_vector_form(tr_dtype dtype, int64_t length)
{
    return (tr_view){.rank = 1, .shape = {length}, .dtype = dtype};
}

// Temporaries with the shape of `shape`: uninitialised, and filled with an integer.
tr_status tr_temporary_like(tr_plan *p, tr_view shape, tr_dtype dtype, tr_view *made);
tr_status tr_filled(tr_plan *p, tr_view shape, tr_dtype dtype, int64_t value, tr_view *made);
// The i64 vector 0, 1, ..., length - 1.
tr_status tr_counting_vector(tr_plan *p, int64_t length, tr_view *made);
// One number, seen at every place of `shape`.
tr_status tr_spread_number(tr_plan *p, const tr_view *shape, tr_dtype dtype, tr_number value,
                           tr_view *made);
// The view itself if it has this dtype, or else a converted copy.
tr_status tr_as_dtype(tr_plan *p, const tr_view *view, tr_dtype dtype, tr_view *converted);

// `count` axes from `first` on as one, in row-major order; none become a new axis of extent 1.
// False if their strides do not allow it.
bool tr_merge_in_place(const tr_view *view, int first, int count, tr_view *merged);
// The same for an input, which is copied if need be.
tr_status tr_merge_axes(tr_plan *p, const tr_view *view, int first, int count, tr_view *merged);
tr_status tr_flat_input(tr_plan *p, const tr_view *view, tr_view *flat);

// Makes axis `from` axis `to`, keeping the order of the others.
tr_view tr_move_axis(const tr_view *view, int from, int to);
// Entry `index` of an axis, without that axis.
tr_view tr_entry(const tr_view *view, int axis, int64_t index);
// `view` with the shape of `shape`: its own axes stand from `first` on, and the others repeat it.
tr_view tr_spread(const tr_view *view, int first, const tr_view *shape);
