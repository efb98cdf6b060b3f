// Error messages (aclGetRecentErrMsg) and the plog file.
#pragma once

#include "core/base.h"

#include <stdarg.h>

typedef enum { TR_LOG_DEBUG, TR_LOG_INFO, TR_LOG_WARNING, TR_LOG_ERROR, TR_LOG_OFF } tr_log_level;

typedef struct {
    const char *file;
    int line;
    const char *function;
} tr_source;
#define TR_HERE ((tr_source){__FILE__, __LINE__, __func__})

// Keeps "who: text" as this thread's error, logs it and returns `status`. Allocates nothing.
#define tr_fail(status, who, ...) tr_fail_at(TR_HERE, status, who, __VA_ARGS__)
tr_status tr_fail_at(tr_source source, tr_status status, const char *who, const char *format, ...)
    TR_PRINTF(4, 5) __attribute__((cold));

// For the arguments of an exported function: returns `status` from it if `pointer` is null.
#define TR_REQUIRE(status, pointer) \
    TR_TRY((pointer) ? TR_OK : (tr_fail(status, __func__, "%s is null", #pointer), (status)))

// This thread's first unread error, followed by its latest if there were more; "" if none.
// Reading clears it. The text lasts until this thread's next error.
const char *tr_take_error(void);

// The latest error of this thread as bare "who: text", for tools. Reading does not clear it.
const char *tr_last_cause(void);

#define tr_log_message(level, ...) tr_log_at(TR_HERE, level, __VA_ARGS__)
void tr_log_at(tr_source source, tr_log_level level, const char *format, ...) TR_PRINTF(3, 4);

// Overrides ASCEND_GLOBAL_LOG_LEVEL, for tools that provoke errors on purpose.
void tr_set_log_level(tr_log_level level);
