// One element of any dtype, read and written exactly. The reference back end and the tools use
// this; the CPU kernels have their own conversions, which are tested against it.
#pragma once

#include "core/dtype.h"

// Holds any element without loss.
typedef struct {
    enum { TR_NUMBER_SIGNED, TR_NUMBER_UNSIGNED, TR_NUMBER_INEXACT } kind;
    int64_t bits;  // an integer; reinterpret it if unsigned
    double re, im; // an inexact value, or the double nearest to the integer
} tr_number;

tr_number tr_integer(int64_t value);
tr_number tr_unsigned(uint64_t value);
tr_number tr_real(double value);
tr_number tr_complex(double re, double im);

// `address` needs no alignment. Not for TR_I4.
tr_number tr_read(tr_dtype dtype, const void *address);
// Converts by the rules of core/convert.h, rounding once.
void tr_write(tr_dtype dtype, void *address, tr_number value);
// The value that `dtype` holds after tr_write.
tr_number tr_cast(tr_dtype dtype, tr_number value);
