// The reduce step. A block is a group of lines, or a part of one whose totals are merged in order.
#include "backend/cpu/kernels/reduce.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    tr_work work;
    tr_lines lines;
    const tr_reduce_loops *loops;
    int64_t array_bytes;
    char *parts; // the totals of each block, if lines are split
} reducer;

// The narrowest lane that holds every value exactly.
static const tr_reduce_loops *loops_for_extremes(tr_dtype dtype)
{
    if (dtype == TR_I64 || dtype == TR_U64)
        return dtype == TR_I64 ? &TR_KERNEL(extremes_i64) : &TR_KERNEL(extremes_u64);
    if (tr_dtype_in(dtype, TR_FLOATS))
        return dtype == TR_F64 ? &TR_KERNEL(extremes_f64) : &TR_KERNEL(extremes_f32);
    return dtype == TR_U32 ? &TR_KERNEL(extremes_i64) : &TR_KERNEL(extremes_i32);
}

static const tr_reduce_loops *loops_for_totals(const tr_reduce_params *reduce, tr_dtype out)
{
    if (!tr_dtype_in(reduce->dtype, TR_FLOATS))
        return &TR_KERNEL(reduce_i64);
    bool is_norm = reduce->reduction == TR_REDUCE_NORM;
    if (is_norm && (reduce->order == 0 || isinf(reduce->order))) // these round nothing
        return reduce->dtype == TR_F64 ? &TR_KERNEL(reduce_f64) : &TR_KERNEL(reduce_f32);
    bool is_power = is_norm && reduce->order != 1 && reduce->order != 2;
    bool multiplies = is_power || reduce->reduction == TR_REDUCE_PRODUCT;
    bool is_narrow = tr_dtype_in(reduce->dtype, TR_HALVES) && out != TR_F64;
    return is_narrow && !multiplies ? &TR_KERNEL(reduce_f32) : &TR_KERNEL(reduce_f64);
}

static const tr_reduce_loops *loops_for(const tr_step *step)
{
    const tr_reduce_params *reduce = step->params;
    const tr_pair_loops *pairs =
        reduce->dtype == TR_F64 ? &TR_KERNEL(pairs_f64) : &TR_KERNEL(pairs_f32);
    switch (reduce->reduction) {
    case TR_REDUCE_VARIANCE:
    case TR_REDUCE_DEVIATION:
        return &pairs->moments;
    case TR_REDUCE_DOT:
        return &pairs->dot;
    case TR_REDUCE_LOG_SUM_EXP:
        return &pairs->log_sum_exp;
    case TR_REDUCE_MAX:
    case TR_REDUCE_MIN:
        return reduce->dtype == TR_BOOL ? &TR_KERNEL(reduce_truth)
                                        : loops_for_extremes(reduce->dtype);
    case TR_REDUCE_ARGMAX:
    case TR_REDUCE_ARGMIN:
    case TR_REDUCE_RANGE:
        return loops_for_extremes(reduce->dtype);
    default:
        return loops_for_totals(reduce, step->operand[TR_REDUCED_OUT].dtype);
    }
}

static tr_totals totals_at(const reducer *r, char *memory, int64_t index)
{
    char *values = memory + TR_TOTALS_ARRAYS * index * r->array_bytes;
    return (tr_totals){.values = values,
                       .places = (int64_t *)(values + r->array_bytes),
                       .points = (int64_t *)(values + 2 * r->array_bytes)};
}

static void reduce_blocks(const void *context, int64_t begin, int64_t end, void *memory)
{
    const reducer *r = context;
    const tr_tiling *tiling = &r->work.tiling;
    char *scratch = memory;
    tr_cursor cursor;
    cursor.job = r->work.job;
    cursor.lines = &r->lines;
    cursor.staging = scratch + tiling->scratch - tr_piece_bytes(&r->lines);
    int last = tiling->nest.rank - 1;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, tiling, begin, end) {
        tr_totals totals = r->parts ? totals_at(r, r->parts, index) : totals_at(r, scratch, 0);
        tr_begin_group(&cursor, tiling, &block, r->parts != NULL,
                       r->parts ? block.origin[last] : 0);
        r->loops->reduce(&cursor, r->parts ? block.extent[last] : r->lines.pieces.blocks, totals,
                         scratch + TR_TOTALS_ARRAYS * r->array_bytes);
        if (!r->parts)
            r->loops->finish(&cursor, totals);
    }
}

static void merge_groups(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const reducer *r = context;
    const tr_tiling *tiling = &r->work.tiling;
    tr_cursor cursor = {.job = r->work.job, .lines = &r->lines, .staging = scratch};
    int64_t parts = tr_ceil_div(r->lines.pieces.blocks, tiling->tile[tiling->nest.rank - 1]);
    for (int64_t group = begin; group < end; group++) {
        tr_block block;
        tr_block_at(tiling, group * parts, &block);
        tr_begin_group(&cursor, tiling, &block, 1, 0);
        tr_totals totals = totals_at(r, r->parts, group * parts);
        for (int64_t part = 1; part < parts; part++)
            r->loops->merge(&cursor, totals, totals_at(r, r->parts, group * parts + part));
        r->loops->finish(&cursor, totals);
    }
}

static tr_status run_blocks(const reducer *r)
{
    const tr_tiling *tiling = &r->work.tiling;
    TR_TRY(tr_run_work(&r->work, reduce_blocks, r));
    if (!r->parts)
        return TR_OK;
    int64_t parts = tr_ceil_div(r->lines.pieces.blocks, tiling->tile[tiling->nest.rank - 1]);
    return tr_parallel(tiling->blocks / parts, 1, (size_t)tiling->scratch, merge_groups, r);
}

TR_CPU_STEP(reduce)(const tr_job *job)
{
    reducer r;
    tr_work_init(&r.work, job);
    const tr_line_spec spec = tr_reduce_line_spec(job->step);
    const bool is_split = r.work.tiling.variant == TR_REDUCE_SPLIT_LINES;
    r.work.tiling.nest.rank -= is_split; // the last loop counts pieces
    tr_lines_of(&r.lines, &r.work.tiling.nest, job->step, &spec);
    r.work.tiling.nest.rank += is_split;
    r.loops = loops_for(job->step);
    r.array_bytes = tr_line_values_bytes(&r.lines);
    r.parts = NULL;
    if (!is_split)
        return run_blocks(&r);
    r.parts = malloc((size_t)(r.work.tiling.blocks * TR_TOTALS_ARRAYS * r.array_bytes));
    if (!r.parts)
        return tr_fail(TR_NO_MEMORY, "reduce", "no host memory for the partial results");
    tr_status status = run_blocks(&r);
    free(r.parts);
    return status;
}
