// Between a row of a case file and a case.
#include "case/scan.h"
#include "case/sheet.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

static tr_status scan_choice(tr_scanner *s, const char *const *names, int *choice)
{
    for (*choice = 0; names[*choice]; ++*choice)
        if (tr_accept_word(s, names[*choice]))
            return TR_OK;
    *choice = 0;
    tr_buffer allowed = {0};
    tr_print_choices(&allowed, names);
    tr_expected(s, allowed.text);
    tr_buffer_release(&allowed);
    return TR_INVALID;
}

static tr_status scan_count(tr_scanner *s, int64_t least, int64_t most, int64_t *value)
{
    TR_TRY(tr_scan_integer(s, value));
    if (*value < least || *value > most)
        return tr_fail(TR_INVALID, s->who, "%" PRId64 " is not from %" PRId64 " to %" PRId64,
                       *value, least, most);
    return TR_OK;
}

static tr_status scan_bound(tr_scanner *s, double *value)
{
    TR_TRY(tr_scan_real(s, value));
    if (!(*value >= 0 && isfinite(*value)))
        return tr_fail(TR_INVALID, s->who, "it must be finite and not negative");
    return TR_OK;
}

static tr_status scan_setting(tr_scanner *s, tr_column column)
{
    tr_case *c = s->c;
    int64_t number = 0;
    int choice;
    switch (column) {
    case TR_COLUMN_VERSION:
        TR_TRY(tr_scan_integer(s, &number));
        if (number != FORMAT_VERSION)
            return tr_fail(TR_INVALID, s->who, "this toprope reads version %d", FORMAT_VERSION);
        return TR_OK;
    case TR_COLUMN_ROUTE:
        TR_TRY(scan_choice(s, tr_route_names, &choice));
        c->route = (tr_case_route)choice;
        return TR_OK;
    case TR_COLUMN_TERMS:
        TR_TRY(scan_choice(s, tr_terms_names, &choice));
        c->tolerance.terms = (tr_terms)choice;
        return TR_OK;
    case TR_COLUMN_STATUS:
        if (tr_accept_word(s, "refused"))
            number = TR_ANY_REFUSAL;
        else if (!tr_accept_word(s, "ok") && scan_count(s, 0, INT32_MAX, &number) != TR_OK)
            return tr_fail(TR_INVALID, s->who, "it must be ok, refused or a code such as 161002");
        c->status = (tr_status)number;
        return TR_OK;
    case TR_COLUMN_SEED:
        TR_TRY(scan_count(s, 0, INT64_MAX, &number));
        c->seed = (uint64_t)number;
        return TR_OK;
    case TR_COLUMN_THREADS:
        TR_TRY(scan_count(s, 1, TR_MAX_CALLERS, &number));
        c->threads = (int)number;
        return TR_OK;
    case TR_COLUMN_ULPS:
        return scan_bound(s, &c->tolerance.ulps);
    default:
        return scan_bound(s, column == TR_COLUMN_RTOL ? &c->tolerance.rtol : &c->tolerance.atol);
    }
}

static tr_status read_known(tr_case *c, tr_column column, const char *text)
{
    if (column == TR_COLUMN_ARGS)
        return tr_parse_arguments(c, text);
    if (column == TR_COLUMN_EXPECT)
        return tr_parse_expected(c, text);
    if (column == TR_COLUMN_NAME || column == TR_COLUMN_OP || column == TR_COLUMN_NOTE)
        return TR_OK;
    tr_scanner s = {.at = text, .who = text, .c = c};
    TR_TRY(scan_setting(&s, column));
    if (*s.at)
        return tr_expected(&s, "nothing more");
    // A stated bound of 0 is a bound, and not the lack of one.
    if (column == TR_COLUMN_RTOL || column == TR_COLUMN_ATOL)
        c->tolerance.ulps = 0;
    return TR_OK;
}

// Where the separator is not a comma, spreadsheets write 0.5 as 0,5.
static const char *with_decimal_point(tr_case *c, const char *text)
{
    const char *comma = strchr(text, ',');
    if (!comma || comma != strrchr(text, ',') || text[strspn(text, "0123456789+-eE,")])
        return text;
    char *copy = tr_take_text(&c->arena, text, strlen(text));
    copy[comma - text] = '.';
    return copy;
}

static tr_status read_cell(const tr_sheet *sheet, const char *title, const char *text, tr_case *c)
{
    if (sheet->separator != ',')
        text = with_decimal_point(c, text);
    for (int column = 0; column < TR_COLUMN_COUNT; column++)
        if (title == tr_column_names[column])
            return read_known(c, (tr_column)column, text);
    int param = tr_param_index(c->op, title);
    if (param >= 0)
        return tr_parse_value(c, param, text);
    return tr_fail(TR_INVALID, c->op->name,
                   "it has no such argument; begin a column's title with # to have it ignored");
}

