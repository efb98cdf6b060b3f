// Each thread's recent errors.
#include "core/diag.h"

#include "core/log.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CAUSE_BYTES = 768, MESSAGE_BYTES = CAUSE_BYTES + 128 };

static _Thread_local struct {
    char cause[CAUSE_BYTES];
    char unread[2 * MESSAGE_BYTES];
    size_t first_length; // of the first message in `unread`; 0 once it has been read
} recent;

static const char *error_class(tr_status status)
{
    enum { FIRST_SYSTEM_FAULT = 200000 }; // codes below this blame the caller's arguments
    return status < FIRST_SYSTEM_FAULT ? "AclNN_Parameter_Error(EZ1001)"
                                       : "AclNN_Inner_Error(EZ9999)";
}

tr_status tr_fail_at(tr_source source, tr_status status, const char *who, const char *format, ...)
{
    // Built apart, because an argument may be tr_last_cause().
    char cause[CAUSE_BYTES];
    size_t used = (size_t)snprintf(cause, sizeof cause, "%.128s: ", who);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause + used, sizeof cause - used, format, arguments);
    va_end(arguments);
    memcpy(recent.cause, cause, sizeof cause);

    snprintf(recent.unread + recent.first_length, MESSAGE_BYTES, "%s[PID: %d] %s %s: %s",
             recent.first_length ? "\n" : "", getpid(), tr_log_time().text, error_class(status),
             cause);
    if (!recent.first_length)
        recent.first_length = strlen(recent.unread);
    tr_log_at(source, TR_LOG_ERROR, "%s (error %d)", cause, status);
    return status;
}

const char *tr_take_error(void)
{
    if (!recent.first_length)
        return "";
    recent.first_length = 0;
    return recent.unread;
}

const char *tr_last_cause(void)
{
    return recent.cause;
}
