// What `test` and `fuzz` share: their options, the files of a finding, and the end of a run.
#pragma once

#include "command.h"
#include "judge/batch.h"
#include "report/report.h"

enum { TR_ANY_ROUTE = -1 };

typedef struct {
    tr_settings settings;
    int route;            // a tr_case_route, or TR_ANY_ROUTE
    const char *findings; // a folder, or NULL
    FILE *junit, *json;
    tr_report report;
} tr_harness;

// The first entries of a subcommand's options. Their codes are capital letters.
// clang-format off
#define TR_HARNESS_OPTIONS                                                       \
    {"sdk", 1, NULL, 'S'}, {"device", 1, NULL, 'D'}, {"against", 1, NULL, 'A'},  \
    {"route", 1, NULL, 'R'}, {"compare", 1, NULL, 'C'}, {"jobs", 1, NULL, 'J'},  \
    {"timeout", 1, NULL, 'T'}, {"junit", 1, NULL, 'X'}, {"json", 1, NULL, 'O'},  \
    {"findings", 1, NULL, 'F'}
// clang-format on
#define TR_HARNESS_USAGE                                                                        \
    "  --sdk DIR          test the toolkit in DIR, not toprope\n"                               \
    "  --device NAME      cpu, reference or cuda\n"                                             \
    "  --against NAME     take expected values from that device, not from the reference\n"      \
    "  --route R          aclnn, direct or graph\n"                                             \
    "  --compare C        close (the default), or binary: the same bits, and any NaN for NaN\n" \
    "  --jobs N           worker processes (default: one a processor; 1 with --sdk)\n"          \
    "  --timeout SECONDS  after which a call has hung (default 20)\n"                           \
    "  --junit FILE       write a JUnit XML report\n"                                           \
    "  --json FILE        write a JSON report\n\n"                                              \
    "Exit codes: 0 all held, 1 findings, 2 bad usage or input, 130 interrupted with no finding.\n"

void tr_harness_init(tr_harness *h, const char *command, const char *const *groups);
// Does nothing unless `option` is one of TR_HARNESS_OPTIONS. Exits on a bad value.
void tr_harness_option(tr_harness *h, int option);
// Runs the batch until it ends or is interrupted.
tr_status tr_harness_run(tr_harness *h, tr_case_batch batch);

// Makes the case of a finding, perhaps a smaller one with its own result. False if it cannot.
typedef bool tr_remaker(void *context, tr_case *c, tr_result *result);
// Adds a finding to the report with its call, and writes its files if there is a folder for them.
// That happens in a child process, since the fault may be in code that it needs.
void tr_harness_finding(tr_harness *h, tr_entry entry, const tr_result *result, tr_remaker *remake,
                        void *context);

// Prints the table, writes the reports, releases the harness and returns the exit code.
int tr_harness_finish(tr_harness *h, bool has_bad_input);
