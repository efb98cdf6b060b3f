#include "case/scan.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

tr_status tr_expected(const tr_scanner *s, const char *what)
{
    if (*s->at)
        tr_fail(TR_INVALID, s->who, "expected %s at '%.24s'", what, s->at);
    else
        tr_fail(TR_INVALID, s->who, "expected %s at the end", what);
    return TR_INVALID;
}

void tr_skip_spaces(tr_scanner *s)
{
    while (isspace((unsigned char)*s->at))
        s->at++;
}

bool tr_accept(tr_scanner *s, char mark)
{
    tr_scanner ahead = *s;
    tr_skip_spaces(&ahead);
    if (*ahead.at != mark)
        return false;
    s->at = ahead.at + 1;
    tr_skip_spaces(s);
    return true;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

bool tr_accept_word(tr_scanner *s, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(s->at, word, length) != 0 || word_length(s->at + length))
        return false;
    s->at += length;
    return true;
}

static const char *scan_quoted(tr_scanner *s)
{
    const char *end = *s->at == '\'' || *s->at == '"' ? strchr(s->at + 1, *s->at) : NULL;
    if (!end)
        return NULL;
    const char *text = tr_take_text(&s->c->arena, s->at + 1, (size_t)(end - s->at - 1));
    s->at = end + 1;
    return text;
}

const char *tr_scan_word(tr_scanner *s)
{
    size_t length = word_length(s->at);
    if (!length)
        return scan_quoted(s);
    s->at += length;
    return tr_take_text(&s->c->arena, s->at - length, length);
}

const char *tr_scan_npy_path(tr_scanner *s)
{
    const char *quoted = scan_quoted(s);
    if (quoted)
        return quoted;
    size_t length = strcspn(s->at, " \t\r\n:,()[");
    if (length < 4 || strncasecmp(s->at + length - 4, ".npy", 4) != 0)
        return NULL;
    s->at += length;
    return tr_take_text(&s->c->arena, s->at - length, length);
}

bool tr_scan_dtype(tr_scanner *s, tr_dtype *dtype)
{
    static const char *const prefixes[] = {"ACL_", "DT_", "torch.", "np."};
    static const char *const spellings[TR_DTYPE_COUNT][3] = {
        [TR_U8] = {"uint8"},
        [TR_I8] = {"int8"},
        [TR_U16] = {"uint16"},
        [TR_I16] = {"int16"},
        [TR_U32] = {"uint32"},
        [TR_I32] = {"int32"},
        [TR_U64] = {"uint64"},
        [TR_I64] = {"int64", "long"},
        [TR_F16] = {"float16", "fp16", "half"},
        [TR_BF16] = {"bfloat16"},
        [TR_F32] = {"float32", "fp32", "float"},
        [TR_F64] = {"float64", "fp64", "double"},
        [TR_C64] = {"complex64"},
        [TR_C128] = {"complex128"},
        [TR_I4] = {"int4"},
    };
    tr_scanner ahead = *s;
    for (size_t i = 0; i < TR_COUNT_OF(prefixes); i++)
        if (strncasecmp(s->at, prefixes[i], strlen(prefixes[i])) == 0)
            ahead.at = s->at + strlen(prefixes[i]);
    for (int type = 0; type < TR_DTYPE_COUNT; type++) {
        bool found = tr_accept_word(&ahead, tr_dtype_name((tr_dtype)type));
        for (int i = 0; !found && i < 3 && spellings[type][i]; i++)
            found = tr_accept_word(&ahead, spellings[type][i]);
        if (found) {
            *dtype = (tr_dtype)type;
            *s = ahead;
            return true;
        }
    }
    return false;
}

// Digits alone are read as an integer, since a double would round those above 2^53.
static bool scan_whole_number(tr_scanner *s, const char *end, tr_number *value, tr_dtype *dtype)
{
    char *stop;
    errno = 0;
    bool is_negative = *s->at == '-';
    uint64_t bits = is_negative ? (uint64_t)strtoll(s->at, &stop, 10) : strtoull(s->at, &stop, 10);
    if (errno || stop != end)
        return false;
    *dtype = is_negative || bits <= INT64_MAX ? TR_I64 : TR_U64;
    *value = *dtype == TR_I64 ? tr_integer((int64_t)bits) : tr_unsigned(bits);
    return true;
}

