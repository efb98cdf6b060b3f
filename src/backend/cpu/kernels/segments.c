// The segments step. A first pass finds where each of a few groups of segments starts, so that a
// block need only walk a part of one to find its first segment.
#include "plan/steps/segments.h"
#include "backend/cpu/kernels/list.h"
#include "backend/cpu/kernels/vec.h"
#include "plan/ends.h"

enum { GROUPS_PER_THREAD = 32, MOST_GROUPS = 512 };

typedef struct {
    tr_work work;
    tr_list lengths, source;
    bool are_ends;
    int64_t count;         // of out
    int64_t groups, group; // how many there are, and the segments in each
    int64_t *start;        // of each group in out, and the total after the last
} cutting;

// Where a segment ends that starts at `first`.
TR_INLINE int64_t end_of(const cutting *c, int64_t segment, int64_t first)
{
    return tr_listed(&c->lengths, segment) + (c->are_ends ? 0 : first);
}

// Leaves each group's length after its start, or -1 if it raised a fault.
static void measure_groups(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const cutting c = *(const cutting *)context;
    for (int64_t group = begin; group < end; group++) {
        const int64_t first = tr_min64(group * c.group, c.lengths.count);
        const int64_t base = c.are_ends && first ? tr_listed(&c.lengths, first - 1) : 0;
        int64_t at = base;
        for (int64_t i = first; i < tr_min64(first + c.group, c.lengths.count); i++) {
            int64_t next = end_of(&c, i, at);
            if (!tr_is_good_end(at, next, c.count)) {
                tr_raise_bad_index(c.work.job->fault, tr_blamed_for_end(at, next), c.count + 1);
                at = base - 1;
                break;
            }
            at = next;
        }
        c.start[group + 1] = at - base;
    }
}

// False after a fault.
static bool add_up_groups(const cutting *c)
{
    tr_fault *fault = c->work.job->fault;
    c->start[0] = 0;
    for (int64_t *start = c->start; start < c->start + c->groups; start++) {
        if (start[1] < 0)
            return false;
        start[1] += start[0];
        if (!tr_is_good_end(start[0], start[1], c->count)) {
            tr_raise_bad_index(fault, start[1], c->count + 1);
            return false;
        }
    }
    const bool covers = c->are_ends || c->start[c->groups] == c->count;
    if (!covers)
        tr_raise_bad_index(fault, c->lengths.count, c->lengths.count);
    return covers;
}

// A segment's element in every place.
TR_INLINE vu8 filler_of(const cutting *c, int64_t segment, int64_t size)
{
    // A number is the low bytes of `segment`, which come first.
    const char *from =
        c->source.data ? c->source.data + segment * c->source.stride : (const char *)&segment;
    if (size == 1)
        return (vu8){0} + READ(uint8_t, from);
    if (size == 2)
        return (vu8)((vu16){0} + READ(uint16_t, from));
    if (size == 4)
        return (vu8)((vu32){0} + READ(uint32_t, from));
    return (vu8)((vi64){0} + READ(int64_t, from));
}

// Fills the places [at, end), the first of which is in `segment`, which starts at `first`.
TR_INLINE void fill_places(cutting c, int64_t segment, int64_t first, int64_t at, int64_t end,
                           int64_t size)
{
    char *out = c.work.job->data[TR_SEGMENTS_OUT];
    const int64_t stride = c.work.tiling.nest.stride[0][0];
    const int64_t last_vector = stride == size ? end - VEC_BYTES / size : -1;
    // A segment writes whole vectors, which the next overwrite, so short ones need no branch.
    for (; segment < c.lengths.count; segment++) {
        const int64_t next = end_of(&c, segment, first);
        if (next > last_vector)
            break;
        const vu8 filler = filler_of(&c, segment, size);
        do
            vec_store(out + at * size, filler, false);
        while ((at += VEC_BYTES / size) < next);
        first = at = next;
    }
    for (; at < end; segment++) {
        const vu8 filler = filler_of(&c, segment, size);
        first = segment < c.lengths.count ? end_of(&c, segment, first) : c.count;
        for (; at < tr_min64(first, last_vector); at += VEC_BYTES / size)
            vec_store(out + at * size, filler, false);
        for (at = tr_min64(at, first); at < tr_min64(first, end); at++)
            memcpy(out + at * stride, &filler, (size_t)size);
    }
}

static void fill_block(const cutting *c, int64_t at, int64_t end)
{
    int64_t group = 0;
    while (group + 1 < c->groups && c->start[group + 1] <= at)
        group++;
    int64_t segment = tr_min64(group * c->group, c->lengths.count);
    int64_t first = c->start[group];
    while (segment < c->lengths.count && end_of(c, segment, first) <= at)
        first = end_of(c, segment++, first);
    const int64_t size = tr_dtype_size(c->work.job->step->operand[TR_SEGMENTS_OUT].dtype);
    if (size == 1)
        fill_places(*c, segment, first, at, end, 1);
    else if (size == 2)
        fill_places(*c, segment, first, at, end, 2);
    else if (size == 4)
        fill_places(*c, segment, first, at, end, 4);
    else
        fill_places(*c, segment, first, at, end, 8);
}

static void fill_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const cutting *c = context;
    const int64_t tile = c->work.tiling.tile[0];
    fill_block(c, begin * tile, end == c->work.tiling.blocks ? c->count : end * tile);
}

TR_CPU_STEP(segments)(const tr_job *job)
{
    int64_t start[MOST_GROUPS + 1];
    cutting c = {.lengths = tr_list_of(job, TR_SEGMENTS_LENGTHS),
                 .source = tr_list_of(job, TR_SEGMENTS_SOURCE),
                 .are_ends = ((const tr_segments_params *)job->step->params)->are_ends,
                 .count = job->step->operand[TR_SEGMENTS_OUT].shape[0],
                 .start = start};
    tr_work_init(&c.work, job);
    const int threads = c.work.tiling.threads;
    c.groups = tr_min64(1 + (int64_t)(threads - 1) * GROUPS_PER_THREAD, MOST_GROUPS);
    c.group = tr_ceil_div(c.lengths.count, c.groups);
    TR_TRY(tr_parallel(c.groups, threads, 0, measure_groups, &c));
    return add_up_groups(&c) ? tr_run_work(&c.work, fill_blocks, &c) : TR_OK;
}
