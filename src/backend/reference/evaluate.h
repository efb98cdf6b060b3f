// The formulas of math/formulas.h on single values, in a wide type for each class of dtype.
#pragma once

#include "core/element.h"
#include "math/functions.h"

tr_number tr_evaluate_signed(tr_fn fn, const tr_number *in);
tr_number tr_evaluate_unsigned(tr_fn fn, const tr_number *in);
tr_number tr_evaluate_single(tr_fn fn, const tr_number *in);
tr_number tr_evaluate_real(tr_fn fn, const tr_number *in);
tr_number tr_evaluate_complex(tr_fn fn, const tr_number *in);

// fn(in[0], ...), where the inputs are values of `compute`. The result is not yet rounded to it.
static inline tr_number tr_evaluate(tr_fn fn, tr_dtype compute, const tr_number *in)
{
    if (compute == TR_F32)
        return tr_evaluate_single(fn, in);
    if (tr_dtype_in(compute, TR_INEXACT))
        return (tr_dtype_in(compute, TR_COMPLEX) ? tr_evaluate_complex : tr_evaluate_real)(fn, in);
    return (tr_dtype_in(compute, TR_SIGNED) ? tr_evaluate_signed : tr_evaluate_unsigned)(fn, in);
}
