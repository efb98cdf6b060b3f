// Sorting.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_argsort(tr_plan *p, const tr_view *self, int64_t dim, bool descending,
                          tr_view *out);
