// The parts of the plog writer that only error messages and aclAppLog need. See core/diag.h.
#pragma once

#include "core/diag.h"

typedef struct {
    char text[48];
} tr_timestamp;

// The local time, as "2030-01-31-23:59:59.123.456".
tr_timestamp tr_log_time(void);

void tr_log_line(tr_source source, tr_log_level level, const char *module, const char *format,
                 va_list arguments) TR_PRINTF(4, 0);
