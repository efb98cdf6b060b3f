// Reading and writing by indices into several axes at once, as NumPy's advanced indexing does.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_index(tr_plan *p, const tr_view *self, tr_views indices, tr_view *out);
tr_status tr_plan_index_put(tr_plan *p, const tr_view *self, tr_views indices,
                            const tr_view *values, bool accumulates);

// These two index self as if it were flat.
tr_status tr_plan_take_flat(tr_plan *p, const tr_view *self, const tr_view *index, tr_view *out);
tr_status tr_plan_put_flat(tr_plan *p, const tr_view *self, const tr_view *index,
                           const tr_view *source, bool accumulates);

tr_status tr_plan_scatter_nd(tr_plan *p, const tr_view *self, const tr_view *indices,
                             const tr_view *updates);
tr_status tr_plan_scatter_update(tr_plan *p, const tr_view *self, const tr_view *indices,
                                 const tr_view *updates, int64_t dim);
