// What every file needs: status codes, early return and checked size arithmetic.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define TR_INLINE static __host__ __device__ __forceinline__
#else
#define TR_INLINE static inline __attribute__((always_inline))
#endif
#define TR_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define TR_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// An aclError or aclnnStatus. Only the function that finds a fault reports it (core/diag.h);
// its callers pass the status up unchanged, so that the first cause is the one that is kept.
typedef int tr_status;
enum {
    TR_OK = 0,
    TR_NULL_ARGUMENT = 161001,
    TR_INVALID = 161002,
    TR_NO_MEMORY = 207001,
    TR_BAD_DATA = 507035,
};

#define TR_TRY(call)              \
    do {                          \
        tr_status tried = (call); \
        if (tried != TR_OK)       \
            return tried;         \
    } while (0)

TR_INLINE int64_t tr_min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

TR_INLINE int64_t tr_max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

TR_INLINE int64_t tr_abs64(int64_t a)
{
    return a < 0 ? -a : a;
}

// For n >= 0 and d > 0. Never forms n + d, which can overflow.
TR_INLINE int64_t tr_ceil_div(int64_t n, int64_t d)
{
    return n / d + (n % d != 0);
}

// For sizes known to be far from overflow.
TR_INLINE int64_t tr_round_up(int64_t n, int64_t multiple)
{
    return tr_ceil_div(n, multiple) * multiple;
}

// a * b for a, b >= 0, or INT64_MAX if that is smaller. For estimates of work, never addresses.
static inline int64_t tr_capped_mul(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}
