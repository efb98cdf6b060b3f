#include "report/report.h"

#include "core/host.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

void tr_report_init(tr_report *report, const char *command, const char *const *groups)
{
    *report = (tr_report){.command = command, .groups = groups, .start = tr_nanoseconds()};
    report->tally = tr_zeroed((size_t)tr_op_count + 1, sizeof *report->tally);
    tr_arena_init(&report->arena);
    setlocale(LC_CTYPE, "C.UTF-8"); // for tr_plain_text
}

void tr_report_release(tr_report *report)
{
    free(report->tally);
    tr_buffer_release(&report->entries);
    tr_arena_release(&report->arena);
}

static void count_in(tr_case_tally *tally, const tr_result *result)
{
    tally->passed += result->verdict == TR_PASSED;
    tally->skipped += result->verdict == TR_SKIPPED;
    tally->bad += result->verdict == TR_BAD_CASE;
    tally->failed += tr_is_finding(result->verdict);
    tally->seconds += result->seconds;
}

void tr_report_count(tr_report *report, const tr_op *op, int group, const tr_result *result)
{
    count_in(&report->tally[op ? op - tr_ops : tr_op_count][group], result);
    count_in(&report->total, result);
}

char *tr_plain_text(tr_arena *arena, const char *text)
{
    size_t length = strlen(text);
    char *copy = tr_take_text(arena, text, length);
    for (size_t at = 0, bytes; at < length; at += bytes) {
        wchar_t code = (unsigned char)copy[at];
        bytes = code < 0x80 ? 1 : mbrtowc(&code, copy + at, length - at, &(mbstate_t){0});
        if (bytes > 4 || code < ' ' || code == 0x7f || (code | 1) == 0xffff || code > 0x10ffff) {
            copy[at] = strchr("\t\r\n", copy[at]) ? ' ' : '?';
            bytes = 1;
        }
    }
    return copy;
}

void tr_report_add(tr_report *report, tr_entry entry)
{
    const char **texts[] = {&entry.name,   &entry.op,   &entry.group, &entry.place,
                            &entry.detail, &entry.call, &entry.files};
    for (size_t i = 0; i < TR_COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = tr_plain_text(&report->arena, *texts[i]);
    tr_append_bytes(&report->entries, &entry, sizeof entry);
}

void tr_print_entry(const tr_entry *entry)
{
    printf("%s: %s: %s", entry->place, entry->name, tr_verdict_name(entry->verdict));
    if (entry->cases > 1)
        printf(" (%" PRId64 " cases)", entry->cases);
    if (entry->verdict == TR_PASSED)
        printf(" in %.3f ms\n", entry->seconds * 1e3);
    else
        printf("\n    %s\n", entry->detail);
    if (entry->call)
        printf("    %s %s\n", entry->op, entry->call);
    if (entry->files)
        printf("    written to %s.*\n", entry->files);
}

const char *tr_tally_name(int row)
{
    return row < tr_op_count ? tr_ops[row].name : "(unknown)";
}

static tr_text tally_text(const tr_case_tally *tally)
{
    const int64_t counts[] = {tally->failed, tally->skipped, tally->bad};
    const char *const words[] = {"failed", "skipped", "bad"};
    tr_text text;
    int length = snprintf(text.text, sizeof text.text, "%" PRId64, tally->passed);
    for (size_t i = 0; i < TR_COUNT_OF(counts); i++)
        if (counts[i])
            length += snprintf(text.text + length, sizeof text.text - (size_t)length,
                               ", %" PRId64 " %s", counts[i], words[i]);
    return text;
}

static int widest(int width, const char *text)
{
    return (int)tr_max64(width, (int64_t)strlen(text));
}

// A width of 0 marks a column with no cases.
static void measure(const tr_report *report, int *name_width, int width[])
{
    for (int row = 0; row <= tr_op_count; row++)
        for (int group = 0; report->groups[group]; group++) {
            const tr_case_tally *tally = &report->tally[row][group];
            if (!tr_cases_in(tally))
                continue;
            *name_width = widest(*name_width, tr_tally_name(row));
            width[group] =
                widest(widest(width[group], report->groups[group]), tally_text(tally).text);
        }
}

static void print_row(const tr_report *report, int row, int name_width, const int width[])
{
    int64_t cases = 0;
    double seconds = 0;
    for (int group = 0; report->groups[group]; group++) {
        cases += tr_cases_in(&report->tally[row][group]);
        seconds += report->tally[row][group].seconds;
    }
    if (!cases)
        return;
    printf("%-*s", name_width, tr_tally_name(row));
    for (int group = 0; report->groups[group]; group++) {
        const tr_case_tally *tally = &report->tally[row][group];
        if (width[group])
            printf("  %*s", width[group], tr_cases_in(tally) ? tally_text(tally).text : "-");
    }
    printf("  %11.2f\n", seconds * 1e3);
}

void tr_print_table(const tr_report *report)
{
    int name_width = widest(0, "Cases passed"), width[TR_MAX_GROUPS] = {0};
    measure(report, &name_width, width);
    printf("\n%-*s", name_width, "Cases passed");
    for (int group = 0; report->groups[group]; group++)
        if (width[group])
            printf("  %*s", width[group], report->groups[group]);
    puts("  ms in calls");
    for (int row = 0; row <= tr_op_count; row++)
        print_row(report, row, name_width, width);
    const tr_case_tally *total = &report->total;
    double seconds = (double)(tr_nanoseconds() - report->start) * 1e-9;
    printf("\n%" PRId64 " cases in %.2f s: %" PRId64 " passed, %" PRId64 " failed, %" PRId64
           " skipped, %" PRId64 " bad\n",
           tr_cases_in(total), seconds, total->passed, total->failed, total->skipped, total->bad);
}
