// Reading several rows side by side. A core draws half as much again from memory through four
// streams as through one.
#pragma once

#include "backend/cpu/kernels/vec.h"

enum { STREAMS = 4, STREAM_LEAD = 768 };

// What to prefetch while reading a row: a little further on, and near its end the row after it.
typedef struct {
    int64_t turn, near, far;
} row_lead;

// `next` is the bytes from the row's start to that of the one after it; 0 prefetches nothing new.
TR_INLINE row_lead lead_of_row(int64_t bytes, int64_t next)
{
    int64_t near = tr_min64(bytes, STREAM_LEAD);
    return next ? (row_lead){bytes - near, near, next - (bytes - near)} : (row_lead){0};
}

// That for a piece that is read `step` rows at a time, and whose successor is `ahead` bytes
// further.
TR_INLINE int64_t next_row(int64_t row, int64_t step, int64_t rows, int64_t stride, int64_t ahead)
{
    return !ahead ? 0 : row + step < rows ? step * stride : ahead - row * stride;
}

TR_INLINE int64_t lead_at(row_lead lead, int64_t at)
{
    return at < lead.turn ? lead.near : lead.far;
}
