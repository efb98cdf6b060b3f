// The map loops of one lane type, exported as MAP_LOOPS. For loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/lane_special.h"
#include "backend/cpu/kernels/map_table.h"
#include "backend/cpu/kernels/vec_bool.h"
#include "math/formulas.h"

// What is known when a loop is compiled.
typedef struct {
    lane (*formula)(const lane *x);
    int inputs;
    int held;         // the last inputs, which are repeated and stay in registers for a row
    int vectors;      // in one turn: 1 or 2
    tr_dtype out, in; // in memory; TR_NO_DTYPE for whichever float the job says
    bool has_mask;    // the second input is bool
} loop_form;

// From bf16 to bf16 the two vectors are the even and the odd elements, which takes no shuffle.
TR_INLINE bool splits(loop_form form)
{
    return form.in == TR_BF16 && form.out == TR_BF16;
}

TR_INLINE void load_as(tr_dtype dtype, const char *from, int vectors, lane x[2])
{
#pragma GCC unroll 2
    for (int v = 0; v < vectors; v++)
        x[v] = lane_load(dtype, from + v * LANES * stored_size(dtype));
}

TR_INLINE void load_input(loop_form form, const tr_pair_rows *in, const char *from, lane x[2])
{
    const tr_dtype dtype = form.in == TR_NO_DTYPE ? in->dtype : form.in;
    if (splits(form))
        vf32_split_bf16(vec_load(from), (vf32 *)x);
    else if (dtype == LANE_DTYPE)
        load_as(LANE_DTYPE, from, form.vectors, x);
    else if (dtype == TR_F16)
        load_as(TR_F16, from, form.vectors, x);
    else
        load_as(TR_BF16, from, form.vectors, x);
}

// Each is zero where its bool is.
TR_INLINE void load_mask(const char *from, int vectors, lane x[2])
{
    for (int v = 0; v < vectors; v++)
        x[v] = (lane)vec_load_bools(from + v * LANES, LANE_SIZE);
}

TR_INLINE void store_bools(char *to, int vectors, const lane x[2])
{
    vu8 flags[LANE_SIZE];
    for (int v = 0; v < LANE_SIZE; v++)
        flags[v] = (vu8)x[v % vectors];
    const vu8 bools = vec_pack_bools(flags, LANE_SIZE);
    memcpy(to, &bools, (size_t)(vectors * LANES));
}

TR_INLINE void store_as(tr_dtype dtype, char *to, int vectors, const lane x[2], bool streams)
{
#pragma GCC unroll 2
    for (int v = 0; v < vectors; v++)
        lane_store(dtype, to + v * LANES * stored_size(dtype), x[v], streams);
}

TR_INLINE void store_result(loop_form form, const tr_pair_rows *out, char *to, const lane x[2],
                            bool streams)
{
    const tr_dtype dtype = form.out == TR_NO_DTYPE ? out->dtype : form.out;
    __asm__ volatile("" : "+r"(streams)); // or the compiler copies the loop for each value
    if (form.out == TR_BOOL) {
        store_bools(to, form.vectors, x);
    } else if (dtype != LANE_DTYPE) {
        const vu8 halves = splits(form)      ? vf32_join_bf16((const vf32 *)x)
                           : dtype == TR_F16 ? vf32_pair_to_f16((const vf32 *)x)
                                             : vf32_pair_to_bf16((const vf32 *)x);
        vec_store(to, halves, __builtin_expect(streams, false));
    } else if (__builtin_expect(streams, false)) {
        store_as(LANE_DTYPE, to, form.vectors, x, true);
    } else {
        store_as(LANE_DTYPE, to, form.vectors, x, false);
    }
}

// `x` has the inputs that are held.
TR_INLINE void compute_turn(loop_form form, const tr_pairs *job, const char *const from[], lane *x,
                            lane result[2])
{
    lane loaded[TR_MAX_INPUTS][2];
#pragma GCC unroll 6
    for (int i = 0; i < form.inputs - form.held; i++)
        if (form.has_mask && i == 1)
            load_mask(from[i], form.vectors, loaded[i]);
        else
            load_input(form, &job->in[i], from[i], loaded[i]);
#pragma GCC unroll 2
    for (int v = 0; v < form.vectors; v++) {
#pragma GCC unroll 6
        for (int i = 0; i < form.inputs - form.held; i++)
            x[i] = loaded[i][v];
        result[v] = form.formula(x);
    }
}

