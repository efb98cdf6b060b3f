// Distances with a pair in each place of a vector. Define first what lane.h needs, and
// MEASURE_ACROSS.
#pragma once

#include "backend/cpu/kernels/distance.h"
#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/product.h"

#include <math.h>

enum { TILE_ROWS = TR_DISTANCE_TILE_ROWS, TILE_VECTORS = TR_PANEL_ROW_BYTES / VEC_BYTES };

TR_INLINE lane join_totals(tr_norm_kind kind, lane a, lane b)
{
    return kind == TR_NORM_LARGEST ? lane_maximum(a, b) : a + b;
}

TR_INLINE lane add_term(tr_norm_kind kind, lane total, lane difference, scalar order)
{
    const lane size = lane_abs(difference);
    switch (kind) {
    case TR_NORM_COUNT:
        return total + (lane)((difference != 0) & (lane_mask)lane_of(1));
    case TR_NORM_ROOTS:
        return total + lane_sqrt(size);
    case TR_NORM_SQUARES:
        return lane_fma(difference, difference, total);
    case TR_NORM_CUBES:
        return lane_fma(difference * difference, size, total);
    case TR_NORM_POWERS:
        // Zeros are slow in pow.
        return total +
               lane_select(size == 0, size,
                           lane_pow(lane_select(size == 0, lane_of(1), size), lane_of(order)));
    default:
        return join_totals(kind, size, total);
    }
}

TR_INLINE lane take_root(tr_norm_kind kind, lane total, double order)
{
    if (kind > TR_NORM_SQUARES)
        return lane_pow(total, lane_of((scalar)(1 / order)));
    if (kind == TR_NORM_SQUARES)
        return lane_sqrt(total);
    return kind == TR_NORM_ROOTS ? total * total : total;
}

// One stretch of a block's rows, and the totals of those before it.
typedef struct {
    const tr_pairing *block;
    tr_rows a;
    tr_panels b;
    int64_t depth;
    bool is_first;
    lane *totals, *errors; // Kahan's, since a long row has many stretches
    int64_t vectors;       // in a row of those
} stretch;

TR_INLINE void keep_total(tr_norm_kind kind, const stretch *s, int64_t at, lane part)
{
    if (s->is_first || kind == TR_NORM_LARGEST) {
        s->totals[at] = s->is_first ? part : lane_maximum(part, s->totals[at]);
        return;
    }
    const lane corrected = part - s->errors[at];
    const lane total = s->totals[at] + corrected;
    s->errors[at] = (total - s->totals[at]) - corrected;
    s->totals[at] = total;
}

TR_INLINE void measure_tile(tr_norm_kind kind, const stretch *s, int64_t row, int64_t panel,
                            int rows)
{
    const lane *b = (const lane *)(s->b.data + panel * s->b.stride);
    const scalar order = (scalar)s->block->order;
    const char *a = tr_rows_from(s->a, row).data;
    lane total[TILE_ROWS][TILE_VECTORS] = {0};
    for (int64_t k = 0; k < s->depth; k++, b += TILE_VECTORS, a += sizeof(scalar)) {
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            for (int v = 0; v < TILE_VECTORS; v++)
                total[r][v] = add_term(kind, total[r][v],
                                       lane_repeat(LANE_DTYPE, a + r * s->a.stride) - b[v], order);
    }
#pragma GCC unroll 4
    for (int r = 0; r < rows; r++)
        for (int v = 0; v < TILE_VECTORS; v++)
            keep_total(kind, s, (row + r) * s->vectors + panel * TILE_VECTORS + v, total[r][v]);
}

static int64_t first_wanted_panel(const tr_pairing *block, int64_t row)
{
    return tr_max64(row + block->diagonal, 0) / (TILE_VECTORS * LANES);
}

TR_INLINE void measure_stretch(tr_norm_kind kind, stretch s)
{
    for (int64_t row = 0; row < s.block->rows;) {
        const bool is_whole = kind != TR_NORM_POWERS && s.block->rows - row >= TILE_ROWS;
        for (int64_t panel = first_wanted_panel(s.block, row); panel * TILE_VECTORS < s.vectors;
             panel++) {
            if (is_whole)
                measure_tile(kind, &s, row, panel, TILE_ROWS);
            else
                measure_tile(kind, &s, row, panel, 1);
        }
        row += is_whole ? TILE_ROWS : 1;
    }
}

// A total near either end of the type's range may have lost terms, so its pair is measured again.
static void take_roots(const tr_pairing *block, lane *totals, int64_t row)
{
    const tr_norm_kind kind = block->kind;
    const scalar most = (scalar)(LANE_DTYPE == TR_F64 ? 0x1p1000 : 0x1p64);
    const scalar least = kind >= TR_NORM_SQUARES && LANE_DTYPE == TR_F32 ? 1 / most : 0;
    const int64_t first = tr_max64(row + block->diagonal, 0);
    for (int64_t v = first / LANES; v * LANES < block->cols; v++) {
        const lane_mask is_doubtful = ~((totals[v] >= least) & (totals[v] <= most));
        totals[v] = take_root(kind, totals[v], block->order);
        if (!lane_any(is_doubtful))
            continue;
        for (int64_t col = tr_max64(first, v * LANES); col < tr_min64(block->cols, (v + 1) * LANES);
             col++)
            if (is_doubtful[col % LANES])
                totals[v][col % LANES] = (scalar)TR_KERNEL(measure_pair)(block, row, col);
    }
}

static void fetch_stretch(stretch *s, int64_t first, char *buffer)
{
    const tr_pairing *block = s->block;
    tr_matrix a = block->side[0];
    tr_matrix b = block->side[1];
    a.col_stride = block->step[0];
    b.row_stride = block->step[1];
    a = tr_matrix_from(a, 0, first);
    b = tr_matrix_from(b, first, 0);
    s->is_first = first == 0;
    s->depth = tr_min64(TR_DISTANCE_STRETCH, block->length - first);
    s->b.stride = s->depth * TR_PANEL_ROW_BYTES;
    tr_product_loops_of(LANE_DTYPE)->pack(&s->b, &b, NULL, s->depth, block->cols);
    const bool is_usable = a.dtype == LANE_DTYPE && tr_has_dense_rows(&a);
    s->a = is_usable ? tr_rows_of(&a) : (tr_rows){buffer, s->depth * LANE_SIZE, LANE_DTYPE, false};
    if (!is_usable)
        tr_fetch_matrix(&s->a, &a, block->rows, s->depth);
}

tr_rows MEASURE_ACROSS(const tr_pairing *block)
{
    const int64_t buffer = TR_DISTANCE_BUFFER * (int64_t)LANE_SIZE;
    stretch s = {.block = block,
                 .totals = (lane *)block->scratch,
                 .errors = (lane *)(block->scratch + buffer),
                 .b.data = block->scratch + 2 * buffer,
                 .vectors = tr_round_up(block->cols, TILE_VECTORS * LANES) / LANES};
    if (block->length > TR_DISTANCE_STRETCH)
        memset(s.errors, 0, (size_t)(block->rows * s.vectors) * VEC_BYTES);
    for (int64_t first = 0; first < block->length; first += TR_DISTANCE_STRETCH) {
        fetch_stretch(&s, first, block->scratch + 3 * buffer);
        TR_WITH_NORM_KIND(block->kind, measure_stretch, s);
    }
    for (int64_t row = 0; row < block->rows; row++)
        take_roots(block, s.totals + row * s.vectors, row);
    return (tr_rows){block->scratch, s.vectors * VEC_BYTES, LANE_DTYPE, false};
}
