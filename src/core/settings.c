#include "core/settings.h"

#include "acl/acl_base.h"
#include "core/diag.h"

#include <stdlib.h>

const char *tr_text_setting(const char *name, const char *fallback)
{
    const char *text = getenv(name);
    return text && *text ? text : fallback;
}

tr_status tr_count_setting(const char *name, int most, int *count)
{
    const char *text = tr_text_setting(name, NULL);
    if (!text)
        return TR_OK;
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > most)
        return tr_fail(ACL_ERROR_INVALID_PARAM, name,
                       "is \"%.64s\", but must be a whole number from 1 to %d", text, most);
    *count = (int)value;
    return TR_OK;
}
