// Sequence: out[i] = start + i * step, for a vector of real numbers.
//
// It is computed in wrapping i64 if start, step and out are all integers, and otherwise in f64 with
// the product and the sum each rounded. The result is converted to out's dtype.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef struct {
    tr_dtype compute; // TR_I64 or TR_F64
    tr_number start, step;
} tr_sequence_params;

tr_status tr_sequence(tr_plan *p, const tr_view *out, tr_number start, tr_number step);

TR_INLINE int64_t tr_integer_term(const tr_sequence_params *sequence, int64_t i)
{
    return (int64_t)((uint64_t)sequence->start.bits + (uint64_t)i * (uint64_t)sequence->step.bits);
}

TR_INLINE double tr_real_term(const tr_sequence_params *sequence, double i)
{
    return sequence->start.re + i * sequence->step.re;
}

// The most terms in a block.
enum { TR_SEQUENCE_BLOCK = 1024 };
