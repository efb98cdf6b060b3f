// The map loops of one lane type, exported as MAP_LOOPS. For loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/lane_special.h"
#include "backend/cpu/kernels/map_strips.h"
#include "backend/cpu/kernels/map_table.h"
#include "math/formulas.h"

#ifndef TR_LANE_COMPLEX
#include "backend/cpu/kernels/map_bools.h"
#endif

// GROUP is the vectors in one turn of the main loop.
enum { GROUP = 4, ALIGNED_ROW_BYTES = 1024 };

typedef enum {
    OWN_DTYPE, // every operand has the lane's dtype, so the loop has no branches
    ANY_FLOAT, // each is f32, f16 or bf16
    ONLY_F16,  // each is f16, or one repeated value
    // Each is bf16, or one repeated value. Vectors come in twos: the even and the odd elements.
    SPLIT_BF16,
} loop_storage;

// What is known when a loop is compiled.
typedef struct {
    lane (*formula)(const lane *x);
    int inputs;
    loop_storage storage;
    int held; // the last inputs, each one repeated element, which stay in registers for a row
} loop_form;

TR_INLINE int fewest_vectors(loop_form form)
{
    return form.storage == SPLIT_BF16 ? 2 : 1;
}

// One row of an operand. A repeated element is a row with step 0 over some copies of it.
typedef struct {
    char *data;
    int64_t step;
    tr_dtype dtype;
    lane value; // of one that is held
} map_operand;

// Branching on the dtype here, once for several vectors, costs little beside the loads and saves
// a loop for each mix of dtypes.
TR_INLINE void load_vectors(loop_form form, const map_operand *in, int64_t at, int count, lane *x)
{
    const char *from = in->data + at * in->step;
    if (form.storage == OWN_DTYPE || in->dtype == LANE_DTYPE)
        for (int v = 0; v < count; v++)
            x[v] = lane_load(LANE_DTYPE, from + (int64_t)v * VEC_BYTES);
    else if (form.storage == SPLIT_BF16)
        for (int v = 0; v < count; v += 2)
            vf32_split_bf16(vec_load(from + (int64_t)v * VEC_BYTES / 2), (vf32 *)&x[v]);
    else if (form.storage == ONLY_F16 || in->dtype == TR_F16)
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
    if (form.storage == SPLIT_BF16)
        for (int v = 0; v < count; v += 2)
            vec_store(to + (int64_t)v * VEC_BYTES / 2, vf32_join_bf16((const vf32 *)&x[v]),
                      streams);
    else if (form.storage == OWN_DTYPE || out->dtype == LANE_DTYPE)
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
#pragma GCC unroll 6
    for (int i = 0; i < form.inputs - form.held; i++)
        load_vectors(form, &in[i], at, count, loaded[i]);
#pragma GCC unroll 4
    for (int v = 0; v < count; v++) {
        lane x[TR_MAX_INPUTS];
        for (int i = 0; i < form.inputs; i++)
            x[i] = i < form.inputs - form.held ? loaded[i][v] : in[i].value;
        result[v] = form.formula(x);
    }
}

// The first element whose address suits a whole vector, or 0 if the row is too short to care.
TR_INLINE int64_t aligned_start(const map_operand *out, int64_t cols, int64_t unit)
{
    if (cols * LANE_SIZE < ALIGNED_ROW_BYTES)
        return 0;
    int64_t size = stored_size(out->dtype);
    return (int64_t)(-(uintptr_t)out->data & (uintptr_t)(unit * size - 1)) >> __builtin_ctzll(size);
}

TR_INLINE void prefetch_group(loop_form form, const map_operand *operand, int64_t at)
{
    bool is_narrow = form.storage == ONLY_F16 || form.storage == SPLIT_BF16;
    for (int line = 0; line < GROUP * VEC_BYTES / (is_narrow ? 2 : 1); line += CACHE_LINE)
        vec_prefetch(operand->data, at * operand->step + line + PREFETCH_DISTANCE);
}

