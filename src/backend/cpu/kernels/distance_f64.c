// Distances in f64: across rows, and along one pair of them at a time.
#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define MEASURE_ACROSS TR_KERNEL(measure_across_f64)
#include "backend/cpu/kernels/distance_across.h"
#include "backend/cpu/kernels/unaligned.h"

enum { PIECE = 512, CHAINS = 4, SHORT_ROW = 12 };

TR_INLINE double element_at(tr_dtype dtype, const char *from)
{
    if (dtype == TR_F64 || dtype == TR_F32)
        return scalar_load(dtype, from);
    return (dtype == TR_F16 ? f32_from_f16 : tr_bf16_to_f32)(READ(uint16_t, from));
}

TR_INLINE const char *row_of(const tr_pairing *b, int side, int64_t row, int64_t col)
{
    return b->side[side].data + tr_matrix_from(b->side[side], row, col).offset;
}

TR_INLINE lane add_vectors(tr_norm_kind kind, tr_dtype stored, const char *const x[2],
                           int64_t count, double order)
{
    const int chains = kind == TR_NORM_POWERS ? 1 : CHAINS;
    lane total[CHAINS] = {0};
    for (int64_t at = 0; at < count; at += chains * LANES) {
#pragma GCC unroll 4
        for (int k = 0; k < chains; k++) {
            int64_t offset = (at + k * LANES) * stored_size(stored);
            lane difference = lane_load(stored, x[0] + offset) - lane_load(stored, x[1] + offset);
            total[k] = add_term(kind, total[k], difference, order);
        }
    }
    return join_totals(kind, join_totals(kind, total[0], total[1]),
                       join_totals(kind, total[2], total[3]));
}

// Dense f32 and f64 are read in place, but for their last piece, which is padded with zeros.
TR_INLINE lane add_piece(tr_norm_kind kind, const tr_pairing *b, const char *const row[2],
                         int64_t first, int64_t count)
{
    double buffer[2][PIECE];
    const tr_dtype stored = b->side[0].dtype == TR_F64 ? TR_F64 : TR_F32;
    const int64_t padding = -count & (CHAINS * LANES - 1);
    const char *x[2];
    for (int i = 0; i < 2; i++) {
        const tr_matrix from = {(char *)row[i], first * b->step[i], 0, b->step[i],
                                b->side[i].dtype};
        x[i] = tr_matrix_start(&from);
        if (from.dtype == stored && tr_has_dense_rows(&from) && !padding)
            continue;
        char *to = (char *)buffer[i];
        tr_fetch_matrix(&(tr_rows){.data = to, .dtype = stored}, &from, 1, count);
        memset(to + count * stored_size(stored), 0, (size_t)(padding * stored_size(stored)));
        x[i] = to;
    }
    return stored == TR_F64 ? add_vectors(kind, TR_F64, x, count, b->order)
                            : add_vectors(kind, TR_F32, x, count, b->order);
}

static double total_of_long_rows(const tr_pairing *b, int64_t row, int64_t col)
{
    const char *const rows[] = {row_of(b, 0, row, col), row_of(b, 1, row, col)};
    lane total = {0};
    for (int64_t first = 0; first < b->length; first += PIECE) {
        int64_t count = tr_min64(PIECE, b->length - first);
        total = join_totals(b->kind, total,
                            TR_WITH_NORM_KIND(b->kind, add_piece, b, rows, first, count));
    }
    lane all = total;
    for (int i = 1; i < LANES; i++)
        all = join_totals(b->kind, all, lane_of(total[i]));
    return all[0];
}

// Of the pairs from `col` on, one in each place. Places past the last column repeat it.
TR_INLINE lane totals_of_short_rows(tr_norm_kind kind, const tr_pairing *b, int64_t row,
                                    int64_t col)
{
    const char *x[2][LANES];
    for (int i = 0; i < LANES; i++)
        for (int side = 0; side < 2; side++)
            x[side][i] = row_of(b, side, row, tr_min64(col + i, b->cols - 1));
    const tr_dtype dtype = b->side[0].dtype;
    lane total = {0};
    for (int64_t k = 0; k < b->length; k++) {
#define DIFFERENCE(i) \
    element_at(dtype, x[0][i] + k * b->step[0]) - element_at(dtype, x[1][i] + k * b->step[1])
        total = add_term(kind, total, (lane){EACH_SCALAR(DIFFERENCE)}, b->order);
    }
    return total;
}

double TR_KERNEL(measure_pair)(const tr_pairing *block, int64_t row, int64_t col)
{
    return take_root(block->kind, lane_of(total_of_long_rows(block, row, col)), block->order)[0];
}

tr_rows TR_KERNEL(measure_along)(const tr_pairing *block)
{
    lane *results = (lane *)block->scratch;
    const int64_t vectors = tr_ceil_div(block->cols, LANES);
    for (int64_t row = 0; row < block->rows; row++) {
        for (int64_t col = 0; col < block->cols; col += LANES) {
            lane total = {0};
            if (block->length <= SHORT_ROW)
                total = TR_WITH_NORM_KIND(block->kind, totals_of_short_rows, block, row, col);
            for (int i = 0; block->length > SHORT_ROW && i < LANES; i++)
                if (col + i < block->cols && col + i - row >= block->diagonal)
                    total[i] = total_of_long_rows(block, row, col + i);
            *results++ = take_root(block->kind, total, block->order);
        }
    }
    return (tr_rows){block->scratch, vectors * VEC_BYTES, TR_F64, false};
}
