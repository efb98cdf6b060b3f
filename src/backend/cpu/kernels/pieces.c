#include "backend/cpu/kernels/pieces.h"

#include "backend/cpu/kernels/move.h"

static void measure_piece(tr_cursor *cursor)
{
    int64_t points = 1;
    for (int loop = 0; loop < cursor->lines->pieces.nest.rank; loop++)
        points *= cursor->piece.extent[loop];
    cursor->rows = cursor->lines->is_across ? points : cursor->count;
    cursor->cols = cursor->lines->is_across ? cursor->count : points;
    cursor->runs = 1;
}

void tr_split_runs(tr_cursor *cursor, unsigned operands)
{
    const tr_nest *along = &cursor->lines->pieces.nest;
    int inner = along->rank - 1;
    int64_t run = cursor->piece.extent[inner];
    if (inner == 0 || cursor->lines->is_across || run < TR_NARROWEST_ROW || run == cursor->cols)
        return;
    for (int i = 0; i < along->operands; i++) {
        if ((operands >> i & 1) && !along->stride[i][inner] && along->stride[i][inner - 1]) {
            cursor->runs = cursor->cols / run;
            cursor->rows *= cursor->runs;
            cursor->cols = run;
            return;
        }
    }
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
    cursor->count = cursor->run = tr_block_extent(tiling, block, depth);
    if (cursor->lines->stack > 1) {
        cursor->count *= tr_block_extent(tiling, block, depth + 1);
        for (int i = 0; i < tiling->nest.operands; i++)
            cursor->above[i] = tr_loop_stride(tiling, i, depth + 1);
    }
    tr_seek_piece(cursor, first);
}

void tr_next_piece(tr_cursor *cursor)
{
    if (cursor->lines->pieces.blocks > 1)
        tr_block_next(&cursor->lines->pieces, &cursor->piece);
    measure_piece(cursor);
}

static char *address_of(const tr_cursor *cursor, int operand)
{
    return cursor->job->data[operand] + cursor->offset[operand] + cursor->piece.offset[operand];
}

int64_t tr_next_piece_bytes(const tr_cursor *cursor, int operand, tr_rows piece)
{
    if (piece.data != address_of(cursor, operand))
        return 0;
    const tr_nest *along = &cursor->lines->pieces.nest;
    const tr_block *at = &cursor->piece;
    int64_t back = 0;
    for (int loop = along->rank - 1; loop >= 0; loop--) {
        if (at->origin[loop] + at->extent[loop] < along->shape[loop])
            return at->extent[loop] * along->stride[operand][loop] - back;
        back += at->origin[loop] * along->stride[operand][loop];
    }
    return cursor->count * cursor->between[operand] - back;
}

static bool has_even_lines(const tr_cursor *cursor, int operand)
{
    return cursor->count == cursor->run ||
           cursor->above[operand] == cursor->run * cursor->between[operand];
}

// A box of the group's lines, and how an operand and a buffer lie in it.
typedef struct {
    int rank;
    int64_t extent[TR_MAX_RANK + 2], own[TR_MAX_RANK + 2], packed[TR_MAX_RANK + 2];
} passage;

static void add_loop(passage *way, int64_t extent, int64_t own, int64_t packed)
{
    way->extent[way->rank] = extent;
    way->own[way->rank] = own;
    way->packed[way->rank++] = packed;
}

static void add_line_loops(passage *way, const tr_cursor *cursor, int operand, int64_t packed)
{
    if (cursor->count > cursor->run)
        add_loop(way, cursor->count / cursor->run, cursor->above[operand], cursor->run * packed);
    add_loop(way, cursor->run, cursor->between[operand], packed);
}

static void pass_through(const passage *way, char *own, tr_rows packed, bool is_fetch)
{
    const tr_box box = {way->rank, way->extent, tr_dtype_size(packed.dtype)};
    if (is_fetch)
        tr_move_box(&box, packed.data, way->packed, own, way->own, false);
    else
        tr_move_box(&box, own, way->own, packed.data, way->packed, false);
}

// Whether an operand is evenly spaced over the piece's loops up to `last`, and by how much.
static bool find_step(const tr_cursor *cursor, int operand, int last, int64_t *step)
{
    const int64_t *stride = cursor->lines->pieces.nest.stride[operand];
    const int64_t *extent = cursor->piece.extent;
    *step = stride[last];
    int64_t reach = *step * extent[last];
    for (int loop = last - 1; loop >= 0; reach *= extent[loop--])
        if (extent[loop] > 1 && stride[loop] != reach)
            return false;
    return true;
}

