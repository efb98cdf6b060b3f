// Reading one value at any address.
#pragma once

#include "core/base.h"

#include <string.h>

#define READ(type, from) (*(type *)memcpy(&(type){0}, from, sizeof(type)))

// An element of an i64 or an i32 index.
TR_INLINE int64_t read_index(const char *index, bool is_wide)
{
    return is_wide ? READ(int64_t, index) : READ(int32_t, index);
}
