// The compact step. Flags are read 64 at a time into the bits of a word, so that the time goes to
// the true ones and no branch depends on a single flag.
#include "plan/steps/compact.h"
#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/unaligned.h"

enum { WORD = 64 };

typedef struct {
    tr_work work;
    int64_t *entry; // for each block, its first in out; and the count after the last
} compaction;

// The flags [begin, end), and where their entries go.
typedef struct {
    const char *flags;
    int64_t begin, end;
    char *out;
    int64_t out_stride; // bytes
} stretch;

// 1 in each of eight bytes that is not zero.
TR_INLINE uint64_t eight_flags(const char *flags)
{
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t bytes = READ(uint64_t, flags);
    return ((((bytes & low_bits) + low_bits) | bytes) & ~low_bits) >> 7;
}

// Bit i is flag `first` + i.
TR_INLINE uint64_t flag_word(const stretch *s, int64_t first)
{
    uint64_t word = 0;
    if (s->end - first >= WORD)
        for (int i = 0; i < WORD; i += 8) // the product gathers the eight in its top byte
            word |= eight_flags(s->flags + first + i) * 0x0102040810204080 >> 56 << i;
    else
        for (int64_t i = 0; i < s->end - first; i++)
            word |= (uint64_t)(s->flags[first + i] != 0) << i;
    return word;
}

static int64_t count_flags(const stretch *s)
{
    int64_t count = 0;
    int64_t first = s->begin;
    for (; s->end - first >= WORD; first += WORD) {
        uint64_t sums = 0;
        for (int i = 0; i < WORD; i += 8)
            sums += eight_flags(s->flags + first + i);
        count += (int64_t)(sums * 0x0101010101010101 >> 56);
    }
    return count + __builtin_popcountll(flag_word(s, first));
}

// These return the number of entries that they wrote.
TR_INLINE int64_t keep_elements(stretch s, const char *source, int64_t stride, size_t size)
{
    int64_t count = 0;
    for (int64_t first = s.begin; first < s.end; first += WORD)
        for (uint64_t word = flag_word(&s, first); word; word &= word - 1)
            memcpy(s.out + count++ * s.out_stride,
                   source + (first + __builtin_ctzll(word)) * stride, size);
    return count;
}

static int64_t keep_values(const tr_job *job, stretch s)
{
    const tr_view *view = &job->step->operand[TR_COMPACT_SOURCE];
    const char *source = job->data[TR_COMPACT_SOURCE];
    int64_t size = tr_dtype_size(view->dtype);
    int64_t stride = view->stride[0] * size;
    return size == 1   ? keep_elements(s, source, stride, 1)
           : size == 2 ? keep_elements(s, source, stride, 2)
           : size == 4 ? keep_elements(s, source, stride, 4)
           : size == 8 ? keep_elements(s, source, stride, 8)
                       : keep_elements(s, source, stride, TR_MAX_ELEMENT_SIZE);
}

// Moves coordinates `distance` places on. Only a leap over a whole row needs a division.
TR_INLINE void advance(int64_t *at, const int64_t *shape, int rank, int64_t distance)
{
    at[rank - 1] += distance;
    for (int axis = rank - 1; axis > 0 && at[axis] >= shape[axis]; axis--) {
        int64_t rows = at[axis] - shape[axis] < shape[axis] ? 1 : at[axis] / shape[axis];
        at[axis] -= rows * shape[axis];
        at[axis - 1] += rows;
    }
}

TR_INLINE int64_t list_places(stretch s, tr_compact_params compact, int rank, int64_t column_stride)
{
    int64_t at[TR_MAX_RANK] = {0};
    int64_t count = 0;
    int64_t last = 0;
    for (int64_t first = s.begin; first < s.end; first += WORD) {
        for (uint64_t word = flag_word(&s, first); word; word &= word - 1, count++) {
            int64_t place = first + __builtin_ctzll(word);
            advance(at, compact.shape, rank, place - last);
            last = place;
            for (int axis = 0; axis < rank; axis++)
                memcpy(s.out + count * s.out_stride + axis * column_stride, &at[axis], sizeof *at);
        }
    }
    return count;
}

static int64_t list_coordinates(const tr_job *job, stretch s)
{
    const tr_compact_params *compact = job->step->params;
    const tr_view *out = &job->step->operand[TR_COMPACT_OUT];
    int rank = (int)out->shape[1];
    int64_t column_stride = out->stride[1] * (int64_t)sizeof(int64_t);
    return rank == 0   ? count_flags(&s)
           : rank == 1 ? list_places(s, *compact, 1, column_stride)
           : rank == 2 ? list_places(s, *compact, 2, column_stride)
                       : list_places(s, *compact, rank, column_stride);
}

static stretch stretch_of(const tr_work *work, int64_t index)
{
    tr_block block;
    tr_block_at(&work->tiling, index, &block);
    const tr_view *out = &work->job->step->operand[TR_COMPACT_OUT];
    return (stretch){work->job->data[TR_COMPACT_FLAGS], block.origin[0],
                     block.origin[0] + block.extent[0], work->job->data[TR_COMPACT_OUT],
                     out->stride[0] * tr_dtype_size(out->dtype)};
}

static void count_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const compaction *c = context;
    for (int64_t index = begin; index < end; index++) {
        stretch s = stretch_of(&c->work, index);
        c->entry[index + 1] = count_flags(&s);
    }
}

static void write_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const compaction *c = context;
    const tr_job *job = c->work.job;
    for (int64_t index = begin; index < end; index++) {
        stretch s = stretch_of(&c->work, index);
        if (index > 0)
            s.out += c->entry[index] * s.out_stride;
        int64_t count =
            job->data[TR_COMPACT_SOURCE] ? keep_values(job, s) : list_coordinates(job, s);
        if (c->work.tiling.blocks == 1)
            c->entry[1] = count;
    }
}

TR_CPU_STEP(compact)(const tr_job *job)
{
    int64_t entry[TR_MOST_COMPACT_BLOCKS + 1];
    compaction c = {.entry = entry};
    tr_work_init(&c.work, job);
    int64_t blocks = c.work.tiling.blocks;
    entry[0] = 0;
    if (blocks > 1) {
        TR_TRY(tr_run_work(&c.work, count_blocks, &c));
        for (int64_t index = 0; index < blocks; index++)
            entry[index + 1] += entry[index];
    }
    TR_TRY(tr_run_work(&c.work, write_blocks, &c));
    memcpy(job->data[TR_COMPACT_COUNT], &entry[blocks], sizeof *entry);
    return TR_OK;
}
