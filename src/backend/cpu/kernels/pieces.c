#include "backend/cpu/kernels/pieces.h"

#include "backend/cpu/kernels/move.h"

static void measure_piece(tr_cursor *cursor)
{
    int64_t points = 1;
    for (int loop = 0; loop < cursor->lines->pieces.nest.rank; loop++)
        points *= cursor->piece.extent[loop];
    cursor->rows = cursor->lines->is_across ? points : cursor->count;
    cursor->cols = cursor->lines->is_across ? cursor->count : points;
}

void tr_seek_piece(tr_cursor *cursor, int64_t index)
{
    tr_block_at(&cursor->lines->pieces, index, &cursor->piece);
    measure_piece(cursor);
}

void tr_begin_group(tr_cursor *cursor, const tr_tiling *tiling, const tr_block *block, int depth,
                    int64_t first)
{
    for (int i = 0; i < tiling->nest.operands; i++) {
        cursor->offset[i] = block->offset[i];
        cursor->between[i] = tr_loop_stride(tiling, i, depth);
    }
    cursor->count = tr_block_extent(tiling, block, depth);
    tr_seek_piece(cursor, first);
}

void tr_next_piece(tr_cursor *cursor)
{
    if (cursor->lines->pieces.blocks == 1)
        return;
    tr_block_next(&cursor->lines->pieces, &cursor->piece);
    measure_piece(cursor);
}

static char *address_of(const tr_cursor *cursor, int operand)
{
    return cursor->job->data[operand] + cursor->offset[operand] + cursor->piece.offset[operand];
}

// The piece where it lies. False unless its rows are evenly spaced, and dense or repeated.
static bool find_rows(const tr_cursor *cursor, int operand, tr_rows *rows)
{
    const tr_nest *along = &cursor->lines->pieces.nest;
    const int64_t *extent = cursor->piece.extent;
    int64_t step = along->stride[operand][along->rank - 1];
    int64_t reach = step * extent[along->rank - 1];
    for (int loop = along->rank - 2; loop >= 0; reach *= extent[loop--])
        if (extent[loop] > 1 && along->stride[operand][loop] != reach)
            return false;
    bool is_across = cursor->lines->is_across;
    int64_t col_stride = is_across ? cursor->between[operand] : step;
    *rows = (tr_rows){address_of(cursor, operand), is_across ? step : cursor->between[operand],
                      cursor->job->step->operand[operand].dtype, col_stride == 0};
    return rows->repeats || col_stride == tr_dtype_size(rows->dtype);
}

// Moves an operand's piece to or from `rows` of its own dtype.
static void move_piece(const tr_cursor *cursor, int operand, tr_rows rows, bool is_fetch)
{
    const tr_nest *along = &cursor->lines->pieces.nest;
    bool is_across = cursor->lines->is_across;
    int64_t extent[TR_MAX_RANK + 1];
    int64_t own[TR_MAX_RANK + 1];
    int64_t packed[TR_MAX_RANK + 1];
    tr_box box = {along->rank + 1, extent, tr_dtype_size(rows.dtype)};
    int between = is_across ? along->rank : 0;
    extent[between] = cursor->count;
    own[between] = cursor->between[operand];
    packed[between] = is_across ? box.size : rows.stride;
    int64_t reach = is_across ? rows.stride : box.size;
    for (int loop = along->rank - 1; loop >= 0; loop--) {
        int place = loop + !is_across;
        extent[place] = cursor->piece.extent[loop];
        own[place] = along->stride[operand][loop];
        packed[place] = reach;
        reach *= extent[place];
    }
    if (is_fetch)
        tr_move_box(&box, rows.data, packed, address_of(cursor, operand), own, false);
    else
        tr_move_box(&box, address_of(cursor, operand), own, rows.data, packed, false);
}

tr_rows tr_fetch_piece(const tr_cursor *cursor, int operand, tr_dtype dtype, bool may_repeat,
                       char *buffer)
{
    tr_dtype given = cursor->job->step->operand[operand].dtype;
    tr_rows from;
    bool is_found = find_rows(cursor, operand, &from);
    if (is_found && given == dtype &&
        (from.repeats ? may_repeat : cursor->cols >= TR_NARROWEST_ROW))
        return from;
    if (!is_found || from.repeats || given == dtype) {
        from = tr_buffered_piece(cursor, given, given == dtype ? buffer : cursor->staging);
        move_piece(cursor, operand, from, true);
    }
    tr_rows to = tr_buffered_piece(cursor, dtype, buffer);
    if (from.stride == 0)
        to.stride = 0;
    if (given != dtype)
        tr_convert_rows(&to, &from, to.stride ? cursor->rows : 1, cursor->cols, false);
    return to;
}

tr_rows tr_place_piece(const tr_cursor *cursor, int operand, tr_dtype dtype, char *buffer)
{
    tr_rows own;
    if (cursor->cols >= TR_NARROWEST_ROW && find_rows(cursor, operand, &own) && own.dtype == dtype)
        return own;
    return tr_buffered_piece(cursor, dtype, buffer);
}

void tr_deliver_piece(const tr_cursor *cursor, int operand, tr_rows from)
{
    tr_dtype dtype = cursor->job->step->operand[operand].dtype;
    if (dtype != from.dtype) {
        tr_rows to = tr_place_piece(cursor, operand, dtype, cursor->staging);
        tr_convert_rows(&to, &from, cursor->rows, cursor->cols, false);
        if (to.data != cursor->staging)
            return;
        from = to;
    }
    move_piece(cursor, operand, from, false);
}

void tr_deliver_values(const tr_cursor *cursor, int operand, tr_dtype dtype, void *values)
{
    const tr_view *view = &cursor->job->step->operand[operand];
    if (view->slot == TR_NO_SLOT)
        return;
    tr_box box = {1, &cursor->count, tr_dtype_size(view->dtype)};
    char *out = cursor->job->data[operand] + cursor->offset[operand];
    bool is_dense = cursor->count == 1 || cursor->between[operand] == box.size;
    if (view->dtype != dtype) {
        tr_rows to = {.data = is_dense ? out : cursor->staging, .dtype = view->dtype};
        tr_convert_rows(&to, &(tr_rows){.data = values, .dtype = dtype}, 1, cursor->count, false);
        values = to.data;
    }
    if (!is_dense)
        tr_move_box(&box, out, &cursor->between[operand], values, NULL, false);
    else if (values != out)
        move_run(out, values, cursor->count * box.size, false);
}