static tr_status blame(const char *title)
{
    char *who = tr_format("column %s", title), *cause = tr_format("%s", tr_last_cause());
    tr_fail(TR_INVALID, who, "%s", cause);
    free(who);
    free(cause);
    return TR_INVALID;
}

static tr_status read_cells(const tr_sheet *sheet, const tr_sheet_row *row, tr_case *c)
{
    if (row->cells > sheet->header.cells) {
        tr_fail(TR_INVALID, "it has no title", "put a cell that holds '%c' in double quotes",
                sheet->separator);
        char number[16];
        snprintf(number, sizeof number, "%d", row->cells);
        return blame(number);
    }
    for (int i = 0; i < row->cells; i++) {
        const char *title = sheet->header.cell[i];
        // An untitled first column holds the row numbers that data frames add.
        bool is_ignored = *title == '#' || (!*title && i == 0);
        if (*row->cell[i] && !is_ignored && read_cell(sheet, title, row->cell[i], c) != TR_OK)
            return blame(*title ? title : "without a title");
    }
    return tr_case_complete(c) == TR_OK ? TR_OK : blame("args");
}

tr_status tr_row_to_case(const tr_sheet *sheet, const tr_sheet_row *row,
                         tr_tolerance (*tolerance_of)(const tr_op *op), tr_case *c)
{
    const char *name = tr_cell_text(sheet, row, TR_COLUMN_OP);
    const tr_op *op;
    if (!*name) {
        tr_fail(TR_INVALID, "column op", "it is empty; begin a row with # to have it ignored");
        return TR_INVALID;
    }
    if (tr_lookup_op(name, &op) != TR_OK)
        return blame("op");
    tr_case_init(c, op);
    c->name = tr_cell_text(sheet, row, TR_COLUMN_NAME);
    c->folder = sheet->folder;
    c->tolerance = tolerance_of(op);
    tr_status status = read_cells(sheet, row, c);
    if (status != TR_OK)
        tr_case_release(c);
    return status;
}

void tr_write_header(FILE *file)
{
    for (int column = 0; column < TR_COLUMN_COUNT; column++)
        fprintf(file, "%s%c", tr_column_names[column], column + 1 < TR_COLUMN_COUNT ? ',' : '\n');
}

// An apostrophe keeps a spreadsheet from taking text for a formula.
static void print_text(tr_buffer *to, const char *text)
{
    tr_append(to, "%s%s", *text && strchr("=+-@", *text) ? "'" : "", text);
}

void tr_write_row(FILE *file, const tr_case *c, const char *note)
{
    tr_buffer cell[TR_COLUMN_COUNT] = {0};
    tr_append(&cell[TR_COLUMN_VERSION], "%d", FORMAT_VERSION);
    print_text(&cell[TR_COLUMN_NAME], c->name);
    print_text(&cell[TR_COLUMN_OP], c->op->name);
    print_text(&cell[TR_COLUMN_ROUTE], tr_route_names[c->route]);
    tr_print_arguments(&cell[TR_COLUMN_ARGS], c);
    tr_print_expected(&cell[TR_COLUMN_EXPECT], c);
    if (c->status == TR_ANY_REFUSAL)
        tr_append(&cell[TR_COLUMN_STATUS], "refused");
    else
        tr_append(&cell[TR_COLUMN_STATUS], "%d", c->status);
    tr_append(&cell[TR_COLUMN_SEED], "%" PRIu64, c->seed);
    tr_append(&cell[TR_COLUMN_THREADS], "%d", c->threads);
    if (c->tolerance.rtol > 0 || c->tolerance.atol > 0) {
        tr_print_number(&cell[TR_COLUMN_RTOL], TR_F64, tr_real(c->tolerance.rtol));
        tr_print_number(&cell[TR_COLUMN_ATOL], TR_F64, tr_real(c->tolerance.atol));
    } else {
        tr_print_number(&cell[TR_COLUMN_ULPS], TR_F64, tr_real(c->tolerance.ulps));
        print_text(&cell[TR_COLUMN_TERMS], tr_terms_names[c->tolerance.terms]);
    }
    print_text(&cell[TR_COLUMN_NOTE], note);
    for (int column = 0; column < TR_COLUMN_COUNT; column++) {
        if (cell[column].length && strpbrk(cell[column].text, ",;\"\r\n\t"))
            csv_fwrite(file, cell[column].text, cell[column].length);
        else if (cell[column].length)
            fputs(cell[column].text, file);
        fputc(column + 1 < TR_COLUMN_COUNT ? ',' : '\n', file);
        tr_buffer_release(&cell[column]);
    }
}
