// Fills, and masked fills whose mask is a few runs in each row, as triangular and padding masks
// are. A run is a plain copy or fill, which reads only what it keeps and writes only what it
// changes.
#include "backend/cpu/kernels/map_table.h"
#include "backend/cpu/kernels/move.h"

enum { MOST_RUNS = 3, SHORTEST_ROW = 64, STREAMED_RUN_BYTES = 2048 };
enum { OUT, KEPT, MASK, FILLER };

// The end of the run of equal flags that starts at `first`, in a row of at least a vector.
TR_INLINE int64_t end_of_run(const char *mask, int64_t first, int64_t cols)
{
    const vu8 zeros_wanted = (vu8){0} - (uint8_t)(mask[first] == 0);
    for (int64_t next = first; next < cols; next += VEC_BYTES) {
        const int64_t at = tr_min64(next, cols - VEC_BYTES);
        uint32_t differs =
            vec_bits_of_bytes((vu8)(vec_load(mask + at) == 0) ^ zeros_wanted) >> (next - at);
        if (differs)
            return next + __builtin_ctz(differs);
    }
    return cols;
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

TR_INLINE void write_run(const tr_rows *out, const tr_rows *in, int64_t row, int64_t first,
                         int64_t end, bool streams)
{
    const int64_t size = tr_dtype_size(out->dtype);
    char *to = out->data + row * out->stride + first * size;
    const char *from = in->data + row * in->stride;
    if (in->repeats)
        fill_run(to, vec_repeat(from, size), (end - first) * size, out->stride, streams);
    else if (from + first * size != to)
        move_run(to, from + first * size, (end - first) * size, streams);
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
        (streams && cols * tr_dtype_size(operand->dtype) < 4 * STREAMED_RUN_BYTES))
        return 0;
    for (int64_t row = 0; row < rows; row++) {
        const char *mask = operand[MASK].data + row * operand[MASK].stride;
        int64_t edge[1 + MOST_RUNS] = {0};
        int runs = 0;
        for (; edge[runs] < cols; runs++) {
            if (runs == MOST_RUNS)
                return row;
            edge[runs + 1] = operand[MASK].repeats ? cols : end_of_run(mask, edge[runs], cols);
        }
        bool fills = *mask != 0;
        for (int k = 0; k < runs; k++, fills = !fills)
            write_run(operand, &operand[fills ? FILLER : KEPT], row, edge[k], edge[k + 1], streams);
    }
    return rows;
}
