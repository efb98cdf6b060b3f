// Matmul: out[..., m, n] = bias[..., m, n] + sum over k of a[..., m, k] * w[..., k, n], where
// w[..., k, n] = b[..., k, n] * scale[..., k / group, n].
//
// Operands: out, a, b, scale and bias, of one rank and with the same leading axes. The last two may
// be absent. Each is converted to `compute`, and the result is converted to out's dtype once.
// The bias may be the very same elements as out.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_MATMUL_OUT, TR_MATMUL_A, TR_MATMUL_B, TR_MATMUL_SCALE, TR_MATMUL_BIAS, TR_MATMUL_VIEWS };

// A group is a whole number of spans of this many weights, unless it is the only one.
enum { TR_MATMUL_SPAN = 32 };

typedef struct {
    tr_dtype compute; // f32, f64, c64, c128, or for all integers u32 or u64
    int64_t group;
} tr_matmul_params;

typedef struct {
    const tr_view *scale; // for a b of i8 or i4, and an f32 computation; or NULL
    int64_t group;        // 0 for one group
    const tr_view *bias;  // or NULL
} tr_matmul_extras;

// out, a, b and the scale have rank 2 or more, and their leading axes expand to out's; the bias
// expands to out. The depth K may be 0. `extras` may be NULL.
tr_status tr_matmul(tr_plan *p, const tr_view *out, const tr_view *a, const tr_view *b,
                    const tr_matmul_extras *extras);

// The nest is the leading axes, then m, then n. A block is a tile of one matrix of out, or
// several whole matrices if they are small.
typedef enum {
    TR_MATMUL_PANELS,  // b is packed, converted and scaled, and then serves many rows
    TR_MATMUL_COLUMNS, // b is read where it lies, down its dense columns
    TR_MATMUL_ROWS,    // b is read where it lies, along its dense rows
    TR_MATMUL_SMALL,   // whole rows of small or narrow matrices pass through dense buffers
} tr_matmul_variant;

// The register tile. The width is that of the widest instruction set; the others divide it.
enum { TR_MATMUL_TILE_ROWS = 6, TR_MATMUL_TILE_COLUMNS = 16 };

// Up to this many rows, converting b again for each register tile costs less than packing it.
enum { TR_MATMUL_FEW_ROWS = 18 };
// This many columns of f32 fill one vector of the widest instruction set.
enum { TR_MATMUL_FEW_COLUMNS = 8 };

// The extent of the fewest equal parts of at most `most`, rounded up to a multiple of `unit`.
static inline int64_t tr_even_part(int64_t extent, int64_t most, int64_t unit)
{
    return tr_round_up(extent <= most ? extent : tr_ceil_div(extent, tr_ceil_div(extent, most)),
                       unit);
}

// The scratch for each value of a single row that meets quantised columns.
enum { TR_MATMUL_FIXED_BYTES = 6 };

// For TR_MATMUL_SMALL: the equal buffers of the scratch, and the part of K that they take at once.
enum { TR_MATMUL_SMALL_BUFFERS = 5 };
int64_t tr_matmul_small_chunk(const tr_step *step);

// How a block of another variant runs: K in chunks, and under each chunk the rows in strips. The
// chunks depend on the shapes alone, and with them the order of the additions.
typedef struct {
    int64_t chunk; // a multiple of the span; the last chunk also takes a rest of less than a span
    int64_t strip;
    // So often that they must be kept in the scratch: in out, one thread's prefetches would keep
    // taking the next thread's lines.
    bool revisits_sums;
    int64_t a_stride, sums_stride;           // bytes between rows in the scratch
    int64_t a, sums, scales, groups, packed; // offsets in the scratch; packed is b, or that row
    int64_t bytes;
} tr_matmul_layout;

void tr_matmul_lay_out(const tr_step *step, const tr_tiling *tiling, tr_matmul_layout *layout);
