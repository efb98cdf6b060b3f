#include "judge/result.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const tr_stage_names[] = {
    [TR_STAGE_IDLE] = "the worker's exit",
    [TR_STAGE_READING] = "toprope's own planning",
    [TR_STAGE_REFERENCE] = "toprope's own reference",
    [TR_STAGE_RUNTIME] = "a runtime call",
    [TR_STAGE_FIRST_PHASE] = "the first phase",
    [TR_STAGE_EXECUTION] = "execution",
};

static int *published_stage;

void tr_publish_stage(int *place)
{
    published_stage = place;
}

void tr_enter_stage(tr_case_stage stage)
{
    if (published_stage)
        __atomic_store_n(published_stage, (int)stage, __ATOMIC_RELAXED);
}

const char *tr_verdict_name(tr_verdict verdict)
{
    static const char *const names[TR_VERDICT_COUNT] = {
        [TR_PASSED] = "passed",
        [TR_SKIPPED] = "skipped",
        [TR_BAD_CASE] = "bad case",
        [TR_UNUSABLE] = "unusable library",
        [TR_CRASH] = "crash",
        [TR_HANG] = "hang",
        [TR_LEGAL_REFUSED] = "legal call refused",
        [TR_ILLEGAL_ACCEPTED] = "illegal call accepted",
        [TR_WRONG_STATUS] = "wrong status",
        [TR_WRONG_VALUE] = "wrong value",
        [TR_STRAY_WRITE] = "write outside the output",
    };
    return names[verdict];
}

static void keep_plain_words(char *to, size_t room, const char *text)
{
    size_t length = 0;
    while (*text) {
        size_t word = *text == '[' ? strcspn(text, "]") : strcspn(text, " \t\r\n[]");
        bool is_plain = word && *text != '[';
        for (size_t i = 0; i < word; i++)
            is_plain &= !isdigit((unsigned char)text[i]);
        if (is_plain && length + word + 2 <= room)
            length += (size_t)snprintf(to + length, room - length, "%s%.*s", length ? " " : "",
                                       (int)word, text);
        text += word ? word : 1;
    }
    to[length] = '\0';
}

bool tr_conclude(tr_result *result, tr_verdict verdict, const char *cause, const char *format, ...)
{
    result->verdict = verdict;
    keep_plain_words(result->cause, sizeof result->cause, cause);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->detail, sizeof result->detail, format, arguments);
    va_end(arguments);
    return false;
}
