// tr_map_rows: fits rows of any length, with repeated elements and mixed floats, to the loops of
// map_table.h.
#include "backend/cpu/kernels/map_table.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/unaligned.h"
#include "plan/steps/map.h"

#include <math.h>

enum {
    MAX_OPERANDS = 1 + TR_MAX_INPUTS,
    PAIR_BYTES = 2 * VEC_BYTES,
    BATCH = 32,               // rows that share a call of a loop, if each needs a buffer
    ALIGNED_ROW_BYTES = 4096, // from here on, aligning the stores repays a ragged start
    WIDENED_POINTS = 1024,
};

typedef vu8 pair[2];

_Static_assert(TR_BF16 == TR_F16 + 1 && TR_F32 == TR_F16 + 2, "tr_storage has this order");

typedef struct {
    tr_fn fn;
    int inputs;
    int64_t pair_points;
    tr_pair_loop *const *loops; // by tr_storage
    tr_pair_loop *loop;
    bool widens;     // it takes 16-bit floats only by way of buffers
    unsigned narrow; // bit i: it wants repeated input i in out's 16-bit dtype
    bool joins;      // it ends in vf32_join_bf16
} mapping;

static tr_rows from_row(tr_rows rows, int64_t row)
{
    rows.data += row * rows.stride;
    return rows;
}

TR_INLINE float widen_from(tr_dtype dtype, uint16_t half)
{
    return dtype == TR_F16 ? f32_from_f16(half) : tr_bf16_to_f32(half);
}

TR_INLINE float read_float(const char *element, tr_dtype dtype)
{
    return dtype == TR_F32 ? READ(float, element) : widen_from(dtype, READ(uint16_t, element));
}

TR_INLINE uint16_t narrow_to(tr_dtype dtype, float value)
{
    return dtype == TR_F16 ? f32_to_f16(value) : tr_f32_to_bf16(value);
}

// If the loop joins, a NaN becomes one that it keeps.
TR_INLINE vu8 spread_element(const char *element, tr_dtype dtype, tr_dtype wanted, bool joins)
{
    if (dtype == wanted && !joins)
        return vec_repeat(element, tr_dtype_size(dtype));
    float value = read_float(element, dtype);
    value = joins && isnan(value) ? NAN : value;
    if (wanted == TR_F32)
        return vec_repeat((const char *)&value, sizeof value);
    return vec_repeat((const char *)&(uint16_t){narrow_to(wanted, value)}, sizeof(uint16_t));
}

TR_INLINE tr_pair_rows dense_rows(const tr_rows *of, int64_t row)
{
    return (tr_pair_rows){of->data + row * of->stride, of->stride, tr_dtype_size(of->dtype),
                          of->dtype};
}

TR_INLINE tr_pair_rows input_rows(const mapping *m, const tr_rows *operand, int i, int64_t row,
                                  int64_t count, pair *copies)
{
    const tr_rows *in = &operand[1 + i];
    if (!in->repeats)
        return dense_rows(in, row);
    const tr_dtype wanted = m->narrow >> i & 1                  ? operand->dtype
                            : tr_dtype_in(in->dtype, TR_HALVES) ? TR_F32
                                                                : in->dtype;
    for (int64_t k = 0; k < (in->stride ? count : 1); k++)
        copies[k][0] = copies[k][1] =
            spread_element(in->data + (row + k) * in->stride, in->dtype, wanted, m->joins);
    return (tr_pair_rows){(char *)copies, in->stride ? PAIR_BYTES : 0, 0, wanted};
}

static void compute_aside(const mapping *m, tr_pairs *job, int64_t first, pair *aside)
{
    job->out.data = (char *)aside;
    job->out.stride = PAIR_BYTES;
    m->loop(job, first, first + m->pair_points);
}

TR_INLINE void copy_rows(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                         int64_t rows, int64_t bytes)
{
    for (int64_t row = 0; row < rows; row++)
        move_run(to + row * to_stride, from + row * from_stride, bytes, false);
}

static void compute_columns(const mapping *m, tr_pairs *job, int64_t first, int64_t end,
                            bool streams)
{
    job->streams = streams;
    if (first < end)
        m->loop(job, first, end);
    job->out.data += (end - first) * job->out.size;
}

