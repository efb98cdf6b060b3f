#include "case/text.h"

#include "core/diag.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 28 };

static tr_status read_bytes(const char *path, tr_buffer *bytes)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return tr_fail(TR_INVALID, path, "%s", strerror(errno));
    char piece[1 << 16];
    for (size_t count = 1; count && bytes->length <= MAX_FILE_BYTES;) {
        count = fread(piece, 1, sizeof piece, file);
        tr_append_bytes(bytes, piece, count);
    }
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (bytes->length > MAX_FILE_BYTES)
        return tr_fail(TR_INVALID, path, "a file may hold at most %d MiB", MAX_FILE_BYTES >> 20);
    return error ? tr_fail(TR_INVALID, path, "%s", strerror(error)) : TR_OK;
}

static bool begins_with(tr_buffer bytes, const char *mark)
{
    return bytes.text && strncmp(bytes.text, mark, strlen(mark)) == 0;
}

// A byte order mark settles it.
static const char *encoding_of(tr_buffer bytes, const char *named)
{
    if (begins_with(bytes, "\xff\xfe") || begins_with(bytes, "\xfe\xff"))
        return "UTF-16";
    return begins_with(bytes, TR_UTF8_MARK) ? "UTF-8" : named;
}

// `text` has room for four times the bytes.
static tr_status decode(const char *path, const char *encoding, tr_buffer bytes, const char *advice,
                        char *text)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return tr_fail(TR_INVALID, encoding, "no such encoding; iconv --list names them");
    char *end = text;
    size_t room = 4 * bytes.length;
    iconv(converter, &bytes.text, &bytes.length, &end, &room);
    iconv_close(converter);
    if (!bytes.length && text + strlen(text) == end)
        return TR_OK;
    int64_t line = 1;
    for (const char *at = text; *at; at++)
        line += *at == '\n';
    return tr_fail(TR_INVALID, path, "line %" PRId64 " is not %s text; %s", line, encoding, advice);
}

tr_status tr_read_text(const char *path, const char *encoding, const char *advice, char **text)
{
    tr_buffer bytes = {0};
    tr_status status = read_bytes(path, &bytes);
    *text = tr_zeroed(status == TR_OK ? bytes.length + 1 : 1, 4);
    if (status == TR_OK)
        status = decode(path, encoding_of(bytes, encoding), bytes, advice, *text);
    tr_buffer_release(&bytes);
    return status;
}
