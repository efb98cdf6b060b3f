// A report as JUnit XML and as JSON. Its text is plain already; see tr_report_add.
#include "report/report.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void write_escaped(FILE *file, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc(*text, file);
}

static void write_attribute(FILE *file, const char *name, const char *value)
{
    fprintf(file, " %s=\"", name);
    write_escaped(file, value);
    fputc('"', file);
}

static void write_testcase(FILE *file, const tr_entry *entry)
{
    fputs("    <testcase", file);
    write_attribute(file, "classname", entry->op);
    write_attribute(file, "name", entry->name);
    fprintf(file, " time=\"%.6f\">", entry->seconds);
    if (entry->verdict != TR_PASSED) {
        const char *element = entry->verdict == TR_SKIPPED    ? "skipped"
                              : entry->verdict == TR_BAD_CASE ? "error"
                                                              : "failure";
        fprintf(file, "<%s", element);
        write_attribute(file, "type", tr_verdict_name(entry->verdict));
        write_attribute(file, "message", entry->detail);
        fputc('>', file);
        write_escaped(file, entry->place);
        fputs(entry->call ? "\n" : "", file);
        write_escaped(file, entry->call ? entry->call : "");
        fprintf(file, "</%s>", element);
    }
    fputs("</testcase>\n", file);
}

// Where passes are not listed, each cell of the table without a failure stands as one test.
static void list_tests(const tr_report *report, tr_buffer *tests)
{
    tr_append_bytes(tests, report->entries.text, report->entries.length);
    for (int row = 0; !report->lists_passes && row < tr_op_count; row++)
        for (int group = 0; report->groups[group]; group++) {
            const tr_case_tally *tally = &report->tally[row][group];
            tr_entry cell = {.name = report->groups[group],
                             .op = tr_tally_name(row),
                             .place = "",
                             .detail = "every case was skipped",
                             .verdict = tally->passed ? TR_PASSED : TR_SKIPPED,
                             .seconds = tally->seconds};
            if (tr_cases_in(tally) && !tally->failed && !tally->bad)
                tr_append_bytes(tests, &cell, sizeof cell);
        }
}

void tr_write_junit(FILE *file, const tr_report *report)
{
    tr_buffer tests = {0};
    list_tests(report, &tests);
    const tr_entry *test = (const tr_entry *)tests.text;
    size_t count = tests.length / sizeof *test, failures = 0, errors = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        failures += tr_is_finding(test[i].verdict);
        errors += test[i].verdict == TR_BAD_CASE;
        skipped += test[i].verdict == TR_SKIPPED;
    }
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"toprope "
            "%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.6f\">\n",
            report->command, count, failures, errors, skipped, report->total.seconds);
    for (size_t i = 0; i < count; i++)
        write_testcase(file, &test[i]);
    fputs("  </testsuite>\n</testsuites>\n", file);
    tr_buffer_release(&tests);
}

static void add_tally(cJSON *json, const tr_case_tally *tally)
{
    cJSON_AddNumberToObject(json, "passed", (double)tally->passed);
    cJSON_AddNumberToObject(json, "failed", (double)tally->failed);
    cJSON_AddNumberToObject(json, "skipped", (double)tally->skipped);
    cJSON_AddNumberToObject(json, "bad", (double)tally->bad);
    cJSON_AddNumberToObject(json, "seconds", tally->seconds);
}

static cJSON *entry_json(const tr_entry *entry)
{
    cJSON *json = cJSON_CreateObject();
    const char *const fields[][2] = {
        {"name", entry->name},   {"op", entry->op},
        {"group", entry->group}, {"place", entry->place},
        {"call", entry->call},   {"verdict", tr_verdict_name(entry->verdict)},
        {"files", entry->files}, {"detail", entry->detail},
    };
    for (size_t i = 0; i < TR_COUNT_OF(fields); i++)
        if (fields[i][1])
            cJSON_AddStringToObject(json, fields[i][0], fields[i][1]);
    cJSON_AddNumberToObject(json, "cases", (double)entry->cases);
    cJSON_AddNumberToObject(json, "seconds", entry->seconds);
    return json;
}

void tr_write_json(FILE *file, const tr_report *report, bool was_interrupted)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "command", report->command);
    cJSON_AddStringToObject(json, "version", TOPROPE_VERSION);
    cJSON_AddBoolToObject(json, "interrupted", was_interrupted);
    add_tally(cJSON_AddObjectToObject(json, "total"), &report->total);
    cJSON *table = cJSON_AddArrayToObject(json, "table");
    for (int row = 0; row <= tr_op_count; row++)
        for (int group = 0; report->groups[group]; group++) {
            if (!tr_cases_in(&report->tally[row][group]))
                continue;
            cJSON *cell = cJSON_CreateObject();
            cJSON_AddStringToObject(cell, "op", tr_tally_name(row));
            cJSON_AddStringToObject(cell, "group", report->groups[group]);
            add_tally(cell, &report->tally[row][group]);
            cJSON_AddItemToArray(table, cell);
        }
    cJSON *results = cJSON_AddArrayToObject(json, "results");
    size_t count;
    const tr_entry *entry = tr_entries(report, &count);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(results, entry_json(&entry[i]));
    char *text = cJSON_Print(json);
    fprintf(file, "%s\n", text);
    free(text);
    cJSON_Delete(json);
}
