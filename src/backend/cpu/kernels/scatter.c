// The scatter step. An item is what one index places: an element, or a dense run of them.
#include "plan/steps/scatter.h"
#include "backend/cpu/kernels/indexed.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"

enum { LONG_RUN = 256 };

typedef struct {
    const tr_job *job;
    place start;
    loop outer, inner;
    int64_t size, stride, limit; // an item's bytes; the indexed axis
    int64_t first, share;        // the entries that this block writes, if items are runs
    tr_scatter_mode mode;
    tr_dtype dtype;
    bool is_wide, streams;
} placer;

// What a loop does with each item, which is known when it is compiled.
typedef struct {
    enum { MOVE, MOVE_RUN, ADD_ONE, MULTIPLY_ONE, ADD_RUN, KEEP_EXTREME } action;
    int64_t size;   // of an element that is moved
    tr_dtype dtype; // of one that is combined
} place_form;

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

// An f32 or a 16-bit float.
TR_INLINE float read_float(tr_dtype dtype, const char *from)
{
    if (dtype == TR_F32)
        return READ(float, from);
    return (dtype == TR_F16 ? f32_from_f16 : tr_bf16_to_f32)(READ(uint16_t, from));
}

TR_INLINE void combine_halves(tr_dtype dtype, char *to, const char *from, bool multiplies)
{
    float a = read_float(dtype, to);
    float b = read_float(dtype, from);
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

TR_INLINE void add_run(const placer *p, char *to, const char *from)
{
    if (p->dtype == TR_F32) { // without the call, which short runs would notice
        int64_t at = 0;
        for (; at + VEC_BYTES <= p->size; at += VEC_BYTES)
            vec_store(to + at, (vu8)((vf32)vec_load(to + at) + (vf32)vec_load(from + at)), false);
        for (; at < p->size; at += sizeof(float))
            combine(TR_F32, to + at, from + at, false);
        return;
    }
    tr_rows sum = {.data = to, .dtype = p->dtype};
    const tr_rows operand[] = {sum, sum, {.data = (char *)from, .dtype = p->dtype}};
    tr_map_rows(TR_FN_add, tr_compute_dtype(p->dtype), operand, 1,
                p->size >> __builtin_ctzll(tr_dtype_size(p->dtype)), false);
}

// Which of the two wins is as good as random, so it indexes them instead of deciding a branch.
TR_INLINE void keep_extreme(const placer *p, tr_dtype dtype, char *to, const char *from)
{
    const char *const candidate[] = {to, from};
    if (tr_compute_dtype(dtype) != TR_F32) {
        bool wins = tr_scatter_prefers(p->mode, tr_read(dtype, from), tr_read(dtype, to));
        memmove(to, candidate[wins], (size_t)p->size);
        return;
    }
    float sign = p->mode == TR_SCATTER_LARGEST ? 1 : -1;
    float next = sign * read_float(dtype, from);
    const char *winner = candidate[(next > sign * read_float(dtype, to)) | (next != next)];
    if (dtype == TR_F32)
        memcpy(to, &READ(uint32_t, winner), sizeof(uint32_t));
    else
        memcpy(to, &READ(uint16_t, winner), sizeof(uint16_t));
}

TR_INLINE void place_item(place_form form, const placer *p, char *to, const char *from)
{
    if (form.action == MOVE)
        memcpy(to, from, (size_t)form.size);
    else if (form.action == MOVE_RUN)
        place_run(p, to, from);
    else if (form.action == ADD_ONE || form.action == MULTIPLY_ONE)
        combine(form.dtype, to, from, form.action == MULTIPLY_ONE);
    else if (form.action == ADD_RUN)
        add_run(p, to, from);
    else
        keep_extreme(p, form.dtype, to, from);
}

// The last `left` turns of the inner loop. It stops at a bad index, which keeps the loop small, and
// returns the number of items left from there on.
TR_INLINE int64_t place_line(place_form form, const placer *p, place at, int64_t left, bool is_wide)
{
    for (; left > 0; left--, at = advance(at, p->inner, 1)) {
        int64_t entry = read_index(at.index, is_wide);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)p->limit, 0))
            break;
        bool is_run = form.action == MOVE_RUN || form.action == ADD_RUN;
        if (!is_run || (uint64_t)(entry - p->first) < (uint64_t)p->share)
            place_item(form, p, at.out + entry * p->stride, at.source);
    }
    return left;
}

TR_INLINE void place_items(place_form form, const placer *shared, bool is_wide)
{
    const placer p = *shared; // a copy, which no store can change
    for (int64_t row = 0; row < p.outer.extent; row++) {
        place line = advance(p.start, p.outer, row);
        for (int64_t i = 0; i < p.inner.extent; i++) {
            i = p.inner.extent -
                place_line(form, &p, advance(line, p.inner, i), p.inner.extent - i, is_wide);
            if (i < p.inner.extent)
                tr_raise_bad_index(p.job->fault,
                                   read_index(advance(line, p.inner, i).index, is_wide), p.limit);
        }
    }
}