TR_INLINE void run_pairs(loop_form form, const tr_pairs *job, int64_t first, int64_t end)
{
    // Copies, since any store might change the job.
    const int64_t turn = form.vectors * LANES, ahead[] = {job->ahead[0], job->ahead[1]};
    const int64_t size = form.out == TR_NO_DTYPE ? job->out.size
                         : form.out == TR_BOOL   ? 1
                                                 : stored_size(form.out);
    const bool streams = job->streams;
    const char *row[TR_MAX_INPUTS];
    int64_t step[TR_MAX_INPUTS];
#pragma GCC unroll 6
    for (int i = 0; i < form.inputs; i++) {
        row[i] = job->in[i].data + first * job->in[i].size;
        step[i] = turn * job->in[i].size;
    }
    char *out = job->out.data;
    int64_t rows = job->rows;
    do {
        const char *from[TR_MAX_INPUTS];
        lane x[TR_MAX_INPUTS];
#pragma GCC unroll 6
        for (int i = 0; i < form.inputs; i++) {
            from[i] = row[i];
            x[i] = i < form.inputs - form.held ? lane_of(0) : (lane)vec_load(row[i]);
            row[i] += job->in[i].stride;
        }
        char *to = out, *const past = out + (end - first) * size;
#pragma GCC unroll 1
        do {
            lane result[2];
            vec_prefetch(to, ahead[0]);
            vec_prefetch(from[0], ahead[1]);
            compute_turn(form, job, from, x, result);
            store_result(form, &job->out, to, result, streams);
#pragma GCC unroll 6
            for (int i = 0; i < form.inputs - form.held; i++)
                from[i] += step[i];
        } while ((to += turn * size) < past);
        out += job->out.stride;
    } while (--rows);
}

#define DEFINE_LOOP(loop, ...)                                        \
    static void loop(const tr_pairs *job, int64_t first, int64_t end) \
    {                                                                 \
        run_pairs((loop_form){__VA_ARGS__}, job, first, end);         \
    }

// Code is spent on the instruction sets of today's processors, and there mostly on f32.
#if VEC_IS_CURRENT
#define VECTORS(cost) (TR_WORK_##cost == TR_LIGHT IF_UNIFORM_##cost(|| true) ? 2 : 1)
#else
#define VECTORS(cost) 1
#endif
#if VEC_IS_CURRENT && defined(TR_LANE_FLOAT) && LANE_SIZE == 4
#define IF_F32(...) __VA_ARGS__
#else
#define IF_F32(...)
#endif
#define IF_UNIFORM_LIGHT IF_F32
#define IF_UNIFORM_COMPACT IF_F32
#define IF_UNIFORM_HEAVY IF_F32
#define IF_UNIFORM_RARE(...)
#define IF_UNIFORM_RARE_HEAVY(...)
#define IF_MIXED_LIGHT IF_F32
#define IF_MIXED_COMPACT(...)
#define IF_MIXED_HEAVY(...)
#define IF_MIXED_RARE(...)
#define IF_MIXED_RARE_HEAVY(...)

