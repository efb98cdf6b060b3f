#include "case/memory.h"

#include "core/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("toprope: out of memory\n", stderr);
        _exit(2);
    }
    return memory;
}

void *tr_zeroed(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void *tr_resized(void *memory, size_t count, size_t size)
{
    return or_exit(reallocarray(memory, count ? count : 1, size));
}

void *tr_take_zeroed(tr_arena *arena, size_t count, size_t size)
{
    return memset(or_exit(tr_arena_take(arena, count * size + 1)), 0, count * size + 1);
}

char *tr_take_text(tr_arena *arena, const char *text, size_t length)
{
    return memcpy(tr_take_zeroed(arena, length + 1, 1), text, length);
}

static char *formatted(const char *format, va_list arguments) TR_PRINTF(1, 0);
static char *formatted(const char *format, va_list arguments)
{
    char *text;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *tr_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    return text;
}

void tr_append(tr_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    tr_append_bytes(buffer, text, strlen(text));
    free(text);
}

void tr_append_bytes(tr_buffer *buffer, const void *bytes, size_t count)
{
    if (buffer->length + count >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + count) + 64;
        buffer->text = tr_resized(buffer->text, buffer->capacity, 1);
    }
    if (count)
        memcpy(buffer->text + buffer->length, bytes, count);
    buffer->length += count;
    buffer->text[buffer->length] = '\0';
}

void tr_buffer_release(tr_buffer *buffer)
{
    free(buffer->text);
    *buffer = (tr_buffer){0};
}

int64_t tr_memory_limit(void)
{
    static int64_t limit;
    if (!limit) {
        size_t available, total;
        tr_host_memory(&available, &total);
        limit = (int64_t)(total / 2);
    }
    return limit;
}
