// f32 loops for the usual call: the result and the operands are dense rows of one dtype, and each
// parameter is one element for a whole row. They convert in registers, and yet are short.
#pragma once

#include "backend/cpu/kernels/map_strips.h"
#include "backend/cpu/kernels/move.h"
#include "math/functions.h"

enum { PAIR = 2 * LANES };

typedef struct {
    lane parameter[TR_MAX_INPUTS];
    const char *operand[TR_MAX_INPUTS];
    bool streams;
} uniform_row;

// Writes at `out` the elements [at, end) of a row, which make whole pairs of vectors.
typedef void uniform_loop(const uniform_row *row, tr_dtype dtype, int64_t at, int64_t end,
                          char *out);

TR_INLINE void load_pair(tr_dtype dtype, const char *from, lane pair[2])
{
    if (dtype == TR_BF16)
        vf32_split_bf16(vec_load(from), pair);
    for (int v = 0; dtype != TR_BF16 && v < 2; v++)
        pair[v] = lane_load(dtype, from + v * LANES * stored_size(dtype));
}

TR_INLINE void store_pair(tr_dtype dtype, char *to, const lane pair[2], bool streams)
{
    if (dtype == TR_BF16)
        vec_store(to, vf32_join_bf16(pair), streams);
    for (int v = 0; dtype != TR_BF16 && v < 2; v++)
        lane_store(dtype, to + v * LANES * stored_size(dtype), pair[v], streams);
}

typedef struct {
    lane (*formula)(const lane *x);
    int operands, inputs;
} uniform_form;

TR_INLINE void run_pairs(uniform_form form, tr_dtype dtype, const uniform_row *row, int64_t at,
                         int64_t end, char *out)
{
    const char *from[TR_MAX_INPUTS];
    lane x[2][TR_MAX_INPUTS];
    for (int i = 0; i < form.operands; i++)
        from[i] = row->operand[i] + at * stored_size(dtype);
    for (int i = form.operands; i < form.inputs; i++)
        x[0][i] = x[1][i] = row->parameter[i];
    const bool streams = row->streams;
    const int64_t bytes = (end - at) * stored_size(dtype);
#pragma GCC unroll 1
    for (int64_t done = 0; done < bytes; done += PAIR * stored_size(dtype)) {
        for (int i = 0; i < form.operands; i++) {
            lane pair[2];
            load_pair(dtype, from[i] + done, pair);
            x[0][i] = pair[0];
            x[1][i] = pair[1];
        }
        // As in map_row: ahead of the loads from memory, or else ahead of the stores to the cache.
        vec_prefetch(streams ? from[0] : out, done + PREFETCH_DISTANCE);
        store_pair(dtype, out + done, (lane[]){form.formula(x[0]), form.formula(x[1])}, streams);
    }
}

TR_INLINE void run_uniform(uniform_form form, const uniform_row *row, tr_dtype dtype, int64_t at,
                           int64_t end, char *out)
{
    if (dtype == TR_F32)
        run_pairs(form, TR_F32, row, at, end, out);
    else if (dtype == TR_F16)
        run_pairs(form, TR_F16, row, at, end, out);
    else
        run_pairs(form, TR_BF16, row, at, end, out);
}

static bool is_uniform(const tr_fn_info *fn, const tr_rows *operand, int64_t cols)
{
    for (int i = 1; i <= fn->inputs; i++)
        if (i > fn->operands ? !operand[i].repeats
                             : operand[i].repeats || operand[i].dtype != operand[0].dtype)
            return false;
    return cols >= PAIR;
}

// A ragged end is a pair that overlaps the body. It is computed before anything is stored, in case
// the output is an input. So is the start of a streamed row, up to where its address is aligned.
static void map_uniform_row(uniform_loop *loop, uniform_row *row, tr_dtype dtype, int64_t cols,
                            char *out, bool streams)
{
    const int64_t size = stored_size(dtype);
    const int64_t first = streams ? (int64_t)(-(uintptr_t)out % VEC_BYTES) / size : 0;
    const int64_t ragged = (cols - first) % PAIR;
    char head[PAIR * LANE_SIZE];
    char tail[PAIR * LANE_SIZE];
    row->streams = false;
    if (first)
        loop(row, dtype, 0, PAIR, head);
    if (ragged)
        loop(row, dtype, cols - PAIR, cols, tail);
    row->streams = streams && (uintptr_t)(out + first * size) % VEC_BYTES == 0;
    loop(row, dtype, first, cols - ragged, out + first * size);
    if (first)
        move_run(out, head, PAIR * size, false);
    if (ragged)
        move_run(out + (cols - PAIR) * size, tail, PAIR * size, false);
}

// Any other call goes by strips.
static __attribute__((noinline)) void map_uniform(uniform_loop *loop, strip_loop *strip,
                                                  const tr_fn_info *fn, const tr_rows *operand,
                                                  int64_t rows, int64_t cols, bool streams)
{
    if (!is_uniform(fn, operand, cols)) {
        map_by_strips(strip, fn->inputs, operand, rows, cols);
        return;
    }
    uniform_row row;
    for (int64_t index = 0; index < rows; index++) {
        for (int i = 0; i < fn->inputs; i++) {
            const tr_rows *in = &operand[1 + i];
            row.operand[i] = element_at(in, index, 0);
            if (in->repeats)
                row.parameter[i] = joinable(lane_repeat(in->dtype, row.operand[i]), operand->dtype);
        }
        map_uniform_row(loop, &row, operand->dtype, cols, element_at(operand, index, 0), streams);
    }
}