// A cache line that is streamed only in part costs more than a whole one.
static void stream_whole_lines(const mapping *m, tr_pairs *job, int64_t first, int64_t end)
{
    const uintptr_t start = (uintptr_t)job->out.data, size = (uintptr_t)job->out.size;
    const int64_t before = start % CACHE_LINE ? m->pair_points : 0;
    const int64_t after =
        (start + (uintptr_t)(end - first) * size) % CACHE_LINE ? m->pair_points : 0;
    compute_columns(m, job, first, first + before, false);
    compute_columns(m, job, first + before, end - after, true);
    compute_columns(m, job, end - after, end, false);
}

// A ragged start or end is a whole pair that overlaps the body. It is computed before anything is
// stored, in case the output is an input.
static void map_ragged(const mapping *m, tr_pairs *job, int64_t first, int64_t cols)
{
    const tr_pair_rows out = job->out;
    const int64_t last = cols - m->pair_points, ragged = (cols - first) & (m->pair_points - 1);
    const bool streams = job->streams;
    bool is_apart = !streams;
    for (int i = 0; i < m->inputs; i++)
        is_apart &= job->in[i].data != out.data;
    pair head[BATCH], tail[BATCH];
    job->streams = false;
    if (first)
        compute_aside(m, job, 0, head);
    if (ragged && !is_apart)
        compute_aside(m, job, last, tail);
    job->out = out;
    job->out.data += first * out.size;
    if (streams)
        stream_whole_lines(m, job, first, cols - ragged);
    else
        m->loop(job, first, cols - ragged);
    if (first)
        copy_rows(out.data, out.stride, (char *)head, PAIR_BYTES, job->rows, first * out.size);
    job->out.data = out.data + last * out.size;
    const int64_t kept = (m->pair_points - ragged) * out.size;
    if (ragged && is_apart)
        m->loop(job, last, cols);
    else if (ragged)
        copy_rows(job->out.data + kept, out.stride, (char *)tail + kept, PAIR_BYTES, job->rows,
                  ragged * out.size);
}

// From the cache, processors run ahead of loads by themselves, but poorly ahead of stores. A
// streamed output must not be fetched, so its prefetch goes to an input.
TR_INLINE int64_t ahead_of_stream(const mapping *m, const tr_pairs *job)
{
    const tr_pair_rows *other = &job->in[m->inputs > 1 && job->in[1].size];
    return (int64_t)((uintptr_t)other->data - (uintptr_t)job->out.data) + PREFETCH_DISTANCE;
}

// The analyser cannot see that every function has an input.
// NOLINTBEGIN(clang-analyzer-core.*)

// For rows of at least a pair.
static void map_directly(const mapping *m, const tr_rows *operand, int64_t rows, int64_t cols,
                         bool streams)
{
    const tr_rows *out = &operand[0];
    const int64_t size = tr_dtype_size(out->dtype), bytes = cols * size;
    const bool may_align =
        out->dtype != TR_BOOL && ((uintptr_t)out->data & (uintptr_t)(size - 1)) == 0;
    streams = streams && may_align && out->stride % size == 0 &&
              suits_streaming(out->data, bytes) && suits_streaming(out->data + out->stride, bytes);
    const bool aligns = streams || (may_align && bytes >= ALIGNED_ROW_BYTES);
    // Rows with one address add up, so each must be finished before the next.
    const bool is_alone =
        out->stride == 0 || (aligns && (out->stride % CACHE_LINE || bytes >= ALIGNED_ROW_BYTES));
    const uintptr_t alignment = streams ? (uintptr_t)(m->pair_points * size) : VEC_BYTES;
    pair copies[TR_MAX_INPUTS][BATCH];
    tr_pairs job;
    job.ahead[0] = tr_bytes_ahead(out, rows, cols);
    job.ahead[1] = operand[1].repeats ? 0 : tr_bytes_ahead(&operand[1], rows, cols);
    for (int64_t row = 0; row < rows; row += job.rows) {
        job.rows = is_alone ? 1 : tr_min64(BATCH, rows - row);
        job.streams = streams;
        job.out = dense_rows(out, row);
        for (int i = 0; i < m->inputs; i++)
            job.in[i] = input_rows(m, operand, i, row, job.rows, copies[i]);
        if (streams)
            job.ahead[0] = ahead_of_stream(m, &job);
        const int64_t unaligned =
            aligns ? (int64_t)(-(uintptr_t)job.out.data & (alignment - 1)) : 0;
        if (unaligned || cols & (m->pair_points - 1))
            map_ragged(m, &job, unaligned >> __builtin_ctzll(size), cols);
        else
            m->loop(&job, 0, cols);
    }
}

