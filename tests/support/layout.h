// Views for tests, with address arithmetic that owes nothing to the engine's.
#pragma once

#include "core/view.h"
#include "support/random.h"

// A row-major view: DENSE(TR_F32, 2, 3).
#define DENSE(dtype, ...) \
    dense_view(dtype, (int)TR_COUNT_OF(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})
tr_view dense_view(tr_dtype dtype, int rank, const int64_t *shape);

// These keep the shape and dtype, and change where the elements lie.
tr_view transposed(tr_view view, int a, int b); // dense, had axes a and b been exchanged
tr_view strided_by(tr_view view, int64_t step); // every stride times step, which may be negative

typedef enum {
    LAYOUT_DENSE,
    LAYOUT_SLICED,     // of a larger tensor, with steps of either sign
    LAYOUT_TRANSPOSED, // the axes in any order
    LAYOUT_PADDED,     // gaps after each axis
    LAYOUT_MIXED,      // those three at once
    LAYOUT_ARBITRARY,  // any small strides: elements may coincide, so it is last, and for inputs
} layout;
tr_view laid_out(rng *r, tr_view view, layout kind);

// Where the element that is number `flat` in row-major order lies in the storage.
int64_t element_offset(const tr_view *view, int64_t flat);
// The number of elements from the start of the storage to the end of the view.
int64_t storage_needed(const tr_view *view);
// "f32 [2,3] strides [3,1] offset 0"
tr_text view_text(const tr_view *view);