// Ragged ends are whole vectors that overlap the body. They are computed before anything is stored,
// in case the output is an input.
TR_INLINE void map_row(loop_form form, const map_operand *out, const map_operand *in, int64_t cols,
                       bool streams)
{
    const int few = fewest_vectors(form);
    const int64_t unit = few * LANES;
    int64_t at = aligned_start(out, cols, unit);
    int ends = at ? 2 : cols % unit != 0;
    lane end[2][2];
#pragma GCC unroll 1
    for (int k = 0; k < ends; k++)
        compute_vectors(form, in, k ? 0 : cols - unit, few, end[k]);
    streams &= ((uintptr_t)(out->data + at * out->step) & (uintptr_t)(unit * out->step - 1)) == 0;
    lane result[GROUP];
    for (; at + GROUP * LANES <= cols; at += GROUP * LANES) {
        // From the cache, processors run ahead of loads by themselves, but poorly ahead of stores.
        if (!streams)
            prefetch_group(form, out, at);
        for (int i = 0; streams && i < form.inputs - form.held; i++)
            prefetch_group(form, &in[i], at);
        compute_vectors(form, in, at, GROUP, result);
        store_vectors(form, out, at, GROUP, result, streams);
    }
#pragma GCC unroll 1
    for (; at + unit <= cols; at += unit) {
        compute_vectors(form, in, at, few, result);
        store_vectors(form, out, at, few, result, streams);
    }
#pragma GCC unroll 1
    for (int k = 0; k < ends; k++)
        store_vectors(form, out, k ? 0 : cols - unit, few, end[k], false);
}

TR_INLINE map_operand row_of(loop_form form, const tr_rows *rows, int64_t index, lane copies[GROUP])
{
    char *data = rows->data + index * rows->stride;
    tr_dtype dtype = form.storage == OWN_DTYPE ? LANE_DTYPE : rows->dtype;
    if (!copies || !rows->repeats) {
        dtype = form.storage == SPLIT_BF16 ? TR_BF16 : form.storage == ONLY_F16 ? TR_F16 : dtype;
        return (map_operand){.data = data, .step = stored_size(dtype), .dtype = dtype};
    }
    lane repeated = lane_repeat(dtype, data);
    if (form.storage == SPLIT_BF16)
        repeated = joinable(repeated, TR_BF16);
    for (int v = 0; v < GROUP; v++)
        copies[v] = repeated;
    return (map_operand){.data = (char *)copies, .dtype = LANE_DTYPE};
}

TR_INLINE void map_rows(loop_form form, const tr_rows *operand, int64_t rows, int64_t cols,
                        bool streams)
{
    lane copies[TR_MAX_INPUTS][GROUP];
    for (int64_t index = 0; index < rows; index++) {
        map_operand out = row_of(form, &operand[0], index, NULL);
        map_operand in[TR_MAX_INPUTS];
#pragma GCC unroll 6
        for (int i = 0; i < form.inputs; i++)
            if (i < form.inputs - form.held)
                in[i] = row_of(form, &operand[1 + i], index, copies[i]);
            else
                in[i].value = lane_repeat(LANE_DTYPE, element_at(&operand[1 + i], index, 0));
        map_row(form, &out, in, cols, streams);
    }
}

TR_INLINE loop_storage choose_storage(const tr_rows *operand, int inputs, int64_t cols)
{
    if (LANE_DTYPE != TR_F32)
        return OWN_DTYPE;
    bool is_own = true;
    bool is_f16 = true;
    bool is_bf16 = cols >= 2 * LANES;
    for (int i = 0; i <= inputs; i++) {
        is_own &= operand[i].dtype == LANE_DTYPE;
        is_f16 &= operand[i].dtype == TR_F16 || (i > 0 && operand[i].repeats);
        is_bf16 &= operand[i].dtype == TR_BF16 || (i > 0 && operand[i].repeats);
    }
    return is_own ? OWN_DTYPE : is_f16 ? ONLY_F16 : is_bf16 ? SPLIT_BF16 : ANY_FLOAT;
}

TR_INLINE void map_light(lane (*formula)(const lane *), int inputs, const tr_rows *operand,
                         int64_t rows, int64_t cols, bool streams)
{
    loop_storage storage = choose_storage(operand, inputs, cols);
    if (storage == OWN_DTYPE)
        map_rows((loop_form){formula, inputs, OWN_DTYPE, 0}, operand, rows, cols, streams);
    else if (storage == ONLY_F16)
        map_rows((loop_form){formula, inputs, ONLY_F16, 0}, operand, rows, cols, streams);
    else if (storage == ANY_FLOAT)
        map_rows((loop_form){formula, inputs, ANY_FLOAT, 0}, operand, rows, cols, streams);
    else
        map_rows((loop_form){formula, inputs, SPLIT_BF16, 0}, operand, rows, cols, streams);
}

TR_INLINE void map_per_row(lane (*formula)(const lane *), int inputs, int held,
                           const tr_rows *operand, int64_t rows, int64_t cols, bool streams)
{
    bool holds = choose_storage(operand, inputs, cols) == OWN_DTYPE;
    for (int i = inputs - held; i < inputs; i++)
        holds &= operand[1 + i].repeats;
    if (holds)
        map_rows((loop_form){formula, inputs, OWN_DTYPE, held}, operand, rows, cols, streams);
    else
        map_light(formula, inputs, operand, rows, cols, streams);
}