static tr_pair_loop *cast_loop(tr_dtype to, tr_dtype from)
{
    return tr_cast_loops[to == TR_F32][to == TR_BF16 || from == TR_BF16];
}

static void cast_rows(tr_rows to, tr_rows from, int64_t rows, int64_t cols, bool streams)
{
    const mapping cast = {.inputs = 1,
                          .pair_points = PAIR_BYTES / sizeof(float),
                          .loop = cast_loop(to.dtype, from.dtype)};
    map_directly(&cast, (tr_rows[]){to, from}, rows, cols, streams);
}

// At most WIDENED_POINTS and a pair, with each 16-bit operand in a buffer of f32.
static void map_widened_piece(const mapping *m, const tr_rows *piece, int64_t rows, int64_t cols,
                              bool streams)
{
    _Alignas(CACHE_LINE) char buffer[MAX_OPERANDS][WIDENED_POINTS * sizeof(float) + PAIR_BYTES];
    tr_rows wide[MAX_OPERANDS];
    for (int i = 0; i <= m->inputs; i++) {
        wide[i] = piece[i];
        if (!tr_dtype_in(piece[i].dtype, TR_HALVES) || piece[i].repeats)
            continue;
        wide[i] = (tr_rows){buffer[i], cols * (int64_t)sizeof(float), TR_F32, false};
        if (i > 0)
            cast_rows(wide[i], piece[i], rows, cols, false);
    }
    const bool narrows = piece[0].dtype != wide[0].dtype;
    map_directly(m, wide, rows, cols, streams && !narrows);
    if (narrows)
        cast_rows(piece[0], wide[0], rows, cols, streams);
}

static void map_widened(const mapping *m, const tr_rows *operand, int64_t rows, int64_t cols,
                        bool streams)
{
    const int64_t batch = operand->stride ? tr_max64(WIDENED_POINTS / cols, 1) : 1;
    for (int64_t row = 0; row < rows; row += batch) {
        for (int64_t col = 0, count; col < cols; col += count) {
            count = cols - col < WIDENED_POINTS + m->pair_points ? cols - col : WIDENED_POINTS;
            tr_rows piece[MAX_OPERANDS];
            for (int i = 0; i <= m->inputs; i++) {
                piece[i] = from_row(operand[i], row);
                piece[i].data += piece[i].repeats ? 0 : col * tr_dtype_size(piece[i].dtype);
            }
            map_widened_piece(m, piece, tr_min64(batch, rows - row), count, streams);
        }
    }
}

static void map_long_rows(const mapping *m, const tr_rows *operand, int64_t rows, int64_t cols,
                          bool streams)
{
    (m->widens ? map_widened : map_directly)(m, operand, rows, cols, streams);
}

// Rows shorter than a pair run on padded copies.
static void map_short_rows(const mapping *m, const tr_rows *operand, int64_t rows, int64_t cols)
{
    const int64_t batch = operand->stride ? BATCH : 1;
    pair padded[MAX_OPERANDS][BATCH];
    for (int64_t row = 0; row < rows; row += batch) {
        const int64_t count = tr_min64(batch, rows - row);
        tr_rows copy[MAX_OPERANDS];
        for (int i = 0; i <= m->inputs; i++) {
            const tr_rows own = copy[i] = from_row(operand[i], row);
            if (own.repeats)
                continue;
            copy[i] = (tr_rows){(char *)padded[i], PAIR_BYTES, own.dtype, false};
            for (int64_t k = 0; i > 0 && k < count; k++) {
                padded[i][k][0] = padded[i][k][1] = (vu8){0};
                move_run((char *)padded[i][k], own.data + k * own.stride,
                         cols * tr_dtype_size(own.dtype), false);
            }
        }
        map_long_rows(m, copy, count, m->pair_points, false);
        copy_rows(from_row(operand[0], row).data, operand->stride, (char *)padded[0], PAIR_BYTES,
                  count, cols * tr_dtype_size(operand->dtype));
    }
}

