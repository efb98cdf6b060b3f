#include "case/sheet.h"

#include "case/text.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_COLUMNS = 1 << 14, HEADER_SEARCH_BYTES = 1 << 16 };

const char *const tr_column_names[TR_COLUMN_COUNT] = {
    "version", "name",    "op",   "route", "args", "expect", "status",
    "seed",    "threads", "ulps", "terms", "rtol", "atol",   "note",
};

typedef struct {
    tr_sheet *sheet;
    tr_buffer cells, rows; // of const char * and of tr_sheet_row
    int64_t number;
    bool is_after_return;
} reader;

static size_t blank_bytes(const char *text, size_t length, bool at_end)
{
    // The no-break and ideographic spaces come with pasted text.
    static const char *const blanks[] = {" ", "\t", "\r", "\n", "\xc2\xa0", "\xe3\x80\x80"};
    for (size_t i = 0; i < TR_COUNT_OF(blanks); i++) {
        size_t bytes = strlen(blanks[i]);
        if (bytes <= length && memcmp(at_end ? text + length - bytes : text, blanks[i], bytes) == 0)
            return bytes;
    }
    return 0;
}

static void add_cell(void *data, size_t length, void *context)
{
    reader *r = context;
    const char *text = data;
    for (size_t bytes; (bytes = blank_bytes(text, length, false)); length -= bytes)
        text += bytes;
    for (size_t bytes; (bytes = blank_bytes(text, length, true));)
        length -= bytes;
    text = length ? tr_take_text(&r->sheet->arena, text, length) : "";
    if (r->cells.length < MAX_COLUMNS * sizeof text)
        tr_append_bytes(&r->cells, &text, sizeof text);
}

static int column_called(const char *title)
{
    static const struct {
        const char *title;
        tr_column column;
    } others[] = {
        {"operator", TR_COLUMN_OP}, {"arguments", TR_COLUMN_ARGS}, {"expected", TR_COLUMN_EXPECT},
        {"case", TR_COLUMN_NAME},   {"case name", TR_COLUMN_NAME}, {"case_name", TR_COLUMN_NAME},
        {"notes", TR_COLUMN_NOTE},  {"comment", TR_COLUMN_NOTE},
    };
    for (int i = 0; i < TR_COLUMN_COUNT; i++)
        if (strcasecmp(title, tr_column_names[i]) == 0)
            return i;
    for (size_t i = 0; i < TR_COUNT_OF(others); i++)
        if (strcasecmp(title, others[i].title) == 0)
            return (int)others[i].column;
    return -1;
}

static bool is_header(const tr_sheet_row *row)
{
    for (int i = 0; row->cells > 1 && i < row->cells; i++)
        if (column_called(row->cell[i]) == TR_COLUMN_OP)
            return true;
    return false;
}

// Not a comment, nor the header again where two files were joined.
static bool is_case(const tr_sheet *sheet, const tr_sheet_row *row)
{
    const char *name = tr_cell_text(sheet, row, TR_COLUMN_OP);
    const tr_op *op;
    return column_called(name) != TR_COLUMN_OP &&
           (*row->cell[0] != '#' || tr_lookup_op(name, &op) == TR_OK);
}

static void take_header(tr_sheet *sheet, const tr_sheet_row *row)
{
    sheet->header = *row;
    for (int i = row->cells - 1; i >= 0; i--) {
        int column = column_called(row->cell[i]);
        if (column >= 0) {
            sheet->place[column] = i;
            row->cell[i] = tr_column_names[column];
        }
    }
}

static void end_row(int mark, void *context)
{
    reader *r = context;
    bool is_second_half = mark == '\n' && r->is_after_return && !r->cells.length;
    r->is_after_return = mark == '\r';
    r->number += !is_second_half;
    const char **cell = (const char **)r->cells.text;
    tr_sheet_row row = {.number = r->number, .cells = (int)(r->cells.length / sizeof *cell)};
    r->cells.length = 0;
    while (row.cells && !*cell[row.cells - 1])
        row.cells--;
    if (!row.cells)
        return;
    row.cell = tr_take_zeroed(&r->sheet->arena, (size_t)row.cells, sizeof *cell);
    memcpy(row.cell, cell, (size_t)row.cells * sizeof *cell);
    if (!r->sheet->header.cells && is_header(&row))
        take_header(r->sheet, &row);
    else if (r->sheet->header.cells && is_case(r->sheet, &row))
        tr_append_bytes(&r->rows, &row, sizeof row);
}

