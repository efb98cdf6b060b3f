// toprope test: runs the cases in CSV files.
#include "harness.h"

#include "case/sheet.h"
#include "draw/draw.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const tr_sheet *sheet;
    const tr_sheet_row *row;
    bool has_run;
    double seconds;
    tr_result *result; // NULL if it passed
} test_case;

typedef struct {
    tr_harness harness;
    const char *encoding;
    char *filter; // a pattern, or NULL
    bool is_verbose, has_bad_input;
    tr_buffer sheets, cases; // of tr_sheet * and of test_case
} tester;

static test_case *case_at(const tester *t, int64_t index)
{
    return (test_case *)t->cases.text + index;
}

static int64_t count_cases(const tester *t)
{
    return (int64_t)(t->cases.length / sizeof(test_case));
}

static bool is_chosen(const tester *t, const tr_sheet *sheet, const tr_sheet_row *row)
{
    return !t->filter ||
           !fnmatch(t->filter, tr_cell_text(sheet, row, TR_COLUMN_NAME), FNM_CASEFOLD) ||
           !fnmatch(t->filter, tr_cell_text(sheet, row, TR_COLUMN_OP), FNM_CASEFOLD);
}

static void add_file(tester *t, const char *path)
{
    tr_sheet *sheet = tr_zeroed(1, sizeof *sheet);
    tr_append_bytes(&t->sheets, &sheet, sizeof(tr_sheet *));
    if (tr_sheet_read(sheet, path, t->encoding) != TR_OK) {
        t->has_bad_input = tr_complain_of_cause();
        return;
    }
    for (const tr_sheet_row *row = sheet->row; row < sheet->row + sheet->rows; row++)
        if (is_chosen(t, sheet, row))
            tr_append_bytes(&t->cases, &(test_case){.sheet = sheet, .row = row}, sizeof(test_case));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

// In a folder, hidden files and Excel's lock files are passed over.
static void add_path(tester *t, char *path)
{
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree) {
        t->has_bad_input = tr_complain("'%s': %s", path, strerror(errno));
        return;
    }
    for (FTSENT *item; (item = fts_read(tree));) {
        int type = item->fts_info;
        bool is_named = item->fts_level == 0;
        if (type == FTS_NS || type == FTS_DNR || type == FTS_ERR)
            t->has_bad_input = tr_complain("%s: %s", item->fts_path, strerror(item->fts_errno));
        else if (type != FTS_D && type != FTS_DP && type != FTS_DC &&
                 (is_named || fnmatch("[!.~]*.csv", item->fts_name, FNM_CASEFOLD) == 0))
            add_file(t, item->fts_path);
    }
    fts_close(tree);
}

static bool make(void *context, int64_t index, tr_case *c, tr_result *result)
{
    const tester *t = context;
    const test_case *test = case_at(t, index);
    if (tr_row_to_case(test->sheet, test->row, tr_tolerance_of, c) != TR_OK)
        return tr_conclude(result, TR_BAD_CASE, "", "%s", tr_last_cause());
    if (t->harness.route != TR_ANY_ROUTE)
        c->route = (tr_case_route)t->harness.route;
    // Whether a refusal is right is for the library to show.
    tr_case_infer(c);
    return true;
}

static bool take(void *context, const tr_result *result)
{
    test_case *test = case_at(context, result->index);
    test->has_run = true;
    test->seconds = result->seconds;
    if (result->verdict != TR_PASSED)
        test->result = memcpy(tr_zeroed(1, sizeof *result), result, sizeof *result);
    return true;
}

static bool remake(void *context, tr_case *c, tr_result *result)
{
    return make(context, result->index, c, result);
}

static void report_case(tester *t, const test_case *test)
{
    const tr_result *result = test->result ? test->result : &(tr_result){.seconds = test->seconds};
    const char *op_name = tr_cell_text(test->sheet, test->row, TR_COLUMN_OP);
    const char *name = tr_cell_text(test->sheet, test->row, TR_COLUMN_NAME);
    const tr_op *op;
    tr_lookup_op(op_name, &op);
    tr_report_count(&t->harness.report, op, 0, result);
    char *place = tr_format("%s: row %" PRId64, test->sheet->path, test->row->number);
    tr_entry entry = {.name = *name ? name : op_name,
                      .op = op ? op->name : op_name,
                      .group = test->sheet->path,
                      .place = place,
                      .detail = result->detail,
                      .verdict = result->verdict,
                      .cases = 1,
                      .seconds = result->seconds};
    if (op && tr_is_finding(result->verdict) && t->harness.findings)
        tr_harness_finding(&t->harness, entry, result, remake, t);
    else
        tr_report_add(&t->harness.report, entry);
    free(place);
    if (t->is_verbose || result->verdict > TR_SKIPPED)
        tr_print_entry(tr_last_entry(&t->harness.report));
}

static void read_options(tester *t, int argc, char **argv)
{
    static const struct option options[] = {TR_HARNESS_OPTIONS,
                                            {"filter", 1, NULL, 'f'},
                                            {"encoding", 1, NULL, 'e'},
                                            {"verbose", 0, NULL, 'v'},
                                            {0}};
    for (int option; (option = tr_next_option(argc, argv, options)) != -1;) {
        tr_harness_option(&t->harness, option);
        if (option == 'f') {
            free(t->filter);
            t->filter = tr_format("*%s*", optarg);
        }
        if (option == 'e')
            t->encoding = optarg;
        t->is_verbose |= option == 'v';
    }
}

static void release(tester *t)
{
    for (int64_t i = 0; i < count_cases(t); i++)
        free(case_at(t, i)->result);
    tr_sheet **sheet = (tr_sheet **)t->sheets.text;
    for (size_t i = 0; i < t->sheets.length / sizeof(tr_sheet *); i++) {
        tr_sheet_release(sheet[i]);
        free(sheet[i]);
    }
    tr_buffer_release(&t->sheets);
    tr_buffer_release(&t->cases);
    free(t->filter);
}

static int test(int argc, char **argv)
{
    static const char *const groups[] = {"cases", NULL};
    // Static, so that a leak checker in a worker can reach what it inherited.
    static tester t = {.encoding = "UTF-8"};
    tr_harness_init(&t.harness, "test", groups);
    t.harness.report.lists_passes = true;
    read_options(&t, argc, argv);
    for (int i = optind; i < argc; i++)
        add_path(&t, argv[i]);
    if (!count_cases(&t) && !t.has_bad_input)
        t.has_bad_input =
            tr_complain(optind == argc ? "which file or folder? See toprope test --help"
                                       : "there is no case to run");
    if (tr_harness_run(&t.harness, (tr_case_batch){count_cases(&t), &t, make, take, true}) != TR_OK)
        t.has_bad_input = tr_complain_of_cause();
    for (int64_t i = 0; i < count_cases(&t); i++)
        if (case_at(&t, i)->has_run)
            report_case(&t, case_at(&t, i));
    release(&t);
    return tr_harness_finish(&t.harness, t.has_bad_input);
}

TR_COMMAND(test, "Run the cases in CSV files",
           "FILE_OR_FOLDER... [OPTION...]\n\n"
           "  --filter PATTERN   only cases whose name or operator contains it; * and ? match\n"
           "  --verbose          a line for every case, with its time\n"
           "  --encoding NAME    of files with no byte order mark (default UTF-8)\n"
           "  --findings DIR     write each failure there as a row, a C program and a "
           "report\n" TR_HARNESS_USAGE,
           test)
