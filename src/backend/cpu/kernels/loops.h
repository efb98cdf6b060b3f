// Element-wise loops over rows. They exist once for each compute type, in loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernel.h"
#include "math/functions.h"

// Rows that a loop can read or write where they lie: each is dense, or is one repeated element.
typedef struct {
    char *data;
    int64_t stride; // bytes from one row to the next
    tr_dtype dtype;
    bool repeats;
} tr_rows;

// operand[0] = fn(operand[1], ...), for rows at least a vector long. The dtypes are the compute
// type or, beside f32, 16-bit floats. The output may be the very same elements as an input.
typedef void tr_map_loop(const tr_rows *operand, int64_t rows, int64_t cols, bool streams);

typedef struct {
    tr_map_loop *map[TR_FN_COUNT]; // NULL outside the function's domain
} tr_map_loops;

#define TR_COMPUTE_TYPES(X) \
    X(U8, u8)               \
    X(I8, i8)               \
    X(U16, u16)             \
    X(I16, i16)             \
    X(U32, u32)             \
    X(I32, i32) X(U64, u64) X(I64, i64) X(F32, f32) X(F64, f64) X(C64, c64) X(C128, c128)
#define TR_DECLARE_MAP_LOOPS(DTYPE, dtype) extern const tr_map_loops TR_KERNEL(map_loops_##dtype);
TR_COMPUTE_TYPES(TR_DECLARE_MAP_LOOPS)

// Runs the tr_map_loop of `fn` and `compute`, on rows of any length.
#define tr_map_rows TR_KERNEL(map_rows)
void tr_map_rows(tr_fn fn, tr_dtype compute, const tr_rows *operand, int64_t rows, int64_t cols,
                 bool streams);

// Converts dense rows between any two dtypes. Bool to bool turns each true byte into 1.
#define tr_convert_rows TR_KERNEL(convert_rows)
void tr_convert_rows(const tr_rows *to, const tr_rows *from, int64_t rows, int64_t cols,
                     bool streams);
