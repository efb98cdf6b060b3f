// Matrices with any strides and dtype, and their conversion to and from dense rows.
#pragma once

#include "backend/cpu/kernels/loops.h"

// The offset and the strides count bytes, or nibbles for TR_I4.
typedef struct {
    char *data;
    int64_t offset, row_stride, col_stride;
    tr_dtype dtype;
} tr_matrix;

// Two axes of an operand of a job, `offset` past its first element.
static inline tr_matrix tr_operand_matrix(const tr_job *job, int operand, int64_t offset,
                                          int row_axis, int col_axis)
{
    const tr_view *view = &job->step->operand[operand];
    int64_t size = tr_dtype_size(view->dtype);
    return (tr_matrix){job->data[operand], offset + (view->dtype == TR_I4 ? view->offset & 1 : 0),
                       view->stride[row_axis] * size, view->stride[col_axis] * size, view->dtype};
}

// The part of `m` that starts at this element.
static inline tr_matrix tr_matrix_from(tr_matrix m, int64_t row, int64_t col)
{
    m.offset += row * m.row_stride + col * m.col_stride;
    return m;
}

static inline tr_matrix tr_transposed(tr_matrix m)
{
    return (tr_matrix){m.data, m.offset, m.col_stride, m.row_stride, m.dtype};
}

// An offset or a stride in bytes, rounded down.
TR_INLINE int64_t tr_in_bytes(tr_dtype dtype, int64_t offset)
{
    return dtype == TR_I4 ? offset >> 1 : offset;
}

TR_INLINE int8_t tr_nibble(const char *data, int64_t offset)
{
    int8_t at_top = (int8_t)((uint8_t)data[offset >> 1] << (offset & 1 ? 0 : 4));
    return (int8_t)(at_top >> 4);
}

static inline char *tr_matrix_start(const tr_matrix *m)
{
    return m->data + tr_in_bytes(m->dtype, m->offset);
}

// Whether each row is dense and starts on a byte.
static inline bool tr_has_dense_rows(const tr_matrix *m)
{
    return m->col_stride == tr_dtype_size(m->dtype) &&
           (m->dtype != TR_I4 || (m->offset | m->row_stride) % 2 == 0);
}

// The rows of a matrix for which tr_has_dense_rows holds.
static inline tr_rows tr_rows_of(const tr_matrix *m)
{
    return (tr_rows){tr_matrix_start(m), tr_in_bytes(m->dtype, m->row_stride), m->dtype, false};
}

static inline tr_rows tr_rows_from(tr_rows rows, int64_t row)
{
    rows.data += row * rows.stride;
    return rows;
}

// Copies, converting to the dtype of `to`. There is at least one row and one column.
#define tr_fetch_matrix TR_KERNEL(fetch_matrix)
void tr_fetch_matrix(const tr_rows *to, const tr_matrix *from, int64_t rows, int64_t cols);
#define tr_store_matrix TR_KERNEL(store_matrix)
void tr_store_matrix(const tr_matrix *to, const tr_rows *from, int64_t rows, int64_t cols);

// A box of elements where it lies. Strides are in bytes.
typedef struct {
    char *data;
    int rank;
    int64_t extent[TR_MAX_RANK];
    const int64_t *stride;
    tr_dtype dtype; // not TR_I4
} tr_strided;

static inline bool tr_is_dense_box(const tr_strided *box)
{
    int64_t bytes = tr_dtype_size(box->dtype);
    for (int axis = box->rank - 1; axis >= 0; bytes *= box->extent[axis--])
        if (box->extent[axis] > 1 && box->stride[axis] != bytes)
            return false;
    return true;
}

// Copy between a box and dense elements of `dtype`, by way of `stage` if they both move and
// convert. It has room for the box. The first returns `to`.
#define tr_fetch_box TR_KERNEL(fetch_box)
char *tr_fetch_box(const tr_strided *from, tr_dtype dtype, char *to, char *stage);
#define tr_store_box TR_KERNEL(store_box)
void tr_store_box(const tr_strided *to, tr_dtype dtype, char *from, char *stage);
