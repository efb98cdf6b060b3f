// The results of a run: a table for the terminal, and JUnit XML and JSON files.
#pragma once

#include "case/case.h"
#include "judge/result.h"

#include <stdio.h>

enum { TR_MAX_GROUPS = 8 };

// One case of a file, or one finding of the fuzzer. The report keeps copies of the text.
typedef struct {
    const char *name, *op;
    const char *group; // its file or scenario
    const char *place; // "cases.csv: row 3", or how to draw it again
    const char *detail;
    const char *call;  // NULL unless it is a finding
    const char *files; // the path of its written files, less their endings; or NULL
    tr_verdict verdict;
    int64_t cases; // how many it stands for
    double seconds;
} tr_entry;

typedef struct {
    int64_t passed, failed, skipped, bad;
    double seconds;
} tr_case_tally;

// Must not be moved once in use.
typedef struct {
    const char *command;
    const char *const *groups;             // the table's columns, then NULL
    tr_case_tally (*tally)[TR_MAX_GROUPS]; // by operator; the last row is for unknown ones
    tr_case_tally total;
    tr_buffer entries;
    bool lists_passes; // if not, passes are known only by their tallies
    int64_t start;
    tr_arena arena;
} tr_report;

void tr_report_init(tr_report *report, const char *command, const char *const *groups);
void tr_report_release(tr_report *report);
void tr_report_count(tr_report *report, const tr_op *op, int group, const tr_result *result);
void tr_report_add(tr_report *report, tr_entry entry);
void tr_print_entry(const tr_entry *entry);
void tr_print_table(const tr_report *report);

static inline const tr_entry *tr_entries(const tr_report *report, size_t *count)
{
    *count = report->entries.length / sizeof(tr_entry);
    return (const tr_entry *)report->entries.text;
}

static inline const tr_entry *tr_last_entry(const tr_report *report)
{
    size_t count;
    const tr_entry *first = tr_entries(report, &count);
    return first + count - 1;
}

static inline int64_t tr_cases_in(const tr_case_tally *tally)
{
    return tally->passed + tally->failed + tally->skipped + tally->bad;
}

const char *tr_tally_name(int row);
// A copy in the arena that is valid UTF-8, with '?' for bad bytes and control characters and a
// space for a line end.
char *tr_plain_text(tr_arena *arena, const char *text);

// formats.c
void tr_write_junit(FILE *file, const tr_report *report);
void tr_write_json(FILE *file, const tr_report *report, bool was_interrupted);