static int is_space(unsigned char byte)
{
    return byte == ' ';
}

// Returns the row in which a quote is left open, or 0.
static int64_t split(tr_sheet *sheet, const char *text, size_t length)
{
    reader r = {.sheet = sheet};
    sheet->header.cells = 0;
    memset(sheet->place, -1, sizeof sheet->place);
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)sheet->separator);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, length + 1);
    bool is_whole = csv_parse(&parser, text, length, add_cell, end_row, &r) == length;
    // Lenient about a quote inside a cell, but not about one that swallows the rest of the file.
    csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    is_whole &= csv_fini(&parser, add_cell, end_row, &r) == 0;
    csv_free(&parser);
    tr_buffer_release(&r.cells);
    free(sheet->row);
    sheet->row = (tr_sheet_row *)r.rows.text;
    sheet->rows = (int64_t)(r.rows.length / sizeof(tr_sheet_row));
    return is_whole ? 0 : r.number + 1;
}

static tr_status check_header(const tr_sheet *sheet)
{
    for (int i = 0; i < sheet->header.cells; i++) {
        int column = column_called(sheet->header.cell[i]);
        if (column >= 0 && column != TR_COLUMN_NOTE && sheet->place[column] != i)
            return tr_fail(TR_INVALID, sheet->path, "row %" PRId64 ": two columns are called %s",
                           sheet->header.number, tr_column_names[column]);
    }
    return TR_OK;
}

static tr_status parse(tr_sheet *sheet, const char *text, size_t length)
{
    for (; strncmp(text, TR_UTF8_MARK, strlen(TR_UTF8_MARK)) == 0; length -= strlen(TR_UTF8_MARK))
        text += strlen(TR_UTF8_MARK);
    // The separator is the one with which a header appears.
    for (const char *separator = ",;\t"; *separator && !sheet->header.cells; separator++) {
        sheet->separator = *separator;
        split(sheet, text, length < HEADER_SEARCH_BYTES ? length : HEADER_SEARCH_BYTES);
    }
    if (!sheet->header.cells)
        return tr_fail(TR_INVALID, sheet->path,
                       "no header row: one column must be called op, and columns are separated by "
                       "commas, semicolons or tabs");
    int64_t open_row = split(sheet, text, length);
    if (open_row)
        return tr_fail(TR_INVALID, sheet->path, "row %" PRId64 ": a quote is never closed",
                       open_row);
    return check_header(sheet);
}

tr_status tr_sheet_read(tr_sheet *sheet, const char *path, const char *encoding)
{
    *sheet = (tr_sheet){0};
    tr_arena_init(&sheet->arena);
    sheet->path = tr_take_text(&sheet->arena, path, strlen(path));
    const char *slash = strrchr(path, '/');
    sheet->folder = slash ? tr_take_text(&sheet->arena, path, (size_t)(slash - path)) : NULL;
    char *text;
    tr_status status = tr_read_text(path, encoding,
                                    "save the file as CSV UTF-8, or name its encoding with "
                                    "--encoding, such as GB18030 for Excel on Chinese Windows",
                                    &text);
    if (status == TR_OK)
        status = parse(sheet, text, strlen(text));
    free(text);
    return status;
}

void tr_sheet_release(tr_sheet *sheet)
{
    free(sheet->row);
    tr_arena_release(&sheet->arena);
}

const char *tr_cell_text(const tr_sheet *sheet, const tr_sheet_row *row, tr_column column)
{
    int place = sheet->place[column];
    return place >= 0 && place < row->cells ? row->cell[place] : "";
}