#define DEFINE_FOR_FLOATS(loop, formula, inputs, held)                          \
    DEFINE_LOOP(loop##_f16, formula, inputs, held, 2, TR_F16, TR_F16, false)    \
    DEFINE_LOOP(loop##_bf16, formula, inputs, held, 2, TR_BF16, TR_BF16, false) \
    DEFINE_LOOP(loop##_f32, formula, inputs, held, 2, TR_F32, TR_F32, false)
#define DEFINE_MIXED(name, inputs)                                       \
    DEFINE_FOR_FLOATS(map_##name##_first, tr_##name, inputs, (inputs)-1) \
    DEFINE_LOOP(map_##name##_any, tr_##name, inputs, 0, 2, TR_NO_DTYPE, TR_NO_DTYPE, false)
#define DEFINE_ALL(name, inputs, parameters, cost)                                              \
    DEFINE_LOOP(map_##name, tr_##name, inputs, 0, VECTORS(cost), LANE_DTYPE, LANE_DTYPE, false) \
    IF_UNIFORM_##cost(DEFINE_FOR_FLOATS(map_##name##_only, tr_##name, inputs, parameters))      \
        IF_MIXED_##cost(DEFINE_MIXED(name, inputs))
#define DEFINE_LOOPS(name, operands, parameters, domain, cost) \
    TR_IF_##domain(DEFINE_ALL(name, (operands) + (parameters), parameters, cost))
TR_FUNCTIONS(DEFINE_LOOPS)

#ifndef TR_LANE_COMPLEX
// Bools fill a vector from one of bytes.
#define BOOL_VECTORS (LANE_SIZE > 1 ? VECTORS(LIGHT) : 1)
#define DEFINE_TO_BOOLS(name, operands, parameters, domain, cost)                              \
    TR_IF_##domain(DEFINE_LOOP(map_##name##_to_bools, tr_##name, (operands) + (parameters), 0, \
                               BOOL_VECTORS, TR_BOOL, LANE_DTYPE, false)                       \
                       IF_UNIFORM_##cost(DEFINE_LOOP(map_##name##_mixed_to_bools, tr_##name,   \
                                                     (operands) + (parameters), 0, 2, TR_BOOL, \
                                                     TR_NO_DTYPE, false)))
TR_PREDICATE_FUNCTIONS(DEFINE_TO_BOOLS)

TR_INLINE lane fill_by_bools(const lane *x)
{
    return lane_select((lane_mask)x[1] == 0, x[0], x[2]);
}

DEFINE_LOOP(map_fill_by_bools, fill_by_bools, 3, 0, VECTORS(LIGHT), LANE_DTYPE, LANE_DTYPE, true)
#endif

// A loop that is not listed is not compiled, so none is listed that would equal another.
#define LIST_UNIFORM(name, parameters)             \
    map_##name##_only_f16, map_##name##_only_bf16, \
        (parameters) ? map_##name##_only_f32 : map_##name,
#define LIST_FIRST(name, operands, dtype) ((operands) > 1 ? map_##name##_first_##dtype : NULL)
#define LIST_MIXED(name, operands)                                     \
    LIST_FIRST(name, operands, f16), LIST_FIRST(name, operands, bf16), \
        LIST_FIRST(name, operands, f32), map_##name##_any
#define LIST_LOOPS(name, operands, parameters, domain, cost)                                 \
    TR_IF_##domain([TR_FN_##name].plain = {map_##name,                                       \
                                           IF_UNIFORM_##cost(LIST_UNIFORM(name, parameters)) \
                                               IF_MIXED_##cost(LIST_MIXED(name, operands))}, )
#define LIST_TO_BOOLS(name, operands, parameters, domain, cost) \
    TR_IF_##domain([TR_FN_##name].with_bool = {                 \
                       map_##name##_to_bools,                   \
                       IF_UNIFORM_##cost([TR_ANY_FLOAT] = map_##name##_mixed_to_bools)}, )
const tr_map_loops MAP_LOOPS[TR_FN_COUNT] = {
#ifndef TR_LANE_COMPLEX
    [TR_FN_masked_fill].with_bool = {map_fill_by_bools},
    TR_PREDICATE_FUNCTIONS(LIST_TO_BOOLS)
#endif
        TR_FUNCTIONS(LIST_LOOPS)};

#if defined(TR_LANE_FLOAT) && LANE_SIZE == 4
DEFINE_LOOP(to_f16, tr_copy, 1, 0, 2, TR_F16, TR_F32, false)
DEFINE_LOOP(to_bf16, tr_copy, 1, 0, 2, TR_BF16, TR_F32, false)
DEFINE_LOOP(from_f16, tr_copy, 1, 0, 2, TR_F32, TR_F16, false)
DEFINE_LOOP(from_bf16, tr_copy, 1, 0, 2, TR_F32, TR_BF16, false)
tr_pair_loop *const tr_cast_loops[2][2] = {{to_f16, to_bf16}, {from_f16, from_bf16}};
#endif