// NOLINTEND(clang-analyzer-core.*)

// Whether a repeated input is the same in a 16-bit dtype.
static bool fits(const tr_rows *in, tr_dtype dtype)
{
    const float value = read_float(in->data, in->dtype);
    return in->dtype == dtype ||
           (in->stride == 0 && widen_from(dtype, narrow_to(dtype, value)) == value);
}

// `repeats` has a bit for each such input, and the others have out's dtype.
static tr_pair_loop *choose_uniform_loop(mapping *m, const tr_rows *operand, unsigned repeats)
{
    const tr_dtype dtype = operand->dtype;
    const unsigned inputs = (1U << m->inputs) - 1, operands = (1U << tr_fns[m->fn].operands) - 1;
    tr_pair_loop *first = m->loops[TR_FIRST_F16 + (dtype - TR_F16)];
    tr_pair_loop *only = m->loops[TR_ONLY_F16 + (dtype - TR_F16)];
    if (first && repeats == inputs - 1)
        return first;
    if (!only || (repeats | operands) != inputs)
        return NULL;
    const unsigned narrow = dtype == TR_F32 ? 0 : repeats & operands;
    for (unsigned rest = narrow; rest; rest &= rest - 1)
        if (!fits(&operand[1 + __builtin_ctz(rest)], dtype))
            return NULL;
    m->narrow = narrow;
    return only;
}

static void choose_float_loop(mapping *m, const tr_rows *operand)
{
    tr_dtype_set read = 0;
    unsigned repeats = 0;
    for (int i = 0; i < m->inputs; i++) {
        read |= operand[1 + i].repeats ? 0 : TR_SET(operand[1 + i].dtype);
        repeats |= (unsigned)operand[1 + i].repeats << i;
    }
    const tr_dtype_set dtypes = read | TR_SET(operand->dtype);
    const bool is_uniform = read == TR_SET(operand->dtype);
    tr_pair_loop *uniform = is_uniform ? choose_uniform_loop(m, operand, repeats) : NULL;
    if (uniform) {
        m->loop = uniform;
        m->joins = operand->dtype == TR_BF16;
    } else if (dtypes & TR_HALVES) {
        const bool casts = m->fn == TR_FN_copy && read && (dtypes & TR_SET(TR_F32));
        tr_pair_loop *mixed =
            casts ? cast_loop(operand[0].dtype, operand[1].dtype) : m->loops[TR_ANY_FLOAT];
        m->widens = !mixed;
        m->loop = mixed ? mixed : m->loop;
    }
}

static mapping choose_mapping(tr_fn fn, tr_dtype compute, const tr_rows *operand)
{
#define ROW(DTYPE, dtype) [TR_##DTYPE] = TR_KERNEL(map_loops_##dtype),
    static const tr_map_loops *const table[] = {ROW(BOOL, u8) TR_COMPUTE_TYPES(ROW)};
    const tr_map_loops *loops = &table[compute][fn];
    const bool has_bool =
        loops->with_bool[TR_OWN_DTYPE] &&
        operand[tr_map_bool_operand(&(tr_map_params){fn, compute})].dtype == TR_BOOL;
    mapping m = {.fn = fn,
                 .inputs = tr_fns[fn].inputs,
                 .pair_points = PAIR_BYTES >> __builtin_ctzll(tr_dtype_size(compute)),
                 .loops = has_bool ? loops->with_bool : loops->plain};
    m.loop = m.loops[TR_OWN_DTYPE];
    if (compute == TR_F32)
        choose_float_loop(&m, operand);
    return m;
}

void tr_map_rows(tr_fn fn, tr_dtype compute, const tr_rows *operand, int64_t rows, int64_t cols,
                 bool streams)
{
    const mapping m = choose_mapping(fn, compute, operand);
    const int64_t done =
        fn == TR_FN_masked_fill ? tr_fill_by_runs(operand, rows, cols, streams) : 0;
    tr_rows rest[MAX_OPERANDS];
    for (int i = 0; done && i <= m.inputs; i++)
        rest[i] = from_row(operand[i], done);
    operand = done ? rest : operand;
    if (cols >= m.pair_points)
        map_long_rows(&m, operand, rows - done, cols, streams);
    else if (cols > 0)
        map_short_rows(&m, operand, rows - done, cols);
}
