// The loops behind tr_map_rows: a table for each compute type. A loop only computes whole pairs of
// vectors; map_rows.c, which all share, picks one and sees to repeated elements and ragged ends.
#pragma once

#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/vec.h"
#include "math/functions.h"

// Rows of one operand. A repeated element is two vectors of it.
typedef struct {
    char *data;
    int64_t stride; // bytes from one row to the next
    int64_t size;   // bytes from one element to the next; 0 if it repeats
    tr_dtype dtype;
} tr_pair_rows;

// Prefetches stay within the rows, whose gaps may be as large as they are.
TR_INLINE int64_t tr_bytes_ahead(const tr_rows *of, int64_t rows, int64_t cols)
{
    const int64_t longest = 8 << 10; // past which the share that is fetched in vain is small
    const int64_t bytes = cols * tr_dtype_size(of->dtype);
    if (rows == 1 || of->stride <= bytes || bytes > longest)
        return PREFETCH_DISTANCE;
    return ((PREFETCH_DISTANCE - 1) / (int)bytes + 1) * of->stride;
}

typedef struct {
    tr_pair_rows out, in[TR_MAX_INPUTS];
    int64_t rows;
    bool streams;     // needs the output's rows to be aligned as vectors are
    int64_t ahead[2]; // bytes from out and from in[0] to what is worth prefetching meanwhile
} tr_pairs;

// Computes the columns [first, end) of each row, and writes them from the start of out's.
typedef void tr_pair_loop(const tr_pairs *job, int64_t first, int64_t end);

// What a loop reads and writes. Only f32 has more than the first.
typedef enum {
    TR_OWN_DTYPE, // every operand has the compute type
    // In these, the parameters repeat, and stay in registers in f32. The order is that of the
    // dtypes.
    TR_ONLY_F16,
    TR_ONLY_BF16,
    TR_ONLY_F32,
    // The same, where all inputs but the first do so.
    TR_FIRST_F16,
    TR_FIRST_BF16,
    TR_FIRST_F32,
    TR_ANY_FLOAT, // each operand is f32, f16 or bf16
    TR_STORAGES
} tr_storage;

// A loop is NULL outside the function's domain, or if it is not worth its code.
typedef struct {
    tr_pair_loop *plain[TR_STORAGES];
    tr_pair_loop *with_bool[TR_STORAGES]; // for when the tr_map_bool_operand is bool
} tr_map_loops;

#define TR_DECLARE_MAP_LOOPS(DTYPE, dtype) \
    extern const tr_map_loops TR_KERNEL(map_loops_##dtype)[TR_FN_COUNT];
TR_COMPUTE_TYPES(TR_DECLARE_MAP_LOOPS)

// Copies between f32 and a 16-bit float, by [whether to f32][whether bf16].
#define tr_cast_loops TR_KERNEL(cast_loops)
extern tr_pair_loop *const tr_cast_loops[2][2];

// Copies repeated elements. False, with nothing written, if out's elements are not aligned.
#define tr_fill_rows TR_KERNEL(fill_rows)
bool tr_fill_rows(const tr_rows *out, const tr_rows *in, int64_t rows, int64_t cols, bool streams);

// A masked fill of the leading rows whose masks are a few runs. Returns how many it wrote.
#define tr_fill_by_runs TR_KERNEL(fill_by_runs)
int64_t tr_fill_by_runs(const tr_rows *operand, int64_t rows, int64_t cols, bool streams);
