// The scatter step. An item is what one index places: an element, or a dense run of them.
#include "plan/steps/scatter.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/unaligned.h"

enum { LONG_RUN = 256 };

// One loop, with each operand's stride in bytes.
typedef struct {
    int64_t extent, target, source, index;
} loop;

typedef struct {
    const tr_job *job;
    char *target;
    const char *source, *index;
    loop outer, inner;
    int64_t size, stride, limit; // an item's bytes; the indexed axis
    bool is_wide, multiplies, streams;
} placer;

#define COMBINE(type, wide)                                                       \
    memcpy(to,                                                                    \
           &(type){(type)(multiplies ? (wide)READ(type, to) * READ(type, from)    \
                                     : (wide)READ(type, to) + READ(type, from))}, \
           sizeof(type))
#define COMBINE_COMPLEX(type)                                                    \
    do {                                                                         \
        type a[2], b[2];                                                         \
        memcpy(a, to, sizeof a);                                                 \
        memcpy(b, from, sizeof b);                                               \
        type sum[] = {a[0] + b[0], a[1] + b[1]};                                 \
        type product[] = {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]}; \
        memcpy(to, multiplies ? product : sum, sizeof sum);                      \
    } while (0)

TR_INLINE void combine_halves(tr_dtype dtype, char *to, const char *from, bool multiplies)
{
    float a = (dtype == TR_F16 ? f32_from_f16 : tr_bf16_to_f32)(READ(uint16_t, to));
    float b = (dtype == TR_F16 ? f32_from_f16 : tr_bf16_to_f32)(READ(uint16_t, from));
    float result = multiplies ? a * b : a + b;
    uint16_t half = dtype == TR_F16 ? f32_to_f16(result) : tr_f32_to_bf16(result);
    memcpy(to, &half, sizeof half);
}

TR_INLINE void combine(tr_dtype dtype, char *to, const char *from, bool multiplies)
{
    if (dtype == TR_F32)
        COMBINE(float, float);
    else if (dtype == TR_F64)
        COMBINE(double, double);
    else if (dtype == TR_F16 || dtype == TR_BF16)
        combine_halves(dtype, to, from, multiplies);
    else if (dtype == TR_C64)
        COMBINE_COMPLEX(float);
    else if (dtype == TR_C128)
        COMBINE_COMPLEX(double);
    else if (dtype == TR_BOOL)
        *to = (char)(multiplies ? *to && *from : *to || *from);
    else if (tr_dtype_size(dtype) == 1)
        COMBINE(uint8_t, uint32_t);
    else if (tr_dtype_size(dtype) == 2)
        COMBINE(uint16_t, uint32_t);
    else if (tr_dtype_size(dtype) == 4)
        COMBINE(uint32_t, uint32_t);
    else
        COMBINE(uint64_t, uint64_t);
}

// move_run prefetches past the end of a run, which here is often another thread's.
TR_INLINE void place_run(const placer *p, char *to, const char *from)
{
    if (p->size >= LONG_RUN && !p->streams)
        memcpy(to, from, (size_t)p->size);
    else
        move_run(to, from, p->size, p->streams);
}

// The inner loop, from the item at these addresses. It combines items of `dtype` or, for
// TR_NO_DTYPE, moves items of `size` bytes; 0 stands for runs of any length. It stops at a bad
// index, which keeps the loop small, and returns the number of items left from there on.
TR_INLINE int64_t place_line(const placer *p, char *target, const char *source, const char *index,
                             int64_t left, tr_dtype dtype, int64_t size, bool is_wide)
{
    for (; left > 0; left--) {
        int64_t entry = read_index(index, is_wide);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)p->limit, 0))
            break;
        char *to = target + entry * p->stride;
        if (dtype != TR_NO_DTYPE)
            combine(dtype, to, source, p->multiplies);
        else if (size)
            memcpy(to, source, (size_t)size);
        else
            place_run(p, to, source);
        target += p->inner.target;
        source += p->inner.source;
        index += p->inner.index;
    }
    return left;
}

TR_INLINE void place_items(const placer *shared, tr_dtype dtype, int64_t size, bool is_wide)
{
    const placer p = *shared; // a copy, which no store can change
    for (int64_t row = 0; row < p.outer.extent; row++) {
        const char *index = p.index + row * p.outer.index;
        for (int64_t i = 0; i < p.inner.extent; i++) {
            i = p.inner.extent -
                place_line(&p, p.target + row * p.outer.target + i * p.inner.target,
                           p.source + row * p.outer.source + i * p.inner.source,
                           index + i * p.inner.index, p.inner.extent - i, dtype, size, is_wide);
            if (i < p.inner.extent)
                tr_raise_bad_index(p.job->fault, read_index(index + i * p.inner.index, is_wide),
                                   p.limit);
        }
    }
}

TR_INLINE void place_indexed(const placer *p, tr_dtype dtype, int64_t size)
{
    if (p->is_wide)
        place_items(p, dtype, size, true);
    else
        place_items(p, dtype, size, false);
}

static void replace_items(const placer *p)
{
    if (p->size == 1)
        place_indexed(p, TR_NO_DTYPE, 1);
    else if (p->size == 2)
        place_indexed(p, TR_NO_DTYPE, 2);
    else if (p->size == 4)
        place_indexed(p, TR_NO_DTYPE, 4);
    else if (p->size == 8)
        place_indexed(p, TR_NO_DTYPE, 8);
    else
        place_indexed(p, TR_NO_DTYPE, 0);
}

static void combine_items(const placer *p, tr_dtype dtype)
{
    if (dtype == TR_F32)
        place_indexed(p, TR_F32, 0);
    else if (dtype == TR_I64)
        place_indexed(p, TR_I64, 0);
    else
        place_items(p, dtype, 0, p->is_wide);
}

static loop loop_at(const tr_tiling *tiling, const tr_block *block, int depth)
{
    return (loop){tr_block_extent(tiling, block, depth), tr_loop_stride(tiling, 0, depth),
                  tr_loop_stride(tiling, 1, depth), tr_loop_stride(tiling, 2, depth)};
}

static void scatter_block(const tr_work *work, const tr_block *block)
{
    const tr_job *job = work->job;
    const tr_scatter_params *scatter = job->step->params;
    tr_dtype dtype = job->step->operand[0].dtype;
    // A target with no entries may have no address, and is never written.
    placer p = {.job = job,
                .target = scatter->limit ? job->data[0] + block->offset[0] : job->data[1],
                .source = job->data[1] + block->offset[1],
                .index = job->data[2] + block->offset[2],
                .outer = loop_at(&work->tiling, block, 1),
                .inner = loop_at(&work->tiling, block, 0),
                .size = tr_dtype_size(dtype),
                .stride = scatter->stride * tr_dtype_size(dtype),
                .limit = scatter->limit,
                .is_wide = job->step->operand[2].dtype == TR_I64,
                .multiplies = scatter->mode == TR_SCATTER_MULTIPLY,
                .streams = work->streams};
    if (work->tiling.variant == TR_SCATTER_RUNS) {
        p.size *= p.inner.extent;
        p.inner = p.outer;
        p.outer = (loop){.extent = 1};
    }
    if (scatter->mode == TR_SCATTER_REPLACE)
        replace_items(&p);
    else
        combine_items(&p, dtype);
}

static void scatter_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const tr_work *work = context;
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        scatter_block(work, &block);
    vec_fence(work->streams);
}

TR_CPU_STEP(scatter)(const tr_job *job)
{
    return tr_run_blocks(job, scatter_blocks);
}