static tr_status scan_number(tr_scanner *s, tr_number *value, tr_dtype *dtype)
{
    bool is_true = tr_accept_word(s, "true");
    if (is_true || tr_accept_word(s, "false")) {
        *value = tr_integer(is_true);
        *dtype = TR_BOOL;
        return TR_OK;
    }
    char *end;
    double first = strtod(s->at, &end);
    if (end == s->at)
        return tr_expected(s, "a number");
    *value = tr_real(first);
    *dtype = TR_F64;
    if (*end == '+' || *end == '-' || *end == 'j') {
        *value = *end == 'j' ? tr_complex(0, first) : tr_complex(first, strtod(end, &end));
        *dtype = TR_C128;
        if (*end++ != 'j')
            return tr_expected(s, "a complex number such as 1+2j");
    } else if (first != 0 || !signbit(first)) {
        scan_whole_number(s, end, value, dtype);
    }
    s->at = end;
    return TR_OK;
}

// Reads the items at one depth. The first list at each depth sets the extent for the others.
static tr_status scan_nested(tr_scanner *s, tr_literal *literal, int depth, tr_buffer *values)
{
    if (depth == literal->rank) {
        tr_number value;
        tr_dtype dtype = TR_BOOL;
        TR_TRY(scan_number(s, &value, &dtype));
        if (literal->dtype == TR_BOOL || tr_dtype_class(dtype) > tr_dtype_class(literal->dtype) ||
            (dtype == TR_U64 && literal->dtype == TR_I64))
            literal->dtype = dtype;
        tr_append_bytes(values, &value, sizeof value);
        return TR_OK;
    }
    if (!tr_accept(s, '['))
        return tr_expected(s, "'['");
    int64_t extent = 0;
    for (bool more = *s->at != ']'; more; more = tr_accept(s, ',') && *s->at != ']') {
        TR_TRY(scan_nested(s, literal, depth + 1, values));
        extent++;
    }
    tr_skip_spaces(s);
    if (*s->at != ']')
        return tr_expected(s, "',' or ']'");
    if (literal->shape[depth] >= 0 && literal->shape[depth] != extent)
        return tr_expected(s, "rows of one length");
    literal->shape[depth] = extent;
    s->at++;
    return TR_OK;
}

tr_status tr_scan_literal(tr_scanner *s, tr_literal *literal)
{
    *literal = (tr_literal){.dtype = TR_BOOL};
    for (tr_scanner ahead = *s; tr_accept(&ahead, '[');) {
        if (literal->rank == TR_SPEC_RANK)
            return tr_expected(s, "at most 16 levels of brackets");
        literal->shape[literal->rank++] = -1;
    }
    tr_buffer values = {0};
    tr_status status = scan_nested(s, literal, 0, &values);
    literal->count = (int64_t)(values.length / sizeof(tr_number));
    literal->value =
        (void *)tr_take_text(&s->c->arena, values.text ? values.text : "", values.length);
    tr_buffer_release(&values);
    return status;
}

tr_status tr_scan_real(tr_scanner *s, double *value)
{
    tr_scanner start = *s;
    tr_number number = {0};
    tr_dtype dtype = TR_BOOL;
    TR_TRY(scan_number(s, &number, &dtype));
    *value = number.re;
    return dtype == TR_C128 ? tr_expected(&start, "a real number") : TR_OK;
}

// A spreadsheet may save 2 as 2.0.
static bool as_integer(tr_number number, int64_t *value)
{
    if (number.kind != TR_NUMBER_INEXACT) {
        *value = number.bits;
        return number.kind == TR_NUMBER_SIGNED;
    }
    if (number.im != 0 || !(fabs(number.re) < 0x1p53) || number.re != trunc(number.re))
        return false;
    *value = (int64_t)number.re;
    return true;
}

tr_status tr_scan_integer(tr_scanner *s, int64_t *value)
{
    tr_scanner start = *s;
    tr_number number;
    tr_dtype dtype;
    if (scan_number(s, &number, &dtype) != TR_OK || !as_integer(number, value))
        return tr_expected(&start, "a whole number of at most 64 bits");
    // 20.000 is twenty in one country and twenty thousand in another.
    if (s->at - start.at > 4 && s->at[-4] == '.')
        return tr_expected(&start, "a whole number with no separator in it");
    return TR_OK;
}

tr_status tr_scan_integers(tr_scanner *s, tr_ints *ints)
{
    tr_scanner start = *s;
    tr_literal literal;
    TR_TRY(tr_scan_literal(s, &literal));
    int64_t *value = tr_take_zeroed(&s->c->arena, (size_t)literal.count, sizeof *value);
    *ints = (tr_ints){value, literal.count};
    bool fits = literal.rank <= 1;
    for (int64_t i = 0; fits && i < literal.count; i++)
        fits = as_integer(literal.value[i], &value[i]);
    return fits ? TR_OK : tr_expected(&start, "whole numbers such as [2,3]");
}
