// The values that a tensor spec describes.
#pragma once

#include "case/case.h"

// SplitMix64: advances `state` and returns 64 random bits.
static inline uint64_t tr_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

// A seed that depends on both.
static inline uint64_t tr_mix(uint64_t seed, uint64_t more)
{
    seed = tr_random(&seed) ^ more;
    return tr_random(&seed);
}

// Visits a tensor's elements in row-major order, while index < count.
typedef struct {
    int64_t index, count;
    int64_t place; // in the storage, in elements
    int rank;
    int64_t at[TR_SPEC_RANK], shape[TR_SPEC_RANK], stride[TR_SPEC_RANK];
} tr_walk;

tr_walk tr_walk_of(const tr_tensor_spec *tensor);

static inline void tr_walk_next(tr_walk *walk)
{
    walk->index++;
    for (int axis = walk->rank - 1; axis >= 0; axis--) {
        if (++walk->at[axis] < walk->shape[axis]) {
            walk->place += walk->stride[axis];
            return;
        }
        walk->place -= (walk->shape[axis] - 1) * walk->stride[axis];
        walk->at[axis] = 0;
    }
}

// Element `place` of a storage, for every dtype, i4 too.
tr_number tr_get(tr_dtype dtype, const void *storage, int64_t place);
void tr_put(tr_dtype dtype, void *storage, int64_t place, tr_number value);
int64_t tr_bytes_of(tr_dtype dtype, int64_t count); // capped at INT64_MAX

// A range that keeps most results finite and lets narrow integers wrap.
tr_data tr_default_range(tr_dtype dtype);

// Writes the tensor's data to the elements of its view in `storage`. A random value depends on
// the seed and its place in the storage alone, so views that overlap agree.
tr_status tr_fill_view(const tr_tensor_spec *tensor, uint64_t seed, void *storage);
// For a range or iota, fills all `length` elements of the storage instead. Else returns false.
bool tr_fill_storage(const tr_tensor_spec *tensor, uint64_t seed, void *storage, int64_t length);

// Copies between a view in its storage and a dense array.
void tr_pack(const tr_tensor_spec *tensor, const void *storage, void *dense);
void tr_unpack(const tr_tensor_spec *tensor, const void *dense, void *storage);
