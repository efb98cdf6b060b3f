// The find step. Threads search their blocks in order and keep the least match; each stops once a
// match is known before its next block.
#include "plan/steps/find.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/unaligned.h"
#include "backend/cpu/kernels/vec_words.h"

enum {
    SIZE = sizeof(int32_t),
    LANES = VEC_BYTES / SIZE,
    STRIP_VECTORS = 256 / LANES, // rows that are sifted together, column by column
};

typedef struct {
    tr_work work;
    int64_t *first_match;
} search;

typedef struct {
    const char *data, *key; // the key is dense
    int64_t width;
    int64_t row_stride, column_stride; // bytes
} table;

// Each of the find functions returns the first match among the rows [row, end), or else `end`.

static int64_t find_strided(const table *t, int64_t row, int64_t end)
{
    for (; row < end; row++) {
        const char *at = t->data + row * t->row_stride;
        int64_t column = 0;
        while (column < t->width && READ(int32_t, at + column * t->column_stride) ==
                                        READ(int32_t, t->key + column * SIZE))
            column++;
        if (column == t->width)
            break;
    }
    return row;
}

// For a width of 2 or more. Two pairs of elements, as far apart as a cache line allows, dismiss
// nearly every row without a mispredicted branch, even where rows share a prefix.
static int64_t find_in_rows(const table *t, int64_t row, int64_t end)
{
    int64_t bytes = t->width * SIZE;
    int64_t far = tr_min64(bytes, CACHE_LINE) - 2 * (int64_t)SIZE;
    uint64_t near_pair = READ(uint64_t, t->key);
    uint64_t far_pair = READ(uint64_t, t->key + far);
    for (; row < end; row++) {
        const char *at = t->data + row * t->row_stride;
        uint64_t differs = (READ(uint64_t, at) ^ near_pair) | (READ(uint64_t, at + far) ^ far_pair);
        if (__builtin_expect(differs == 0, 0) && memcmp(at, t->key, (size_t)bytes) == 0)
            break;
    }
    return row;
}

// Marks the matches among `vectors` vectors of rows. False as soon as none can match.
static bool sift_strip(const table *t, int64_t row, int64_t vectors, vi32 *matches)
{
    for (int64_t column = 0; column < t->width; column++) {
        const char *at = t->data + row * SIZE + column * t->column_stride;
        int32_t wanted = READ(int32_t, t->key + column * SIZE);
        vi32 any = {0};
#pragma GCC unroll 4
        for (int64_t v = 0; v < vectors; v++) {
            vi32 equal = (vi32)vec_load(at + v * VEC_BYTES) == wanted;
            matches[v] = column ? matches[v] & equal : equal;
            any |= matches[v];
        }
        if (!vec_bits_of_words(any))
            return false;
    }
    return true;
}

static int64_t find_in_columns(const table *t, int64_t row, int64_t end)
{
    vi32 matches[STRIP_VECTORS] = {{0}};
    while (end - row >= LANES) {
        int64_t vectors = tr_min64((end - row) / LANES, STRIP_VECTORS);
        if (sift_strip(t, row, vectors, matches))
            for (int64_t i = 0; i < vectors * LANES; i++)
                if (matches[i / LANES][i % LANES])
                    return row + i;
        row += vectors * LANES;
    }
    return find_strided(t, row, end);
}

static void keep_least(const search *s, int64_t row)
{
    int64_t known = __atomic_load_n(s->first_match, __ATOMIC_RELAXED);
    while (row < known && !__atomic_compare_exchange_n(s->first_match, &known, row, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static const char *dense_key(const tr_job *job, char *scratch)
{
    const tr_view *key = &job->step->operand[TR_FIND_KEY];
    if (tr_is_dense(key))
        return job->data[TR_FIND_KEY];
    tr_move_box(&(tr_box){1, key->shape, SIZE}, scratch, NULL, job->data[TR_FIND_KEY],
                (int64_t[]){key->stride[0] * SIZE}, false);
    return scratch;
}

static void search_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    static int64_t (*const find[])(const table *, int64_t, int64_t) = {
        [TR_FIND_ROWS] = find_in_rows,
        [TR_FIND_COLUMNS] = find_in_columns,
        [TR_FIND_STRIDED] = find_strided,
    };
    const search *s = context;
    const tr_job *job = s->work.job;
    const tr_view *view = &job->step->operand[TR_FIND_TABLE];
    const table t = {job->data[TR_FIND_TABLE], dense_key(job, scratch), view->shape[1],
                     view->stride[0] * SIZE, view->stride[1] * SIZE};
    int64_t block_rows = s->work.tiling.tile[0];
    for (int64_t block = begin; block < end; block++) {
        int64_t first = block * block_rows;
        if (first > __atomic_load_n(s->first_match, __ATOMIC_RELAXED))
            return;
        int64_t last = first + tr_min64(block_rows, view->shape[0] - first);
        int64_t row = find[s->work.tiling.variant](&t, first, last);
        if (row < last)
            keep_least(s, row);
    }
}

TR_CPU_STEP(find)(const tr_job *job)
{
    int64_t row = INT64_MAX;
    search s = {.first_match = &row};
    tr_work_init(&s.work, job);
    const tr_tiling *tiling = &s.work.tiling;
    TR_TRY(
        tr_parallel(tiling->blocks, tiling->threads, (size_t)tiling->scratch, search_blocks, &s));
    int32_t found = row == INT64_MAX ? TR_NOT_FOUND : (int32_t)row;
    if (found != TR_NOT_FOUND && job->step->operands > TR_FIND_LABELS)
        found = READ(int32_t, job->data[TR_FIND_LABELS] +
                                  row * job->step->operand[TR_FIND_LABELS].stride[0] * SIZE);
    memcpy(job->data[TR_FIND_OUT], &found, sizeof found);
    return TR_OK;
}
