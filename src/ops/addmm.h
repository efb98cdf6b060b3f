// out = beta * self + alpha * a product. Where beta is 0, self is not read.
#pragma once

#include "ops/rules.h"

typedef struct {
    const tr_view *self, *beta, *alpha;
} tr_addend;

// a and b have this rank, 2 or 3.
tr_status tr_plan_addmm(tr_plan *p, tr_addend add, const tr_view *a, const tr_view *b, int rank,
                        tr_view *out);
tr_status tr_plan_addbmm(tr_plan *p, tr_addend add, const tr_view *a, const tr_view *b,
                         tr_view *out);
tr_status tr_plan_addmv(tr_plan *p, tr_addend add, const tr_view *matrix, const tr_view *vector,
                        tr_view *out);
tr_status tr_plan_addr(tr_plan *p, tr_addend add, const tr_view *column, const tr_view *row,
                       tr_view *out);
