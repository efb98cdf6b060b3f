// The map loops of one lane type, exported as MAP_LOOPS. For loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/loops.h"
#include "math/formulas.h"

enum { GROUP = 4, ALIGNED_ROW_BYTES = 1024 };

// What is known when a loop is compiled.
typedef struct {
    lane (*formula)(const lane *x);
    int inputs;
    int group;     // vectors in one turn of the main loop
    bool is_mixed; // some operand may hold 16-bit floats
} loop_form;

// One row of an operand. A repeated element is a row with step 0 over some copies of it.
typedef struct {
    char *data;
    int64_t step;
    tr_dtype dtype;
} map_operand;

// Branching on the dtype here, once for several vectors, costs little beside the loads and saves
// a loop for each mix of dtypes.
TR_INLINE void load_vectors(loop_form form, const map_operand *in, int64_t at, int count, lane *x)
{
    const char *from = in->data + at * in->step;
    if (!form.is_mixed || in->dtype == LANE_DTYPE)
        for (int v = 0; v < count; v++)
            x[v] = lane_load(LANE_DTYPE, from + (int64_t)v * VEC_BYTES);
    else if (in->dtype == TR_F16)
        for (int v = 0; v < count; v++)
            x[v] = lane_load(TR_F16, from + (int64_t)v * VEC_BYTES / 2);
    else
        for (int v = 0; v < count; v++)
            x[v] = lane_load(TR_BF16, from + (int64_t)v * VEC_BYTES / 2);
}

TR_INLINE void store_as(tr_dtype dtype, char *to, int count, const lane *x, bool streams)
{
    if (streams)
        for (int v = 0; v < count; v++)
            lane_store(dtype, to + v * LANES * stored_size(dtype), x[v], true);
    else
        for (int v = 0; v < count; v++)
            lane_store(dtype, to + v * LANES * stored_size(dtype), x[v], false);
}

TR_INLINE void store_vectors(loop_form form, const map_operand *out, int64_t at, int count,
                             const lane *x, bool streams)
{
    char *to = out->data + at * out->step;
    if (!form.is_mixed || out->dtype == LANE_DTYPE)
        store_as(LANE_DTYPE, to, count, x, streams);
    else if (out->dtype == TR_F16)
        store_as(TR_F16, to, count, x, streams);
    else
        store_as(TR_BF16, to, count, x, streams);
}

TR_INLINE void compute_vectors(loop_form form, const map_operand *in, int64_t at, int count,
                               lane *result)
{
    lane loaded[TR_MAX_INPUTS][GROUP];
#pragma GCC unroll 4
    for (int i = 0; i < form.inputs; i++)
        load_vectors(form, &in[i], at, count, loaded[i]);
#pragma GCC unroll 4
    for (int v = 0; v < count; v++) {
        lane x[TR_MAX_INPUTS];
        for (int i = 0; i < form.inputs; i++)
            x[i] = loaded[i][v];
        result[v] = form.formula(x);
    }
}

// The first element whose address suits a whole vector, or 0 if the row is too short to care.
TR_INLINE int64_t aligned_start(const map_operand *out, int64_t cols)
{
    if (cols * LANE_SIZE < ALIGNED_ROW_BYTES)
        return 0;
    int64_t size = stored_size(out->dtype);
    return (int64_t)(-(uintptr_t)out->data % (uintptr_t)(LANES * size)) / size;
}

// Ragged ends are whole vectors that overlap the body. They are computed before anything is stored,
// in case the output is an input.
TR_INLINE void map_row(loop_form form, const map_operand *out, const map_operand *in, int64_t cols,
                       bool streams)
{
    int64_t at = aligned_start(out, cols);
    int ends = at ? 2 : cols % LANES != 0;
    lane end[2];
#pragma GCC unroll 1
    for (int k = 0; k < ends; k++)
        compute_vectors(form, in, k ? 0 : cols - LANES, 1, &end[k]);
    streams &= lane_is_aligned(out->dtype, out->data + at * out->step);
    lane result[GROUP];
    for (; at + form.group * LANES <= cols; at += form.group * LANES) {
        compute_vectors(form, in, at, form.group, result);
        store_vectors(form, out, at, form.group, result, streams);
    }
#pragma GCC unroll 1
    for (; at + LANES <= cols; at += LANES) {
        compute_vectors(form, in, at, 1, result);
        store_vectors(form, out, at, 1, result, streams);
    }
#pragma GCC unroll 1
    for (int k = 0; k < ends; k++)
        store_vectors(form, out, k ? 0 : cols - LANES, 1, &end[k], false);
}

TR_INLINE map_operand row_of(loop_form form, const tr_rows *rows, int64_t index, lane copies[GROUP])
{
    char *data = rows->data + index * rows->stride;
    tr_dtype dtype = form.is_mixed ? rows->dtype : LANE_DTYPE;
    if (!copies || !rows->repeats)
        return (map_operand){data, stored_size(dtype), dtype};
    lane repeated = lane_repeat(dtype, data);
    for (int v = 0; v < GROUP; v++)
        copies[v] = repeated;
    return (map_operand){(char *)copies, 0, LANE_DTYPE};
}

TR_INLINE void map_rows(loop_form form, const tr_rows *operand, int64_t rows, int64_t cols,
                        bool streams)
{
    lane copies[TR_MAX_INPUTS][GROUP];
    for (int64_t index = 0; index < rows; index++) {
        map_operand out = row_of(form, &operand[0], index, NULL);
        map_operand in[TR_MAX_INPUTS];
#pragma GCC unroll 4
        for (int i = 0; i < form.inputs; i++)
            in[i] = row_of(form, &operand[1 + i], index, copies[i]);
        map_row(form, &out, in, cols, streams);
    }
}

// Light f32 functions get a second loop with no branches, for operands that are all f32.
TR_INLINE void map_function(lane (*formula)(const lane *), int inputs, tr_cost cost,
                            const tr_rows *operand, int64_t rows, int64_t cols, bool streams)
{
    bool is_mixed = cost == TR_HEAVY;
    for (int i = 0; i <= inputs; i++)
        is_mixed |= operand[i].dtype != LANE_DTYPE;
    int group = cost == TR_LIGHT ? GROUP : GROUP / 2;
    if (LANE_DTYPE == TR_F32 && is_mixed)
        map_rows((loop_form){formula, inputs, group, true}, operand, rows, cols, streams);
    else
        map_rows((loop_form){formula, inputs, group, false}, operand, rows, cols, streams);
}

#define DEFINE_LOOP(name, operands, parameters, domain, cost)                                      \
    TR_IF_##domain(                                                                                \
        static void map_##name(const tr_rows *operand, int64_t rows, int64_t cols, bool streams) { \
            map_function(tr_##name, (operands) + (parameters), TR_##cost, operand, rows, cols,     \
                         streams);                                                                 \
        })
TR_FUNCTIONS(DEFINE_LOOP)

#define LIST_LOOP(name, operands, parameters, domain, cost) \
    TR_IF_##domain([TR_FN_##name] = map_##name, )
const tr_map_loops MAP_LOOPS = {{TR_FUNCTIONS(LIST_LOOP)}};
