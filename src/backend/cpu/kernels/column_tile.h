// Four dense columns of b at a time, for the loops that take dot products down them.
//
// A core draws a third more from memory through four long streams than through one, so a tile takes
// a column from each quarter of b. Short columns go with their neighbours instead, whose sums can
// be stored together.
#pragma once

#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/vec_dot.h"

enum { DOT_COLUMNS = 4, SHORT_COLUMN_BYTES = 256 };

typedef struct {
    const char *weights[DOT_COLUMNS]; // past b's last column, that one again
    const char *scale[DOT_COLUMNS];
    int64_t ahead; // bytes from each column to what should be fetched now
    int64_t col;   // the first

    tr_rows columns;
    const tr_scales *scales;
    int64_t cols;
    int64_t pitch, step, end; // the tiles are col + c * pitch, for col below `end` in steps
    int64_t lead, lead_cols;
} column_tile;

TR_INLINE column_tile start_column_tiles(const tr_matrix *b, const tr_scales *scales,
                                         int64_t column_bytes, int64_t cols)
{
    const tr_matrix transposed = tr_transposed(*b);
    column_tile tile = {.columns = tr_rows_of(&transposed), .scales = scales, .cols = cols};
    bool is_short = column_bytes <= SHORT_COLUMN_BYTES;
    tile.pitch = is_short ? 1 : tr_ceil_div(cols, DOT_COLUMNS);
    tile.step = is_short ? DOT_COLUMNS : 1;
    tile.end = is_short ? cols : tile.pitch;
    tile.lead_cols = STREAM_LEAD_BYTES / column_bytes * tile.step;
    tile.lead = tile.columns.stride == column_bytes && !is_short
                    ? STREAM_LEAD_BYTES
                    : (tile.lead_cols + tile.step) * tile.columns.stride;
    return tile;
}

TR_INLINE void aim_column_tile(column_tile *tile, int64_t col)
{
    const tr_scales *scales = tile->scales;
    tile->col = col;
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++) {
        int64_t own = tr_min64(col + c * tile->pitch, tile->cols - 1);
        tile->weights[c] = tr_rows_from(tile->columns, own).data;
        tile->scale[c] = scales ? tr_rows_from(scales->rows, own).data : NULL;
    }
    // The caller is likely to go on with as many columns again.
    bool nears_end = col + tile->lead_cols >= tile->end;
    tile->ahead = tile->lead + (nears_end ? (tile->cols - tile->end) * tile->columns.stride : 0);
}

// Call it on reaching the bytes [at, at + bytes) of the columns.
TR_INLINE void prefetch_columns(const column_tile *tile, int64_t at, int64_t bytes)
{
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++)
        vec_prefetch_run(tile->weights[c], tile->ahead + at, bytes);
}

// Puts the tile's results in a row of sums.
TR_INLINE void store_four_sums(char *row, const column_tile *tile, four_f32 sums, bool accumulates)
{
    if (tile->pitch == 1 && tile->col + DOT_COLUMNS <= tile->cols && !accumulates) {
        memcpy(row + tile->col * sizeof(float), &sums, sizeof sums);
        return;
    }
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++) {
        int64_t col = tile->col + c * tile->pitch;
        if (col >= tile->cols)
            return;
        float sum = sums[c];
        if (accumulates)
            sum += *(float *)memcpy(&(float){0}, row + col * sizeof sum, sizeof sum);
        memcpy(row + col * sizeof sum, &sum, sizeof sum);
    }
}
