// What the two loops of the resample step share. Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/resample.h"
#include "backend/cpu/kernels/samples.h"

enum { MOST_VECTORS = 4 };

typedef int32_t narrow_indices __attribute__((vector_size(SCALARS * 4)));

// A sum, or a maximum and its index, which is -1 before the first tap.
typedef struct {
    lane value;
    lane_mask index;
} result;

// Runs `call(dtype of x, is_max, ...)` with those two as constants.
#define WITH_FORM(s, call, ...)                                                              \
    do {                                                                                     \
        const tr_dtype dtype = LANE_DTYPE == TR_F32 ? (s)->of[TR_RESAMPLE_X].dtype : TR_F64; \
        if (dtype == TR_U8)                                                                  \
            call(TR_U8, false, __VA_ARGS__);                                                 \
        else if ((s)->kind == TR_RESAMPLE_MAX)                                               \
            WITH_FLOAT(dtype, call, true, __VA_ARGS__);                                      \
        else                                                                                 \
            WITH_FLOAT(dtype, call, false, __VA_ARGS__);                                     \
    } while (0)

// A sum starts from -0, so that a copied sample keeps its sign.
TR_INLINE result nothing_yet(tr_resample_kind kind)
{
    return (result){lane_of(kind == TR_RESAMPLE_MAX   ? -INFINITY
                            : kind == TR_RESAMPLE_SUM ? -0.0F
                                                      : 0),
                    ~(lane_mask){0}};
}

TR_INLINE result keep_larger(result old, lane value, lane_mask index, lane_mask is_seen)
{
    const lane_mask wins = is_seen & ((value > old.value) | (value != value) | (old.index < 0));
    return (result){lane_select(wins, value, old.value),
                    (lane_mask)lane_select(wins, (lane)index, (lane)old.index)};
}

TR_INLINE void store_indices(tr_dtype dtype, char *to, lane_mask index)
{
    index &= index >= 0;
    if (tr_dtype_size(dtype) == LANE_SIZE) {
        vec_store(to, (vu8)index, false);
    } else if (dtype == TR_I32) {
        const narrow_indices narrow = __builtin_convertvector(index, narrow_indices);
        memcpy(to, &narrow, sizeof narrow);
    } else {
#define LOW_WIDENED(i) ((i) % 2 * SCALARS + (i) / 2)
#define HIGH_WIDENED(i) (LOW_WIDENED(i) + SCALARS / 2)
        const lane_mask zero = {0};
        vec_store(to, (vu8)LANE_SHUFFLE(index, zero, LOW_WIDENED), false);
        vec_store(to + VEC_BYTES, (vu8)LANE_SHUFFLE(index, zero, HIGH_WIDENED), false);
    }
}
