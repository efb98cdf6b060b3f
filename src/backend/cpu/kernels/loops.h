// Element-wise loops over rows. They exist once for each compute type, in loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernel.h"
#include "math/basic_functions.h"

// Rows that a loop can read or write where they lie: each is dense, or is one repeated element.
typedef struct {
    char *data;
    int64_t stride; // bytes from one row to the next
    tr_dtype dtype;
    bool repeats;
} tr_rows;

#define TR_COMPUTE_TYPES(X) \
    X(U8, u8)               \
    X(I8, i8)               \
    X(U16, u16)             \
    X(I16, i16)             \
    X(U32, u32)             \
    X(I32, i32) X(U64, u64) X(I64, i64) X(F32, f32) X(F64, f64) X(C64, c64) X(C128, c128)

// operand[0] = fn(operand[1], ...). The dtypes are the compute type or, beside f32, 16-bit floats.
// The output may be the very same elements as an input. math/functions.h names further functions.
#define tr_map_rows TR_KERNEL(map_rows)
void tr_map_rows(tr_fn fn, tr_dtype compute, const tr_rows *operand, int64_t rows, int64_t cols,
                 bool streams);

// Converts dense rows between any two dtypes. Bool to bool turns each true byte into 1.
#define tr_convert_rows TR_KERNEL(convert_rows)
void tr_convert_rows(const tr_rows *to, const tr_rows *from, int64_t rows, int64_t cols,
                     bool streams);
