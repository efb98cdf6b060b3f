// The argument syntax. What parses must print as text that parses, and then prints the same.
#include "harness.h"

#include <string.h>

static bool reprint(const tr_op *op, const char *text, tr_buffer *printed)
{
    tr_case c;
    tr_case_init(&c, op);
    bool parses = tr_parse_arguments(&c, text) == TR_OK && tr_case_complete(&c) == TR_OK;
    if (parses)
        tr_print_arguments(printed, &c);
    tr_parse_expected(&c, text);
    tr_case_release(&c);
    return parses;
}

static void check(const tr_op *op, const char *text)
{
    tr_buffer once = {0}, twice = {0};
    if (reprint(op, text, &once) &&
        (!reprint(op, once.text, &twice) || strcmp(once.text, twice.text) != 0)) {
        fprintf(stderr, "%s\n%s\n%s\n", op->name, once.text,
                twice.text ? twice.text : tr_last_cause());
        abort();
    }
    tr_buffer_release(&once);
    tr_buffer_release(&twice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    check(tr_find_op("aclnnAdd"), text);
    check(tr_find_op("aclnnRotaryPositionEmbeddingV2"), text);
    check(&tr_ops[size % (size_t)tr_op_count], text);
    free(text);
    return 0;
}
