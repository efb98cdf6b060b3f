// Walking a group of lines piece by piece, and seeing each piece as dense rows (plan/lines.h).
#pragma once

#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/vec.h"
#include "plan/lines.h"

typedef struct {
    const tr_job *job;
    const tr_lines *lines;
    char *staging; // tr_piece_bytes, in use only during the calls below
    // The group: each operand's first line, the bytes to its next, and the number of lines.
    int64_t offset[TR_MAX_OPERANDS], between[TR_MAX_OPERANDS];
    int64_t count;
    // If it is a stack, its lines come in runs of this many, which lie `above` bytes apart.
    int64_t run, above[TR_MAX_OPERANDS];
    // The piece. A row is a line's part of it or, across lines, one element of each.
    tr_block piece;
    int64_t rows, cols;
    int64_t runs; // rows for each line: 1, but after tr_split_runs
} tr_cursor;

// Goes to piece `first` of the lines that `block` holds along the loop at `depth`.
#define tr_begin_group TR_KERNEL(begin_group)
void tr_begin_group(tr_cursor *cursor, const tr_tiling *tiling, const tr_block *block, int depth,
                    int64_t first);
#define tr_seek_piece TR_KERNEL(seek_piece)
void tr_seek_piece(tr_cursor *cursor, int64_t index);
// After the last piece comes the first.
#define tr_next_piece TR_KERNEL(next_piece)
void tr_next_piece(tr_cursor *cursor);

// If one of a set of operands is constant along each run of a line but not along the line, makes
// each run a row until the next move, so that the operand repeats and needs no copy. Buffers
// hold the elements in the same places either way.
#define tr_split_runs TR_KERNEL(split_runs)
void tr_split_runs(tr_cursor *cursor, unsigned operands);

// The rows that a piece has in a buffer. They have room for TR_NARROWEST_ROW elements at least.
static inline tr_rows tr_buffered_piece(const tr_cursor *cursor, tr_dtype dtype, char *buffer)
{
    int64_t pitch = tr_max64(cursor->cols, TR_NARROWEST_ROW);
    return (tr_rows){buffer, pitch * tr_dtype_size(dtype), dtype, false};
}

// The bytes from an operand's `piece` to the one after it, or 0 if that is a copy.
#define tr_next_piece_bytes TR_KERNEL(next_piece_bytes)
int64_t tr_next_piece_bytes(const tr_cursor *cursor, int operand, tr_rows piece);

// Given those, how far ahead of its reads a pass should prefetch if it keeps to one distance.
static inline int64_t tr_bytes_ahead(const tr_cursor *cursor, tr_rows piece, int64_t next)
{
    if (!cursor->lines->is_across)
        return (int64_t)2 * PREFETCH_DISTANCE;
    bool is_long = cursor->cols * tr_dtype_size(piece.dtype) / 4 >= PREFETCH_DISTANCE;
    return is_long ? PREFETCH_DISTANCE / 2 : next;
}

// An input's piece as `dtype`: where it lies if a vector loop can read it there, else in `buffer`.
#define tr_fetch_piece TR_KERNEL(fetch_piece)
tr_rows tr_fetch_piece(const tr_cursor *cursor, int operand, tr_dtype dtype, bool may_repeat,
                       char *buffer);
// Whether the group's lines take turns in one dense run of `dtype`, as an image's channels do. If
// so, `rows` is that run with `points` elements of each line in a row; they must divide the piece.
#define tr_find_woven_piece TR_KERNEL(find_woven_piece)
bool tr_find_woven_piece(const tr_cursor *cursor, int operand, tr_dtype dtype, int64_t points,
                         tr_rows *rows);
// Where to compute an output's piece as `dtype`. If that is `buffer`, tr_deliver_piece must follow.
#define tr_place_piece TR_KERNEL(place_piece)
tr_rows tr_place_piece(const tr_cursor *cursor, int operand, tr_dtype dtype, char *buffer);
#define tr_deliver_piece TR_KERNEL(deliver_piece)
void tr_deliver_piece(const tr_cursor *cursor, int operand, tr_rows from);

// An input's one value for each line, as `dtype`.
#define tr_fetch_values TR_KERNEL(fetch_values)
void tr_fetch_values(const tr_cursor *cursor, int operand, tr_dtype dtype, void *values);
// Stores one value for each line, unless the operand is absent.
#define tr_deliver_values TR_KERNEL(deliver_values)
void tr_deliver_values(const tr_cursor *cursor, int operand, tr_dtype dtype, void *values);
