// Operators that write given values: under a mask, on or beside a diagonal, or at an index.
#pragma once

#include "ops/rules.h"

typedef enum { TR_KEEP_LOWER, TR_KEEP_UPPER } tr_triangle;

// `value` is a number, or a tensor of one element.
tr_status tr_plan_fill(tr_plan *p, const tr_view *self, const tr_view *value);
tr_status tr_plan_masked_fill(tr_plan *p, const tr_view *self, const tr_view *mask,
                              const tr_view *value);
tr_status tr_plan_triangle(tr_plan *p, const tr_view *self, tr_triangle kept, int64_t diagonal,
                           tr_view *out);
tr_status tr_plan_fill_diagonal(tr_plan *p, const tr_view *self, tr_number value, bool wraps);
tr_status tr_plan_eye(tr_plan *p, int64_t rows, int64_t cols, tr_view *out);
tr_status tr_plan_one_hot(tr_plan *p, const tr_view *self, int64_t classes, const tr_view *on,
                          const tr_view *off, int64_t dim, tr_view *out);

// Refuses a mask that does not broadcast to self.
tr_status tr_check_mask(tr_plan *p, const tr_view *self, const tr_view *mask);

// out = filler where mask is true and self elsewhere, bit for bit. Both have out's dtype.
tr_status tr_fill_where(tr_plan *p, const tr_view *out, const tr_view *self, const tr_view *mask,
                        const tr_view *filler);
tr_status tr_fill_under(tr_plan *p, const tr_view *out, const tr_view *self, const tr_view *mask,
                        tr_number value);
// A temporary of bools: where the integers equal `value`.
tr_status tr_flag_equal(tr_plan *p, const tr_view *integers, int64_t value, tr_view *flags);
