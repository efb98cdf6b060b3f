#include "run/findings.h"

#include "case/text.h"
#include "core/diag.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIND_ROW(kind, name, is_error) {name, is_error},
static const struct {
    const char *name;
    bool is_error;
} kinds[] = {TR_FINDINGS(KIND_ROW)};

typedef struct rule {
    int kind;
    char *pattern; // for fnmatch
    struct rule *next;
} rule;

typedef struct finding {
    uint64_t key; // first, as in a sighting, for compare_keys
    int kind;
    bool is_suppressed;
    int64_t times;
    char *headline;
    struct finding *next;
} finding;

// Rules judge each stack that leads to a place, so that a known one does not hide a new one.
typedef struct {
    uint64_t stack;
    finding *of;
} sighting;

static rule *rules;
static void *findings, *sightings;
static finding *first, *last;

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

// Only * is special in a rule, so that a shape such as [2,3] can be pasted from a report.
static char *pattern_of(const char *text)
{
    tr_buffer pattern = {0};
    tr_append(&pattern, "*");
    for (; *text; text++)
        tr_append(&pattern, "%s%c", strchr("[?\\", *text) ? "\\" : "", *text);
    tr_append(&pattern, "*");
    return pattern.text;
}

static tr_status add_rule(char *line, const char *path, int number)
{
    const char *name = trimmed(strsep(&line, ":"));
    int kind = 0;
    while (kind < TR_FINDING_KINDS && strcasecmp(name, kinds[kind].name) != 0)
        kind++;
    const char *text = line ? trimmed(line) : "";
    if (kind == TR_FINDING_KINDS || !*text)
        return tr_fail(TR_INVALID, path,
                       "line %d must be a kind of report, a colon and some of its text, such as "
                       "'leak: libother.so', but '%.40s' %s",
                       number, name, kind < TR_FINDING_KINDS ? "has no text" : "is no such kind");
    rule *added = tr_zeroed(1, sizeof *added);
    *added = (rule){kind, pattern_of(text), rules};
    rules = added;
    return TR_OK;
}

tr_status tr_read_suppressions(const char *path)
{
    char *text;
    tr_status status = tr_read_text(path, "UTF-8", "save the file as UTF-8", &text);
    char *rest = text + (strstr(text, TR_UTF8_MARK) == text ? strlen(TR_UTF8_MARK) : 0);
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    for (int number = 1; status == TR_OK && rest; number++) {
        char *line = trimmed(strsep(&rest, line_end));
        if (*line && *line != '#')
            status = add_rule(line, path, number);
    }
    free(text);
    return status;
}

static bool is_suppressed(int kind, const char *text)
{
    for (const rule *r = rules; r; r = r->next)
        if (r->kind == kind && fnmatch(r->pattern, text, 0) == 0)
            return true;
    return false;
}

static int compare_keys(const void *left, const void *right)
{
    const uint64_t *a = left;
    const uint64_t *b = right;
    return (*a > *b) - (*a < *b);
}

static const char *class_of(int kind)
{
    return kinds[kind].is_error ? "error" : "warning";
}

// Prints the finding if it is new.
static finding *find_or_add(const tr_message *message, const char *text)
{
    int kind = message->finding;
    bool is_hidden = is_suppressed(kind, text);
    uint64_t key = message->key ^ is_hidden;
    finding **known = tfind(&key, &findings, compare_keys);
    if (known)
        return *known;
    finding *f = tr_zeroed(1, sizeof *f);
    *f = (finding){key, kind, is_hidden,
                   .headline = tr_format("%.*s", (int)strcspn(text, "\n"), text)};
    tsearch(f, &findings, compare_keys);
    *(first ? &last->next : &first) = f;
    last = f;
    if (!is_hidden)
        fprintf(stderr, "toprope: %s [%s] %s\n", class_of(kind), kinds[kind].name, text);
    return f;
}

void tr_take_finding(const tr_message *message, const char *text)
{
    sighting **known = tfind(&message->stack, &sightings, compare_keys);
    sighting *seen = known ? *known : tr_zeroed(1, sizeof *seen);
    if (!known) {
        *seen = (sighting){message->stack, find_or_add(message, text)};
        tsearch(seen, &sightings, compare_keys);
    }
    seen->of->times++;
}

bool tr_close_findings(void)
{
    int64_t errors = 0;
    int64_t warnings = 0;
    int64_t suppressed = 0;
    for (const finding *f = first; f; f = f->next) {
        *(f->is_suppressed ? &suppressed : kinds[f->kind].is_error ? &errors : &warnings) += 1;
        if (!f->is_suppressed && f->times > 1)
            fprintf(stderr, "toprope: %" PRId64 " times: [%s] %s\n", f->times, kinds[f->kind].name,
                    f->headline);
    }
    fprintf(stderr, "toprope: %" PRId64 " error%s, %" PRId64 " warning%s, %" PRId64 " suppressed\n",
            errors, errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s", suppressed);
    return errors > 0;
}
