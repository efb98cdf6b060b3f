// Allocation and text building for the command. Where the library would return a status, these
// end the process with a message; sizes that come from input are checked before they get here.
#pragma once

#include "core/arena.h"

void *tr_zeroed(size_t count, size_t size);
void *tr_resized(void *memory, size_t count, size_t size);
// Zeroed memory that lives as long as the arena.
void *tr_take_zeroed(tr_arena *arena, size_t count, size_t size);
char *tr_take_text(tr_arena *arena, const char *text, size_t length);
char *tr_format(const char *format, ...) TR_PRINTF(1, 2); // for free()

// Growing text or bytes. Starts as {0}; after any append, `text` ends with a zero byte.
typedef struct {
    char *text;
    size_t length, capacity;
} tr_buffer;

void tr_append(tr_buffer *buffer, const char *format, ...) TR_PRINTF(2, 3);
void tr_append_bytes(tr_buffer *buffer, const void *bytes, size_t count);
void tr_buffer_release(tr_buffer *buffer);

// The most that one case, or one file that is read whole, may take: half of the machine's memory.
int64_t tr_memory_limit(void);