// The piece where it lies. False unless its rows are evenly spaced, and dense or repeated.
static bool find_rows(const tr_cursor *cursor, int operand, tr_rows *rows)
{
    const tr_nest *along = &cursor->lines->pieces.nest;
    int64_t step;
    if (!find_step(cursor, operand, along->rank - 1 - (cursor->runs > 1), &step) ||
        !has_even_lines(cursor, operand))
        return false;
    int64_t between = cursor->between[operand];
    if (cursor->runs > 1) {
        if (cursor->count > 1 && between != cursor->runs * step)
            return false;
        between = step;
        step = along->stride[operand][along->rank - 1];
    }
    bool is_across = cursor->lines->is_across;
    int64_t col_stride = is_across ? between : step;
    *rows = (tr_rows){address_of(cursor, operand), is_across ? step : between,
                      cursor->job->step->operand[operand].dtype, col_stride == 0};
    return rows->repeats || col_stride == tr_dtype_size(rows->dtype);
}

// Moves an operand's piece to or from `rows` of its own dtype.
static void move_piece(const tr_cursor *cursor, int operand, tr_rows rows, bool is_fetch)
{
    const tr_nest *along = &cursor->lines->pieces.nest;
    bool is_across = cursor->lines->is_across;
    int64_t size = tr_dtype_size(rows.dtype);
    passage way;
    way.rank = 0;
    if (!is_across)
        add_line_loops(&way, cursor, operand, rows.stride * cursor->runs);
    int64_t reach = is_across ? rows.stride : size;
    for (int loop = along->rank - 1; loop >= 0; reach *= cursor->piece.extent[loop--]) {
        way.extent[way.rank + loop] = cursor->piece.extent[loop];
        way.own[way.rank + loop] = along->stride[operand][loop];
        way.packed[way.rank + loop] = reach;
    }
    way.rank += along->rank;
    if (is_across)
        add_line_loops(&way, cursor, operand, size);
    pass_through(&way, address_of(cursor, operand), rows, is_fetch);
}

// Converts the one element of each row.
static tr_rows convert_repeated(const tr_cursor *cursor, tr_rows from, tr_dtype dtype, char *buffer)
{
    int64_t count = from.stride ? cursor->rows : 1;
    tr_move_box(&(tr_box){1, &count, tr_dtype_size(from.dtype)}, cursor->staging, NULL, from.data,
                &from.stride, false);
    tr_convert_rows(&(tr_rows){.data = buffer, .dtype = dtype},
                    &(tr_rows){.data = cursor->staging, .dtype = from.dtype}, 1, count, false);
    return (tr_rows){buffer, from.stride ? tr_dtype_size(dtype) : 0, dtype, true};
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
    if (is_found && from.repeats && may_repeat)
        return convert_repeated(cursor, from, dtype, buffer);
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

bool tr_find_woven_piece(const tr_cursor *cursor, int operand, tr_dtype dtype, int64_t points,
                         tr_rows *rows)
{
    const tr_lines *lines = cursor->lines;
    int64_t size = tr_dtype_size(dtype);
    int64_t step;
    *rows = (tr_rows){address_of(cursor, operand), points * cursor->count * size, dtype, false};
    return cursor->between[operand] == size && !lines->is_across && lines->stack == 1 &&
           cursor->cols % points == 0 && cursor->job->step->operand[operand].dtype == dtype &&
           find_step(cursor, operand, lines->pieces.nest.rank - 1, &step) &&
           step == cursor->count * size;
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

// An operand's one value for each line: where they lie if they are dense, else in the staging.
static tr_rows place_values(const tr_cursor *cursor, int operand)
{
    tr_dtype dtype = cursor->job->step->operand[operand].dtype;
    bool is_dense = cursor->count == 1 || (cursor->between[operand] == tr_dtype_size(dtype) &&
                                           has_even_lines(cursor, operand));
    char *own = cursor->job->data[operand] + cursor->offset[operand];
    return (tr_rows){.data = is_dense ? own : cursor->staging, .dtype = dtype};
}

static void move_values(const tr_cursor *cursor, int operand, tr_rows values, bool is_fetch)
{
    passage way;
    way.rank = 0;
    add_line_loops(&way, cursor, operand, tr_dtype_size(values.dtype));
    pass_through(&way, cursor->job->data[operand] + cursor->offset[operand], values, is_fetch);
}

static void convert_values(tr_rows to, tr_rows from, int64_t count)
{
    if (to.dtype == from.dtype)
        move_run(to.data, from.data, count * tr_dtype_size(to.dtype), false);
    else
        tr_convert_rows(&to, &from, 1, count, false);
}

void tr_fetch_values(const tr_cursor *cursor, int operand, tr_dtype dtype, void *values)
{
    tr_rows from = place_values(cursor, operand);
    if (from.data == cursor->staging)
        move_values(cursor, operand, from, true);
    convert_values((tr_rows){.data = values, .dtype = dtype}, from, cursor->count);
}

void tr_deliver_values(const tr_cursor *cursor, int operand, tr_dtype dtype, void *values)
{
    if (cursor->job->step->operand[operand].slot == TR_NO_SLOT)
        return;
    tr_rows to = place_values(cursor, operand);
    convert_values(to, (tr_rows){.data = values, .dtype = dtype}, cursor->count);
    if (to.data == cursor->staging)
        move_values(cursor, operand, to, false);
}