#define MAP_LOOP(name) \
    static void map_##name(const tr_rows *operand, int64_t rows, int64_t cols, bool streams)
#define LOOP_FOR_EACH_STORAGE(name, inputs)                         \
    MAP_LOOP(name)                                                  \
    {                                                               \
        map_light(tr_##name, inputs, operand, rows, cols, streams); \
    }
#define LOOP_HOLDING_PARAMETERS(name, inputs)                                                 \
    MAP_LOOP(name)                                                                            \
    {                                                                                         \
        map_per_row(tr_##name, inputs, (inputs)-tr_fns[TR_FN_##name].operands, operand, rows, \
                    cols, streams);                                                           \
    }
#define STRIP_LOOP(name) static void strip_##name(char *out, const strip_input *in, int64_t vectors)
#define LOOP_OVER_STRIP(name, inputs)                             \
    MAP_LOOP(name)                                                \
    {                                                             \
        (void)streams;                                            \
        map_by_strips(strip_##name, inputs, operand, rows, cols); \
    }
#define DEFINE_STRIP(name, inputs)                      \
    STRIP_LOOP(name)                                    \
    {                                                   \
        run_strip(tr_##name, inputs, out, in, vectors); \
    }
#define LOOP_BY_STRIPS(name, inputs) DEFINE_STRIP(name, inputs) LOOP_OVER_STRIP(name, inputs)
#define LOOP_FOR_UNIFORM_CALLS(name, inputs)                                                      \
    DEFINE_STRIP(name, inputs)                                                                    \
    static void uniform_##name(const uniform_row *row, tr_dtype dtype, int64_t at, int64_t end,   \
                               char *out)                                                         \
    {                                                                                             \
        run_uniform((uniform_form){tr_##name, tr_fns[TR_FN_##name].operands, inputs}, row, dtype, \
                    at, end, out);                                                                \
    }                                                                                             \
    MAP_LOOP(name)                                                                                \
    {                                                                                             \
        map_uniform(uniform_##name, strip_##name, &tr_fns[TR_FN_##name], operand, rows, cols,     \
                    streams);                                                                     \
    }
#define LOOP_TO_BOOLS(name, inputs)                                             \
    STRIP_LOOP(name##_to_bools)                                                 \
    {                                                                           \
        run_predicate_strip(tr_##name, strip_##name, inputs, out, in, vectors); \
    }                                                                           \
    LOOP_OVER_STRIP(name##_to_bools, inputs)

// Code is spent on the instruction sets of today's processors: there on the light functions, and in
// f32 on the others that are not rare.
#if VEC_IS_CURRENT
#define LOOP_LIGHT LOOP_FOR_EACH_STORAGE
#else
#define LOOP_LIGHT LOOP_BY_STRIPS
#endif
#if VEC_IS_CURRENT && defined(TR_LANE_FLOAT) && LANE_SIZE == 4
#include "backend/cpu/kernels/map_uniform.h"
#define LOOP_PER_ROW LOOP_HOLDING_PARAMETERS
#define LOOP_COMPACT LOOP_FOR_UNIFORM_CALLS
#else
#define LOOP_PER_ROW LOOP_BY_STRIPS
#define LOOP_COMPACT LOOP_BY_STRIPS
#endif
#define LOOP_HEAVY LOOP_COMPACT
#define LOOP_RARE LOOP_BY_STRIPS
#define LOOP_RARE_HEAVY LOOP_BY_STRIPS

#define DEFINE_LOOP(name, operands, parameters, domain, cost) \
    TR_IF_##domain(LOOP_##cost(name, (operands) + (parameters)))
TR_FUNCTIONS(DEFINE_LOOP)

#ifndef TR_LANE_COMPLEX
#define DEFINE_LOOP_TO_BOOLS(name, operands, parameters, domain, cost) \
    DEFINE_LOOP(name, operands, parameters, domain, TO_BOOLS)
TR_PREDICATE_FUNCTIONS(DEFINE_LOOP_TO_BOOLS)
LOOP_OVER_STRIP(fill_by_bools, 3)
#endif

#define LIST_LOOP(name, operands, parameters, domain, cost) \
    TR_IF_##domain([TR_FN_##name] = map_##name, )
#define LIST_LOOP_TO_BOOLS(name, operands, parameters, domain, cost) \
    TR_IF_##domain([TR_FN_##name] = map_##name##_to_bools, )
const tr_map_loops MAP_LOOPS = {
    .map = {TR_FUNCTIONS(LIST_LOOP)},
#ifndef TR_LANE_COMPLEX
    .with_bool = {[TR_FN_masked_fill] = map_fill_by_bools,
                  TR_PREDICATE_FUNCTIONS(LIST_LOOP_TO_BOOLS)},
#endif
};
