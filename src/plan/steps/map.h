// Map: out[i] = fn(in0[i], in1[i], ...). Copies and casts are the function `copy`.
//
// Operands: out, then the inputs, all with out's shape. Each input is converted to `compute`, and
// the result, a value of that type, is converted to out's. A copy converts directly, and moves the
// very bits if the two dtypes are the same. An integer division by zero gives 0 and is bad data.
#pragma once

#include "math/functions.h"
#include "plan/plan.h"
#include "plan/tiling.h"

typedef struct {
    tr_fn fn;
    tr_dtype compute;
} tr_map_params;

typedef struct {
    const tr_view *view[TR_MAX_INPUTS];
} tr_inputs;
#define TR_INPUTS(...) (&(const tr_inputs){{__VA_ARGS__}})

// The inputs must expand to out's shape. Computes in tr_compute_dtype(dtype).
tr_status tr_map(tr_plan *p, tr_fn fn, tr_dtype dtype, const tr_view *out, const tr_inputs *in);
tr_status tr_assign(tr_plan *p, const tr_view *out, const tr_view *in);
tr_status tr_fill(tr_plan *p, const tr_view *out, tr_number value);

typedef enum {
    TR_MAP_ROWS,       // a block is some rows of the last two loops
    TR_MAP_TRANSPOSED, // the same, but some input lies along the outer of the two
    TR_MAP_FLAT,       // a block is a box of short rows, which runs as one row
} tr_map_variant;

// The scratch, if there is any, is two equal buffers for each operand: one to pack a block of it
// and one to convert that.

// Whether a kernel can use operand i where it lies: over the loops from `outermost` in, a block of
// it is one dense run or, if that is allowed, one element.
bool tr_is_direct(const tr_tiling *tiling, int i, int64_t size, int outermost, bool may_repeat);

// Whether an operand is converted in a pass of its own, rather than in registers or not at all.
static inline bool tr_map_converts(const tr_map_params *map, tr_dtype dtype)
{
    return map->fn != TR_FN_copy && (tr_compute_dtype(dtype) != map->compute || dtype == TR_BOOL);
}

// The operand that may be bool with no such pass, in a step of its own: a predicate's result or a
// mask. -1 if there is none.
static inline int tr_map_bool_operand(const tr_map_params *map)
{
    if (tr_dtype_in(map->compute, TR_COMPLEX))
        return -1;
    return map->fn == TR_FN_masked_fill ? 2 : tr_is_predicate(map->fn) ? 0 : -1;
}

// Whether operand i of a map step passes through a buffer to be converted.
static inline bool tr_map_buffers(const tr_step *step, int i)
{
    const tr_map_params *map = (const tr_map_params *)step->params;
    tr_dtype dtype = step->operand[i].dtype;
    return tr_map_converts(map, dtype) && !(dtype == TR_BOOL && i == tr_map_bool_operand(map));
}
