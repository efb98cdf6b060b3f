// The search step. Several bisections take turns, without branches, to hide each other's loads.
#include "plan/steps/search.h"
#include "backend/cpu/kernel.h"

#include <string.h>

enum { TURNS = 8 };

typedef union {
    float f32;
    double f64;
    int32_t i32;
    int64_t i64;
    uint64_t u64;
} element;

typedef struct {
    char *data[TR_SEARCH_OPERANDS];
    int64_t stride[TR_SEARCH_OPERANDS]; // from one value to the next
    int64_t count;
    int64_t length, step; // of a line of the sequence
    int64_t out_size;
    bool is_right;
} run;

TR_INLINE element load_element(tr_dtype dtype, const char *from)
{
    element x = {.u64 = 0};
    memcpy(&x, from, (size_t)tr_dtype_size(dtype));
    return x;
}

TR_INLINE bool goes_left(tr_dtype dtype, bool is_right, element x, element value)
{
#define GOES_LEFT(as) (is_right ? x.as > value.as : x.as >= value.as)
    switch (dtype) {
    case TR_F32:
        return GOES_LEFT(f32);
    case TR_F64:
        return GOES_LEFT(f64);
    case TR_I32:
        return GOES_LEFT(i32);
    case TR_I64:
        return GOES_LEFT(i64);
    default:
        return GOES_LEFT(u64);
    }
}

// A range that is already empty looks at element 0, and stays as it is.
TR_INLINE void bisect_group(const run *r, tr_dtype dtype, int64_t first)
{
    int64_t count = tr_min64(TURNS, r->count - first);
    const char *values = r->data[TR_SEARCH_VALUES] + first * r->stride[TR_SEARCH_VALUES];
    const char *lines = r->data[TR_SEARCH_SEQUENCE] + first * r->stride[TR_SEARCH_SEQUENCE];
    int64_t low[TURNS] = {0};
    int64_t size[TURNS];
    for (int64_t k = 0; k < TURNS; k++)
        size[k] = r->length;
    for (int64_t most = r->length; most > 0; most /= 2) {
#pragma GCC unroll 1
        for (int64_t k = 0; k < count; k++) {
            int64_t half = size[k] >> 1;
            int64_t is_open = size[k] != 0;
            const char *middle =
                lines + k * r->stride[TR_SEARCH_SEQUENCE] + ((low[k] + half) & -is_open) * r->step;
            element value = load_element(dtype, values + k * r->stride[TR_SEARCH_VALUES]);
            int64_t moves =
                is_open & !goes_left(dtype, r->is_right, load_element(dtype, middle), value);
            low[k] += (half + 1) & -moves;
            size[k] = (size[k] - moves) >> 1;
        }
    }
    for (int64_t k = 0; k < count; k++) {
        char *out = r->data[TR_SEARCH_OUT] + (first + k) * r->stride[TR_SEARCH_OUT];
        if (r->out_size == sizeof(int64_t))
            memcpy(out, &low[k], sizeof(int64_t));
        else
            memcpy(out, &(int32_t){(int32_t)low[k]}, sizeof(int32_t));
    }
}

TR_INLINE void search_as(run r, tr_dtype dtype)
{
    for (int64_t first = 0; first < r.count; first += TURNS)
        bisect_group(&r, dtype, first);
}

static void search_run(const run *r, tr_dtype dtype)
{
    if (dtype == TR_F32)
        search_as(*r, TR_F32);
    else if (dtype == TR_F64)
        search_as(*r, TR_F64);
    else if (dtype == TR_I32)
        search_as(*r, TR_I32);
    else if (dtype == TR_I64)
        search_as(*r, TR_I64);
    else
        search_as(*r, TR_U64);
}

static void search_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const tr_work *work = context;
    const tr_step *step = work->job->step;
    const tr_view *sequence = &step->operand[TR_SEARCH_SEQUENCE];
    run r = {.length = sequence->shape[sequence->rank - 1],
             .step = sequence->stride[sequence->rank - 1] * tr_dtype_size(sequence->dtype),
             .out_size = tr_dtype_size(step->operand[TR_SEARCH_OUT].dtype),
             .is_right = ((const tr_search_params *)step->params)->is_right};
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block)) {
        r.count = tr_block_extent(&work->tiling, &block, 0);
        for (int i = 0; i < TR_SEARCH_OPERANDS; i++) {
            r.data[i] = work->job->data[i] + block.offset[i];
            r.stride[i] = tr_loop_stride(&work->tiling, i, 0);
        }
        search_run(&r, sequence->dtype);
    }
}

TR_CPU_STEP(search)(const tr_job *job)
{
    return tr_run_blocks(job, search_blocks);
}
