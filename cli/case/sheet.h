// A case file: CSV with a header row, as spreadsheets and people save it.
#pragma once

#include "case/case.h"

#include <stdio.h>

typedef enum {
    TR_COLUMN_VERSION,
    TR_COLUMN_NAME,
    TR_COLUMN_OP,
    TR_COLUMN_ROUTE,
    TR_COLUMN_ARGS,
    TR_COLUMN_EXPECT,
    TR_COLUMN_STATUS,
    TR_COLUMN_SEED,
    TR_COLUMN_THREADS,
    TR_COLUMN_ULPS,
    TR_COLUMN_TERMS,
    TR_COLUMN_RTOL,
    TR_COLUMN_ATOL,
    TR_COLUMN_NOTE,
    TR_COLUMN_COUNT,
} tr_column;
extern const char *const tr_column_names[TR_COLUMN_COUNT];

typedef struct {
    int64_t number; // as a spreadsheet shows it
    int cells;
    const char **cell; // without spaces at either end
} tr_sheet_row;

// Must not be moved once read.
typedef struct {
    const char *path, *folder;
    char separator;
    tr_sheet_row header;        // a known column's cell is its name in tr_column_names
    int place[TR_COLUMN_COUNT]; // -1 if there is no such column
    tr_sheet_row *row;          // the cases
    int64_t rows;
    tr_arena arena;
} tr_sheet;

// `encoding` is a name that iconv knows, for a file with no byte order mark. The caller releases
// the sheet even after a failure.
tr_status tr_sheet_read(tr_sheet *sheet, const char *path, const char *encoding);
void tr_sheet_release(tr_sheet *sheet);
const char *tr_cell_text(const tr_sheet *sheet, const tr_sheet_row *row,
                         tr_column column); // "" if absent

// row.c

// Makes a complete case, whose tolerance is `tolerance_of(op)` unless the row has one. The cause of
// a failure names the column, and there is then nothing to release.
tr_status tr_row_to_case(const tr_sheet *sheet, const tr_sheet_row *row,
                         tr_tolerance (*tolerance_of)(const tr_op *op), tr_case *c);
void tr_write_header(FILE *file);
void tr_write_row(FILE *file, const tr_case *c, const char *note);
