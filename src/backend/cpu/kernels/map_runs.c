// Fills, and masked fills whose mask is up to three runs in each row, as triangular and padding
// masks are. A run is a plain copy or fill, which reads only what it keeps and writes only what it
// changes.
#include "backend/cpu/kernels/map_table.h"
#include "backend/cpu/kernels/move.h"

enum { SHORTEST_ROW = 64, STREAMED_RUN_BYTES = 2048, STREAMED_ROW_BYTES = 8192 };
enum { OUT, KEPT, MASK, FILLER };

TR_INLINE uint32_t flags_unlike(const char *flags, vu8 zeros_wanted)
{
    return vec_bits_of_bytes((vu8)(vec_load(flags) == 0) ^ zeros_wanted);
}

// The end of the run of equal flags that starts at `first`, in a row of at least a vector.
TR_INLINE int64_t end_of_run(const char *mask, int64_t first, int64_t cols)
{
    const vu8 zeros_wanted = (vu8){0} - (uint8_t)(mask[first] == 0);
    int64_t next = first;
    for (; next + VEC_BYTES <= cols; next += VEC_BYTES) {
        const uint32_t differs = flags_unlike(mask + next, zeros_wanted);
        if (differs)
            return next + __builtin_ctz(differs);
    }
    const uint64_t differs = flags_unlike(mask + cols - VEC_BYTES, zeros_wanted);
    return next +
           __builtin_ctzll((differs | (uint64_t)1 << VEC_BYTES) >> (next + VEC_BYTES - cols));
}

// `to` and `bytes` are multiples of the pattern's period.
TR_INLINE void fill_run(char *to, vu8 pattern, int64_t bytes, int64_t ahead, bool streams)
{
    if (bytes < VEC_BYTES) {
        move_run(to, (const char *)&pattern, bytes, false);
        return;
    }
    vec_store(to, pattern, false);
    int64_t at = VEC_BYTES - (int64_t)((uintptr_t)to % VEC_BYTES);
    if (streams && bytes >= STREAMED_RUN_BYTES) {
        for (; (uintptr_t)(to + at) % CACHE_LINE; at += VEC_BYTES)
            vec_store(to + at, pattern, false);
        for (; at + CACHE_LINE <= bytes; at += CACHE_LINE)
            for (int v = 0; v < CACHE_LINE; v += VEC_BYTES)
                vec_store(to + at + v, pattern, true);
    }
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
        vec_prefetch(to, at + ahead);
        for (int v = 0; v < CACHE_LINE; v += VEC_BYTES)
            vec_store(to + at + v, pattern, false);
    }
    for (; at + VEC_BYTES < bytes; at += VEC_BYTES)
        vec_store(to + at, pattern, false);
    vec_store(to + bytes - VEC_BYTES, pattern, false);
}

static bool is_aligned(const tr_rows *rows)
{
    return (((uintptr_t)rows->data | (uintptr_t)rows->stride) &
            (uintptr_t)(tr_dtype_size(rows->dtype) - 1)) == 0;
}

bool tr_fill_rows(const tr_rows *out, const tr_rows *in, int64_t rows, int64_t cols, bool streams)
{
    if (!is_aligned(out))
        return false;
    const int64_t size = tr_dtype_size(out->dtype);
    const int64_t ahead = tr_bytes_ahead(out, rows, cols);
    for (int64_t row = 0; row < rows; row++)
        fill_run(out->data + row * out->stride, vec_repeat(in->data + row * in->stride, size),
                 cols * size, ahead, streams);
    return true;
}

// The bytes [first, end) of a row.
TR_INLINE void write_run(tr_rows out, tr_rows in, int64_t size, int64_t first, int64_t end,
                         bool streams)
{
    if (in.repeats)
        fill_run(out.data + first, vec_repeat(in.data, size), end - first, out.stride, streams);
    else if (in.data != out.data)
        move_run(out.data + first, in.data + first, end - first, streams);
}

static bool suits_runs(const tr_rows *operand, int64_t cols)
{
    const tr_rows *out = &operand[OUT];
    return cols >= SHORTEST_ROW && operand[MASK].dtype == TR_BOOL &&
           operand[KEPT].dtype == out->dtype && operand[FILLER].dtype == out->dtype &&
           is_aligned(out);
}

int64_t tr_fill_by_runs(const tr_rows *operand, int64_t rows, int64_t cols, bool streams)
{
    // Runs cut cache lines, which only whole rows of this size could stream.
    if (!suits_runs(operand, cols) ||
        (streams && cols * tr_dtype_size(operand->dtype) < STREAMED_ROW_BYTES))
        return 0;
    tr_rows out = operand[OUT], kept = operand[KEPT], mask = operand[MASK],
            filler = operand[FILLER];
    const int64_t size = tr_dtype_size(out.dtype);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t first_end = mask.repeats ? cols : end_of_run(mask.data, 0, cols);
        const int64_t second_end = first_end < cols ? end_of_run(mask.data, first_end, cols) : cols;
        if (second_end < cols && end_of_run(mask.data, second_end, cols) < cols)
            return row;
        const bool starts_filled = *mask.data != 0;
        const tr_rows outer = starts_filled ? filler : kept, inner = starts_filled ? kept : filler;
        write_run(out, outer, size, 0, first_end * size, streams);
        if (first_end < cols)
            write_run(out, inner, size, first_end * size, second_end * size, streams);
        if (second_end < cols)
            write_run(out, outer, size, second_end * size, cols * size, streams);
        out.data += out.stride;
        kept.data += kept.stride;
        mask.data += mask.stride;
        filler.data += filler.stride;
    }
    return rows;
}
