// The gather step. An item is what one index picks: an element, or a dense run of them.
#include "plan/steps/gather.h"
#include "backend/cpu/kernels/move.h"

enum {
    SHARED_ROWS = 4,
    SHORT_LOOP = 8,
    PREFETCH_ITEMS = 16,
    PREFETCH_BYTES = 2048, // of runs ahead of the one being copied
    FAR_TABLE_BYTES = 256 << 10,
};

// One loop, with each operand's stride in bytes.
typedef struct {
    int64_t extent, out, source, index;
} loop;

typedef struct {
    char *out;
    const char *source, *index;
} place;

typedef struct {
    const tr_job *job;
    loop outer, inner;
    int64_t size, stride, limit; // an item's bytes; the indexed axis
    bool is_wide, is_far, streams;
} picker;

TR_INLINE int64_t read_index(const char *index, bool is_wide)
{
    int64_t wide;
    int32_t narrow;
    if (is_wide)
        memcpy(&wide, index, sizeof wide);
    else
        memcpy(&narrow, index, sizeof narrow);
    return is_wide ? wide : narrow;
}

// An index that is negative or out of range.
__attribute__((noinline)) static void pick_unusual(const picker *p, place at, int64_t given,
                                                   int rows)
{
    int64_t entry = tr_gather_entry(p->job->step->params, given);
    bool is_valid = entry >= 0 && entry < p->limit;
    if (!is_valid)
        tr_raise_bad_index(p->job->fault, given, p->limit);
    for (int row = 0; row < rows; row++) {
        char *out = at.out + row * p->outer.out;
        if (is_valid)
            memcpy(out, at.source + row * p->outer.source + entry * p->stride, (size_t)p->size);
        else
            memset(out, 0, (size_t)p->size);
    }
}

TR_INLINE place advance(place at, loop along, int64_t steps)
{
    return (place){at.out + steps * along.out, at.source + steps * along.source,
                   at.index + steps * along.index};
}

TR_INLINE void prefetch_item(const picker *p, place at, int64_t ahead, int64_t bytes, bool is_wide)
{
    // The index is not checked yet, so this may be any address.
    int64_t entry = read_index(at.index + ahead * p->inner.index, is_wide);
    int64_t offset = ahead * p->inner.source + entry * p->stride;
    for (int64_t line = 0; line < bytes; line += CACHE_LINE)
        vec_prefetch(at.source, offset + line);
}

// The inner loop for `rows` neighbouring turns of the outer one, which share their indices. A
// `size` of 0 stands for runs of any length.
TR_INLINE void pick_line(const picker *shared, place start, int rows, int64_t size, bool is_wide)
{
    const picker p = *shared;
    int64_t fetched = size ? size : tr_min64(p.size + CACHE_LINE - 1, PREFETCH_BYTES);
    int64_t ahead = size ? PREFETCH_ITEMS : tr_min64(PREFETCH_BYTES / fetched, PREFETCH_ITEMS);
    int64_t prefetched = p.is_far && rows == 1 ? p.inner.extent - ahead : 0;
    for (int64_t i = 0; i < p.inner.extent; i++) {
        place at = advance(start, p.inner, i);
        if (i < prefetched)
            prefetch_item(&p, at, ahead, fetched, is_wide);
        int64_t entry = read_index(at.index, is_wide);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)p.limit, 0)) {
            pick_unusual(shared, at, entry, rows);
            continue;
        }
        const char *item = at.source + entry * p.stride;
        if (!size)
            move_run(at.out, item, p.size, p.streams);
        for (int row = 0; size && row < rows; row++)
            memcpy(at.out + row * p.outer.out, item + row * p.outer.source, (size_t)size);
    }
}

TR_INLINE void pick_lines(const picker *p, place start, int64_t size, bool is_wide)
{
    int64_t row = 0;
    if (size && p->outer.index == 0)
        for (; row + SHARED_ROWS <= p->outer.extent; row += SHARED_ROWS)
            pick_line(p, advance(start, p->outer, row), SHARED_ROWS, size, is_wide);
    for (; row < p->outer.extent; row++)
        pick_line(p, advance(start, p->outer, row), 1, size, is_wide);
}

TR_INLINE void pick_sized(const picker *p, place start, int64_t size)
{
    if (p->is_wide)
        pick_lines(p, start, size, true);
    else
        pick_lines(p, start, size, false);
}

static void pick(const picker *p, place start)
{
    switch (p->size) {
    case 1:
        pick_sized(p, start, 1);
        break;
    case 2:
        pick_sized(p, start, 2);
        break;
    case 4:
        pick_sized(p, start, 4);
        break;
    case 8:
        pick_sized(p, start, 8);
        break;
    case 16:
        pick_sized(p, start, 16);
        break;
    default:
        pick_sized(p, start, 0);
    }
}

static loop loop_at(const tr_tiling *tiling, const tr_block *block, int depth)
{
    return (loop){tr_block_extent(tiling, block, depth), tr_loop_stride(tiling, 0, depth),
                  tr_loop_stride(tiling, 1, depth), tr_loop_stride(tiling, 2, depth)};
}

static void gather_block(const tr_work *work, const tr_block *block)
{
    const tr_job *job = work->job;
    const tr_gather_params *gather = job->step->params;
    int64_t size = tr_dtype_size(job->step->operand[0].dtype);
    int depth = work->tiling.variant == TR_GATHER_RUNS;
    picker p = {.job = job,
                .outer = loop_at(&work->tiling, block, depth + 1),
                .inner = loop_at(&work->tiling, block, depth),
                .size = size * (depth ? tr_block_extent(&work->tiling, block, 0) : 1),
                .stride = gather->stride * size,
                .limit = gather->limit,
                .is_wide = job->step->operand[2].dtype == TR_I64,
                .streams = work->streams};
    p.is_far = tr_capped_mul(tr_abs64(p.stride), p.limit) > FAR_TABLE_BYTES;
    if (p.size < CACHE_LINE && p.inner.extent < SHORT_LOOP && p.outer.extent > p.inner.extent) {
        loop longer = p.outer;
        p.outer = p.inner;
        p.inner = longer;
    }
    // A table with no entries may have no address, and is never read.
    const char *source = p.limit ? job->data[1] + block->offset[1] : job->data[0];
    pick(&p, (place){job->data[0] + block->offset[0], source, job->data[2] + block->offset[2]});
}

static void gather_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const tr_work *work = context;
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        gather_block(work, &block);
    vec_fence(work->streams);
}

tr_status TR_KERNEL(cpu_gather)(const tr_job *job)
{
    return tr_run_blocks(job, gather_blocks);
}
