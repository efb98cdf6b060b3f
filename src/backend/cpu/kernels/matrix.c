#include "backend/cpu/kernels/matrix.h"

#include "backend/cpu/kernels/move.h"

// Elements that both move and convert pass through a buffer, in pieces.
enum { PIECE_BYTES = 4 << 10, PIECE_COLUMNS = 64, SHORT_ROW = 8 };

static void unpack_nibbles(const tr_rows *to, const tr_matrix *from, int64_t rows, int64_t cols)
{
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++)
            to->data[row * to->stride + col] =
                (char)tr_nibble(from->data, tr_matrix_from(*from, row, col).offset);
}

static void move_matrix(const tr_matrix *m, const tr_rows *dense, int64_t rows, int64_t cols,
                        bool stores)
{
    const tr_box box = {2, (int64_t[]){rows, cols}, tr_dtype_size(m->dtype)};
    const int64_t stride[] = {m->row_stride, m->col_stride};
    const int64_t dense_stride[] = {dense->stride, box.size};
    if (m->dtype == TR_I4)
        unpack_nibbles(dense, m, rows, cols);
    else if (stores)
        tr_move_box(&box, tr_matrix_start(m), stride, dense->data, dense_stride, false);
    else
        tr_move_box(&box, dense->data, dense_stride, tr_matrix_start(m), stride, false);
}

// Rows shorter than a vector convert as one, so they are joined on the dense side too.
static void transfer_piece(const tr_matrix *m, const tr_rows *dense, int64_t rows, int64_t cols,
                           bool stores)
{
    _Alignas(CACHE_LINE) char piece[2][PIECE_BYTES];
    const tr_rows between = {piece[0], cols * tr_dtype_size(m->dtype),
                             m->dtype == TR_I4 ? TR_I8 : m->dtype, false};
    const int64_t size = tr_dtype_size(dense->dtype);
    const tr_matrix apart = {dense->data, 0, dense->stride, size, dense->dtype};
    const tr_rows joined = {piece[1], cols * size, dense->dtype, false};
    const bool joins = cols < SHORT_ROW && rows * cols * size <= PIECE_BYTES;
    if (stores && joins)
        move_matrix(&apart, &joined, rows, cols, false);
    if (stores)
        tr_convert_rows(&between, joins ? &joined : dense, rows, cols, false);
    move_matrix(m, &between, rows, cols, stores);
    if (!stores)
        tr_convert_rows(joins ? &joined : dense, &between, rows, cols, false);
    if (!stores && joins)
        move_matrix(&apart, &joined, rows, cols, true);
}

static void transfer(const tr_matrix *m, const tr_rows *dense, int64_t rows, int64_t cols,
                     bool stores)
{
    if (m->dtype == dense->dtype) {
        move_matrix(m, dense, rows, cols, stores);
        return;
    }
    if (m->dtype != TR_I4 && (tr_has_dense_rows(m) || cols == 1) &&
        (cols >= SHORT_ROW || rows == 1)) {
        const tr_rows own = tr_rows_of(m);
        tr_convert_rows(stores ? &own : dense, stores ? dense : &own, rows, cols, false);
        return;
    }
    int64_t width = tr_min64(cols, PIECE_COLUMNS);
    int64_t size = tr_dtype_size(m->dtype);
    if (cols < SHORT_ROW && tr_dtype_size(dense->dtype) > size)
        size = tr_dtype_size(dense->dtype);
    int64_t height = PIECE_BYTES / (width * size);
    for (int64_t row = 0; row < rows; row += height) {
        for (int64_t col = 0; col < cols; col += width) {
            tr_matrix part = tr_matrix_from(*m, row, col);
            tr_rows dense_part = tr_rows_from(*dense, row);
            dense_part.data += col * tr_dtype_size(dense->dtype);
            transfer_piece(&part, &dense_part, tr_min64(height, rows - row),
                           tr_min64(width, cols - col), stores);
        }
    }
}

void tr_fetch_matrix(const tr_rows *to, const tr_matrix *from, int64_t rows, int64_t cols)
{
    transfer(from, to, rows, cols, false);
}

void tr_store_matrix(const tr_matrix *to, const tr_rows *from, int64_t rows, int64_t cols)
{
    transfer(to, from, rows, cols, true);
}

static void convert_box(const tr_strided *box, tr_rows to, tr_rows from)
{
    int64_t count = 1;
    for (int axis = 0; axis < box->rank; axis++)
        count *= box->extent[axis];
    tr_convert_rows(&to, &from, 1, count, false);
}

char *tr_fetch_box(const tr_strided *from, tr_dtype dtype, char *to, char *stage)
{
    const bool converts = from->dtype != dtype;
    tr_rows dense = {.data = from->data, .dtype = from->dtype};
    if (!converts || !tr_is_dense_box(from)) {
        dense.data = converts ? stage : to;
        tr_move_box(&(tr_box){from->rank, from->extent, tr_dtype_size(from->dtype)}, dense.data,
                    NULL, from->data, from->stride, false);
    }
    if (converts)
        convert_box(from, (tr_rows){.data = to, .dtype = dtype}, dense);
    return to;
}

void tr_store_box(const tr_strided *to, tr_dtype dtype, char *from, char *stage)
{
    const bool converts = to->dtype != dtype;
    const bool moves = !converts || !tr_is_dense_box(to);
    if (converts)
        convert_box(to, (tr_rows){.data = moves ? stage : to->data, .dtype = to->dtype},
                    (tr_rows){.data = from, .dtype = dtype});
    if (moves)
        tr_move_box(&(tr_box){to->rank, to->extent, tr_dtype_size(to->dtype)}, to->data, to->stride,
                    converts ? stage : from, NULL, false);
}
