// The search step. Many bisections take turns, without branches, to hide each other's loads.
#include "plan/steps/search.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"

#include <string.h>

enum { TURNS = 64 };

typedef union {
    float f32[TURNS];
    double f64[TURNS];
    int32_t i32[TURNS];
    int64_t i64[TURNS];
    uint64_t u64[TURNS];
} elements;

typedef struct {
    char *data[TR_SEARCH_OPERANDS];
    int64_t stride[TR_SEARCH_OPERANDS]; // from one value to the next
    int64_t count;
    int64_t length, step; // of a line of the sequence
    int64_t out_size;
    tr_dtype values_dtype;
    bool is_right;
} run;

TR_INLINE void put(elements *to, int64_t k, tr_dtype dtype, const char *from)
{
    memcpy((char *)to + k * tr_dtype_size(dtype), from, (size_t)tr_dtype_size(dtype));
}

TR_INLINE bool goes_left(tr_dtype dtype, bool is_right, const elements *x, const elements *value,
                         int k)
{
#define GOES_LEFT(as) (is_right ? x->as[k] > value->as[k] : x->as[k] >= value->as[k])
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

// The ranges that are left, and the middle of each. That of an empty one is 0. They count from
// `base`, so that a vector holds many.
typedef struct {
    uint32_t low[TURNS], size[TURNS], middle[TURNS];
    int64_t base[TURNS];
    const char *line[TURNS]; // its element at the base
} ranges;

// The compiler makes vectors of this. An empty range stays as it is.
TR_INLINE void halve(ranges *restrict left, int count, tr_dtype dtype, bool is_right,
                     const elements *probe, const elements *value)
{
    for (int k = 0; k < count; k++) {
        uint32_t size = left->size[k];
        uint32_t moves = (uint32_t)!goes_left(dtype, is_right, probe, value, k) & (size != 0);
        left->low[k] += (size / 2 + 1) & -moves;
        left->size[k] = size = (size - moves) / 2;
        left->middle[k] = (left->low[k] + size / 2) & -(uint32_t)(size != 0);
    }
}

static void fetch_values(const run *r, int64_t first, int64_t count, tr_dtype dtype, elements *to)
{
    tr_rows from = {.data = r->data[TR_SEARCH_VALUES] + first * r->stride[TR_SEARCH_VALUES],
                    .dtype = r->values_dtype};
    const tr_box box = {1, &count, tr_dtype_size(from.dtype)};
    elements dense;
    if (r->stride[TR_SEARCH_VALUES] != box.size || from.dtype == dtype) {
        char *packed = (char *)(from.dtype == dtype ? to : &dense);
        tr_move_box(&box, packed, NULL, from.data, &r->stride[TR_SEARCH_VALUES], false);
        from.data = packed;
    }
    if (from.dtype != dtype)
        tr_convert_rows(&(tr_rows){.data = (char *)to, .dtype = dtype}, &from, 1, count, false);
}

// Bisects one vast range until it is short enough for `left`.
static void narrow(const run *r, tr_dtype dtype, const elements *value, int k, ranges *left)
{
    int64_t size = r->length;
    for (elements probe; size > INT32_MAX;) {
        put(&probe, k, dtype, left->line[k] + size / 2 * r->step);
        int64_t passed = goes_left(dtype, r->is_right, &probe, value, k) ? 0 : size / 2 + 1;
        left->base[k] += passed;
        left->line[k] += passed * r->step;
        size = passed ? size - passed : size / 2;
    }
    left->size[k] = (uint32_t)size;
    left->middle[k] = (uint32_t)size / 2;
}

static void store_places(const run *r, int64_t first, int64_t count, const ranges *left)
{
    const int64_t stride = r->stride[TR_SEARCH_OUT];
    elements found;
    if (r->out_size == sizeof(int64_t))
        for (int64_t k = 0; k < count; k++)
            found.i64[k] = left->base[k] + left->low[k];
    else
        memcpy(found.i32, left->low, sizeof found.i32);
    tr_move_box(&(tr_box){1, &count, r->out_size}, r->data[TR_SEARCH_OUT] + first * stride, &stride,
                (const char *)&found, NULL, false);
}

TR_INLINE void bisect_group(const run *r, tr_dtype dtype, int64_t first)
{
    const int count = (int)tr_min64(TURNS, r->count - first);
    const char *lines = r->data[TR_SEARCH_SEQUENCE] + first * r->stride[TR_SEARCH_SEQUENCE];
    elements value;
    elements probe;
    ranges left;
    fetch_values(r, first, count, dtype, &value);
    for (int k = 0; k < count; k++) {
        left.low[k] = 0;
        left.size[k] = (uint32_t)r->length;
        left.middle[k] = (uint32_t)r->length / 2;
        left.base[k] = 0;
        left.line[k] = lines + k * r->stride[TR_SEARCH_SEQUENCE];
    }
    for (int k = 0; r->length > INT32_MAX && k < count; k++)
        narrow(r, dtype, &value, k, &left);
    for (int64_t most = tr_min64(r->length, INT32_MAX); most > 0; most /= 2) {
#pragma GCC unroll 4
        for (int k = 0; k < count; k++)
            put(&probe, k, dtype, left.line[k] + left.middle[k] * r->step);
        if (r->is_right)
            halve(&left, count, dtype, true, &probe, &value);
        else
            halve(&left, count, dtype, false, &probe, &value);
    }
    store_places(r, first, count, &left);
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
             .values_dtype = step->operand[TR_SEARCH_VALUES].dtype,
             .is_right = ((const tr_search_params *)step->params)->is_right};
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end) {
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
