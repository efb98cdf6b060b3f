// The segments step. A block bisects for its first segment, and numbers its places in a buffer.
#include "plan/steps/segments.h"
#include "backend/cpu/kernels/ends.h"
#include "backend/cpu/kernels/matrix.h"
#include "backend/cpu/kernels/vec.h"

enum { NUMBERS = VEC_BYTES / 8 };

typedef struct {
    tr_work work;
    tr_list ends;
} numbering;

static int64_t segment_of(const tr_list *ends, int64_t place)
{
    int64_t low = 0;
    for (int64_t high = ends->count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (tr_listed(ends, middle) <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Every segment writes a whole vector, which the next may overwrite, so short ones need no branch.
static void number_places(int64_t *numbers, tr_list ends, int64_t first, int64_t count)
{
    int64_t segment = segment_of(&ends, first);
    vi64 number = (vi64){0} + segment;
    for (int64_t at = 0; at < count; segment++, number += 1) {
        int64_t end =
            segment < ends.count ? tr_min64(tr_listed(&ends, segment) - first, count) : count;
        do
            vec_store(numbers + at, (vu8)number, false);
        while ((at += NUMBERS) < end);
        at = end;
    }
}

static void number_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const numbering *n = context;
    int64_t numbers[TR_SEGMENTS_BLOCK + NUMBERS];
    tr_block block;
    tr_block_at(&n->work.tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&n->work.tiling, &block)) {
        number_places(numbers, n->ends, block.origin[0], block.extent[0]);
        const tr_matrix out = tr_operand_matrix(n->work.job, 0, block.offset[0], 0, 0);
        tr_store_matrix(&out, &(tr_rows){.data = (char *)numbers, .dtype = TR_I64}, 1,
                        block.extent[0]);
    }
}

TR_CPU_STEP(segments)(const tr_job *job)
{
    const tr_segments_params *segments = job->step->params;
    const int64_t count = job->step->operand[0].shape[0];
    numbering n = {.ends = tr_list_of(job, 1)};
    if (!tr_check_ends(job->fault, n.ends, count))
        n.ends.count = 0;
    if (segments->must_cover && segment_of(&n.ends, count - 1) == n.ends.count)
        tr_raise_bad_index(job->fault, n.ends.count, n.ends.count);
    tr_work_init(&n.work, job);
    return tr_run_work(&n.work, number_blocks, &n);
}