TR_INLINE void place_indexed(place_form form, const placer *p)
{
    if (p->is_wide)
        place_items(form, p, true);
    else
        place_items(form, p, false);
}

static void replace_items(const placer *p)
{
    if (p->size == 1)
        place_indexed((place_form){.action = MOVE, .size = 1}, p);
    else if (p->size == 2)
        place_indexed((place_form){.action = MOVE, .size = 2}, p);
    else if (p->size == 4)
        place_indexed((place_form){.action = MOVE, .size = 4}, p);
    else if (p->size == 8)
        place_indexed((place_form){.action = MOVE, .size = 8}, p);
    else
        place_indexed((place_form){.action = MOVE_RUN}, p);
}

// The commonest dtypes get loops of their own.
TR_INLINE void combine_items(place_form form, const placer *p)
{
    if (p->dtype == TR_F32 && p->is_wide)
        place_items((place_form){form.action, .dtype = TR_F32}, p, true);
    else if (p->dtype == TR_F32)
        place_items((place_form){form.action, .dtype = TR_F32}, p, false);
    else if (p->dtype == TR_F16 && VEC_IS_CURRENT)
        place_items((place_form){form.action, .dtype = TR_F16}, p, p->is_wide);
    else if (p->dtype == TR_BF16)
        place_items((place_form){form.action, .dtype = TR_BF16}, p, p->is_wide);
    else if (p->dtype == TR_I64 && form.action == ADD_ONE)
        place_indexed((place_form){form.action, .dtype = TR_I64}, p);
    else
        place_items((place_form){form.action, .dtype = p->dtype}, p, p->is_wide);
}

static void place_elements(const placer *p)
{
    if (p->mode == TR_SCATTER_REPLACE)
        replace_items(p);
    else if (p->mode == TR_SCATTER_ADD)
        combine_items((place_form){.action = ADD_ONE}, p);
    else if (p->mode == TR_SCATTER_MULTIPLY)
        combine_items((place_form){.action = MULTIPLY_ONE}, p);
    else
        combine_items((place_form){.action = KEEP_EXTREME}, p);
}

// Tiles follow each other along both loops, so elements keep their order along either.
static void place_turned_elements(const placer *whole, char *buffer)
{
    const int64_t rows = tr_min64(whole->outer.extent, TR_SCATTER_TURNED_ROWS);
    const int64_t cols = TR_SCATTER_TURNED_BYTES / whole->size / rows;
    placer p = *whole;
    p.inner.source = p.size;
    for (int64_t row = 0; row < whole->outer.extent; row += rows) {
        for (int64_t col = 0; col < whole->inner.extent; col += cols) {
            p.start = advance(advance(whole->start, whole->outer, row), whole->inner, col);
            p.outer.extent = tr_min64(rows, whole->outer.extent - row);
            p.inner.extent = tr_min64(cols, whole->inner.extent - col);
            p.outer.source = p.inner.extent * p.size;
            tr_move_box(&(tr_box){2, (int64_t[]){p.outer.extent, p.inner.extent}, p.size}, buffer,
                        NULL, p.start.source, (int64_t[]){whole->outer.source, whole->inner.source},
                        false);
            p.start.source = buffer;
            place_elements(&p);
        }
    }
}

static void scatter_block(const tr_work *work, const tr_block *block, void *scratch)
{
    const tr_job *job = work->job;
    const tr_scatter_params *scatter = job->step->params;
    tr_dtype dtype = job->step->operand[0].dtype;
    placer p = {.job = job,
                .start = place_of(job, block),
                .outer = loop_at(&work->tiling, block, 1),
                .inner = loop_at(&work->tiling, block, 0),
                .size = tr_dtype_size(dtype),
                .stride = scatter->stride * tr_dtype_size(dtype),
                .limit = scatter->limit,
                .share = scatter->limit,
                .mode = scatter->mode,
                .dtype = dtype,
                .is_wide = job->step->operand[2].dtype == TR_I64,
                .streams = work->streams};
    bool is_shared = work->tiling.variant == TR_SCATTER_SHARED_RUNS;
    if (is_shared) {
        p.share = tr_ceil_div(p.limit, work->tiling.nest.shape[0]);
        p.first = block->origin[0] * p.share;
    }
    bool has_runs = is_shared || work->tiling.variant == TR_SCATTER_RUNS;
    if (has_runs) {
        p.size *= p.inner.extent;
        p.inner = p.outer;
        p.outer = (loop){.extent = 1};
    }
    if (has_runs && p.mode == TR_SCATTER_ADD)
        place_items((place_form){.action = ADD_RUN}, &p, p.is_wide);
    else if (work->tiling.packed)
        place_turned_elements(&p, scratch);
    else
        place_elements(&p);
}

static void scatter_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    for_each_block(work, begin, end, scratch, scatter_block);
    vec_fence(work->streams);
}

TR_CPU_STEP(scatter)(const tr_job *job)
{
    return tr_run_blocks(job, scatter_blocks);
}
