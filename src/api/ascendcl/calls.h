// What the files of libascendcl share.
#pragma once

#include "acl/acl.h"
#include "core/diag.h"
#include "runtime/device.h"

#define NEED(pointer) TR_REQUIRE(ACL_ERROR_INVALID_PARAM, pointer)

// Refuses an enumeration's value or a number that is not from `least` to `most`.
static inline tr_status check_range(long long value, long long least, long long most,
                                    const char *name, const char *who)
{
    if (value >= least && value <= most)
        return TR_OK;
    if (least == most)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%s is %lld, but must be %lld", name, value,
                       most);
    return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%s is %lld, but must be from %lld to %lld", name,
                   value, least, most);
}
#define NEED_RANGE(value, least, most) \
    TR_TRY(check_range((long long)(value), least, most, #value, __func__))

// Whether this thread's capture mode lets it block during a capture.
bool tr_is_thread_relaxed(void);

// Call when the client has made a stream on the device.
void tr_calm_polling(int device);
