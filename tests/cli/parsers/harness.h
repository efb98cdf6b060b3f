// What the libFuzzer harnesses share.
#pragma once

#include "case/case.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

__attribute__((constructor)) static void silence_log(void)
{
    tr_set_log_level(TR_LOG_OFF);
}

// The path of a file in memory that holds these bytes until the next call.
static inline const char *as_file(const uint8_t *data, size_t size)
{
    static int file;
    static char path[32];
    if (!file) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
    return path;
}
