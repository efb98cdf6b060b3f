// Operators that write entries by index along one axis. Each writes a changed copy of self to
// `out`, which is self for the in-place forms.
#pragma once

#include "ops/rules.h"
#include "plan/steps/scatter.h"

tr_status tr_plan_index_copy(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                             const tr_view *source, tr_view *out);
tr_status tr_plan_index_add(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                            const tr_view *source, const tr_view *alpha, tr_view *out);
tr_status tr_plan_index_fill(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                             const tr_view *value, tr_view *out);
tr_status tr_plan_listed_fill(tr_plan *p, const tr_view *self, int64_t dim, tr_ints index,
                              const tr_view *value, tr_view *out);

enum { TR_SCATTER_MEAN = TR_SCATTER_SMALLEST + 1 };

typedef struct {
    int64_t dim;
    int64_t reduce;  // a tr_scatter_mode, or TR_SCATTER_MEAN
    bool omits_self; // where anything lands, self's own element takes no part
} tr_scatter_options;

// `src` is a tensor or a number.
tr_status tr_plan_scatter(tr_plan *p, const tr_view *self, const tr_view *index, const tr_view *src,
                          tr_scatter_options options, tr_view *out);
tr_status tr_plan_unfold_backward(tr_plan *p, const tr_view *grad, tr_ints shape, int64_t dim,
                                  int64_t size, int64_t step, tr_view *out);

// For lowerings. A last argument that is not const is a temporary that they make.

// Entry i of `source` along `axis` goes to the entry of `target` that the vector `index` names.
tr_status tr_scatter_entries(tr_plan *p, const tr_view *target, int axis, const tr_view *index,
                             const tr_view *source, tr_scatter_mode mode);
// Sets each entry of `out` to the sum of those that go to it. 16-bit sums are rounded once.
tr_status tr_sum_entries(tr_plan *p, const tr_view *out, int axis, const tr_view *index,
                         const tr_view *source);
// How often each number below `limit` stands in the vector `index`.
tr_status tr_tally(tr_plan *p, const tr_view *index, int64_t limit, tr_view *counts);
