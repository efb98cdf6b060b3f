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
    int64_t entry;      // of its first true flag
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

// The source, whose stride counts bytes.
typedef struct {
    const char *data;
    int64_t stride, length;
    bool is_dealt;
} supply;

// These return the number of true flags. A dealt source is moved no further than it reaches.
TR_INLINE int64_t move_elements(stretch s, supply from, size_t size)
{
    int64_t entry = s.entry;
    for (int64_t first = s.begin; first < s.end; first += WORD) {
        for (uint64_t word = flag_word(&s, first); word; word &= word - 1, entry++) {
            int64_t place = first + __builtin_ctzll(word);
            if (!from.is_dealt)
                memcpy(s.out + entry * s.out_stride, from.data + place * from.stride, size);
            else if (entry < from.length)
                memcpy(s.out + place * s.out_stride, from.data + entry * from.stride, size);
        }
    }
    return entry - s.entry;
}

static int64_t move_values(const tr_job *job, stretch s)
{
    const tr_view *view = &job->step->operand[TR_COMPACT_SOURCE];
    const int64_t size = tr_dtype_size(view->dtype);
    const supply from = {job->data[TR_COMPACT_SOURCE], view->stride[0] * size, view->shape[0],
                         job->step->operands > TR_COMPACT_KEPT};
    int64_t count = size == 1   ? move_elements(s, from, 1)
                    : size == 2 ? move_elements(s, from, 2)
                    : size == 4 ? move_elements(s, from, 4)
                    : size == 8 ? move_elements(s, from, 8)
                                : move_elements(s, from, TR_MAX_ELEMENT_SIZE);
    if (s.entry + count > from.length)
        tr_raise_bad_index(job->fault, from.length, from.length);
    return count;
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
                memcpy(s.out + (s.entry + count) * s.out_stride + axis * column_stride, &at[axis],
                       sizeof *at);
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
    return (stretch){work->job->data[TR_COMPACT_FLAGS],          block.origin[0],
                     block.origin[0] + block.extent[0],          work->job->data[TR_COMPACT_OUT],
                     out->stride[0] * tr_dtype_size(out->dtype), 0};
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
        s.entry = c->entry[index];
        bool has_source = job->step->operand[TR_COMPACT_SOURCE].slot != TR_NO_SLOT;
        int64_t count = has_source ? move_values(job, s) : list_coordinates(job, s);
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
