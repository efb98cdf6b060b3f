// Sets of the keys that tell repeats apart.
#pragma once

#include "core/base.h"

#include <search.h>

static inline int tr_compare_keys(const void *a, const void *b)
{
    return (a > b) - (a < b);
}

// Adds the key to the set, which starts as NULL. False if it was there already.
static inline bool tr_add_key(void **set, uint64_t key)
{
    if (tfind((void *)key, set, tr_compare_keys))
        return false;
    tsearch((void *)key, set, tr_compare_keys);
    return true;
}
