// How searches for an extreme compare values.
#pragma once

#include "backend/cuda/kernels/base.cuh"

// Whether `x` is larger than `best`, or else smaller. Either way NaN beats every number.
template <class T> TR_DEVICE bool beats(T x, T best, bool is_smallest)
{
    return best == best && !(is_smallest ? x >= best : x <= best);
}

constexpr int64_t NOWHERE = -1;

template <class T> struct candidate {
    T value;
    int64_t place;
};
