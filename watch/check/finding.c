#include "check/finding.h"

#include "run/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_new(uint64_t key)
{
    static void *sent;
    return tr_add_key(&sent, key);
}

static void print_related(tr_buffer *to, const char *relation, const tr_site *site)
{
    tr_append(to, "  %s%s%s:\n", relation, *site->who ? " " : "", site->who);
    tr_print_stack(to, site);
}

static void print_places(tr_buffer *to, const tr_finding *f)
{
    tr_print_stack(to, f->site);
    if (f->other)
        print_related(to, f->relation, f->other);
    if (!f->block)
        return;
    if (f->block->is_freed)
        print_related(to, "the memory was freed by", &f->block->freed);
    char *allocation = tr_format("the memory, %zu bytes at %p, came from", f->block->bytes,
                                 (void *)f->block->begin);
    print_related(to, allocation, &f->block->made);
    free(allocation);
}

void tr_report_finding(tr_finding finding, const char *format, ...)
{
    const char *argument = finding.argument ? finding.argument : "";
    const tr_site *site = finding.site;
    uint64_t subject =
        tr_hash(tr_hash(finding.kind, site->who, strlen(site->who)), argument, strlen(argument));
    tr_message message = {.kind = TR_MESSAGE_FINDING,
                          .finding = finding.kind,
                          .stack = tr_hash(subject, site->frame, site->depth * sizeof(void *))};
    tr_buffer text = {0};
    if (is_new(message.stack)) {
        message.key = tr_hash_place(subject, site);
        char what[512];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(what, sizeof what, format, arguments);
        va_end(arguments);
        tr_append(&text, "%s: %s%s", site->who, argument, *argument ? " " : "");
        if (finding.view)
            tr_append(&text, "%s%s ", tr_dtype_name(finding.view->dtype),
                      tr_shape_text(finding.view).text);
        tr_append(&text, "%s\n", what);
        print_places(&text, &finding);
    }
    tr_send(message, text.text, tr_min64((int64_t)text.length, TR_MOST_PAYLOAD));
    tr_buffer_release(&text);
}
