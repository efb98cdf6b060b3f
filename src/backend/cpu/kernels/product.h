// The inner loops of matrix products, for any step that multiplies: sums (+)= a * b on one thread,
// on operands small enough for its caches. They exist once for each compute type, in
// product_<dtype>.c.
//
// An element's bits depend on the depth and on the loop chosen, not on the rows and columns that
// are computed with it, except in by_batch's dots.
#pragma once

#include "backend/cpu/kernels/matrix.h"
#include "backend/cpu/kernels/vec.h"
#include "plan/steps/matmul.h"

// Packed b is a row of panels. A panel holds a few columns, as dense rows of this many bytes; the
// last is padded. `cols` columns take at most depth * round_up(cols, TR_MATMUL_TILE_COLUMNS)
// elements. A kernel may fill panels itself.
enum { TR_PANEL_ROW_BYTES = 2 * VEC_BYTES };

typedef struct {
    char *data;
    int64_t stride; // bytes from one panel to the next
} tr_panels;

// The scales of a b of i8 or i4, in f32. Those of row k are group[k / TR_MATMUL_SPAN].
typedef struct {
    tr_rows rows; // one for each group; for by_columns, one for each column
    const int32_t *group;
} tr_scales;

typedef struct {
    tr_rows sums, a; // of the compute type
    int64_t rows, cols, depth;
    bool accumulates; // adds to the sums, which are otherwise never read
} tr_product;

// sums = addend + a * b for each of `count` matrices of the compute type. All but a are dense, and
// have a vector's room after their end, unless their rows are whole vectors or `is_dots` holds.
typedef struct {
    char *sums;
    const char *addend; // or NULL; not the sums
    const char *a, *b;
    int64_t a_stride[3]; // bytes between matrices, rows and columns
    int64_t count, rows, cols, depth;
    // There is one column, at least a vector deep, and a's rows are dense.
    bool is_dots;
    tr_dtype factors; // of a and b: the compute type or, for dots of f32, a 16-bit float
} tr_batch;

// `scales` is NULL unless b is quantised, which needs the compute type f32.
typedef struct {
    // Takes any b. The caller sets both fields of `to`.
    void (*pack)(const tr_panels *to, const tr_matrix *b, const tr_scales *scales, int64_t depth,
                 int64_t cols);
    // For many rows. The panels should fit in the second-level cache.
    void (*by_panels)(const tr_product *product, const tr_panels *b);
    // For matrices too small or too narrow to fill its tiles.
    void (*by_batch)(const tr_batch *batch);

    // For a few rows, these read b once, where it lies. It has the compute type's size and class,
    // or beside f32 is a 16-bit float or quantised.
    // b has dense rows, of an even length if it is i4.
    void (*by_rows)(const tr_product *product, const tr_matrix *b, const tr_scales *scales);
    // b has dense columns, at least TR_MATMUL_SPAN deep. For f32 and f64 only.
    void (*by_columns)(const tr_product *product, const tr_matrix *b, const tr_scales *scales);
} tr_product_loops;

#define TR_PRODUCT_TYPES(X) \
    X(F32, f32) X(F64, f64) X(U32, u32) X(U64, u64) X(C64, c64) X(C128, c128)
#define TR_DECLARE_PRODUCT_LOOPS(DTYPE, dtype) \
    extern const tr_product_loops TR_KERNEL(product_loops_##dtype);
TR_PRODUCT_TYPES(TR_DECLARE_PRODUCT_LOOPS)

static inline const tr_product_loops *tr_product_loops_of(tr_dtype compute)
{
#define TR_LIST_PRODUCT_LOOPS(DTYPE, dtype) [TR_##DTYPE] = &TR_KERNEL(product_loops_##dtype),
    static const tr_product_loops *const loops[] = {TR_PRODUCT_TYPES(TR_LIST_PRODUCT_LOOPS)};
    return loops[compute];
}
