// One row of a against dense columns of int8 or int4 weights, in integers: turning each weight into
// a float would take longer than fetching it.
//
// No value is rounded. Each span of a becomes whole multiples of one power of two, and each
// multiple is kept as 16 bits and a shift that the weight takes. The few values that do not fit,
// NaN and infinity among them, are listed and multiplied as floats.
#pragma once

#include "backend/cpu/kernels/product.h"

typedef struct tr_fixed_row tr_fixed_row;

// Makes one from the first row of `a`, which is f32, in TR_MATMUL_FIXED_BYTES * (depth + 2 spans)
// bytes that are aligned to a cache line. `depth` is a multiple of the span. NULL if too many
// values do not fit: by_columns can always do the work.
#define tr_fix_row TR_KERNEL(fix_row)
const tr_fixed_row *tr_fix_row(void *memory, const tr_rows *a, int64_t depth, tr_dtype weights);

// As by_columns of product.h, with `a` in place of the product's own. The scales may also be f16,
// if each span is a group; the list of groups is then not read.
#define tr_multiply_fixed_row TR_KERNEL(multiply_fixed_row)
void tr_multiply_fixed_row(const tr_product *product, const tr_fixed_row *a, const tr_matrix *b,
                           const tr_scales *scales);
