// NumPy's .npy files, versions 1 to 3, in either memory order and either byte order.
#pragma once

#include "case/case.h"

#include <stdio.h>

typedef struct {
    FILE *file;
    const char *path;
    tr_dtype dtype;
    int rank;
    int64_t shape[TR_SPEC_RANK], count;
    bool is_fortran, is_big_endian;
} tr_npy;

// Reads the header, and checks that the file is as long as it says. No close after a failure.
tr_status tr_npy_open(tr_npy *npy, const char *path);
// Reads `count` elements of `dtype` into `to`, in row-major order.
tr_status tr_npy_read(tr_npy *npy, void *to);
void tr_npy_close(tr_npy *npy);

// Writes a dense array. NumPy has no bf16 or i4, so they are widened to f32 and i8.
tr_status tr_npy_write(const char *path, const tr_view *view, const void *data);
