// The attention step. Row q * heads + h of a block is its query q under its head h.
#include "plan/steps/attention.h"

#include "backend/cpu/kernels/attention_softmax.h"

#include <stdlib.h>

struct cursor;

typedef struct {
    const tr_job *job;
    void (*pass)(struct cursor *c, const tr_block *block, int64_t index); // over each block
    tr_tiling tiling;
    tr_attention_layout layout;
    char *parts; // if the keys are split, each block's sums and totals as they lay in its scratch
    int64_t part_bytes;
} attention_work;

// One thread's place in the work.
typedef struct cursor {
    const attention_work *work;
    const tr_view *view;
    const tr_attention_params *attention;
    int64_t depth, width; // of a query and of a result
    tr_rows query, sums, bias, scores;
    running *softmax;
    tr_panels keys, values;

    // The block. Its rows have bias_queries * bias_heads different rows of bias.
    int64_t offset[TR_ATTENTION_VIEWS];
    int64_t first_query, queries, heads, bias_queries, bias_heads;
    uint8_t bias_row[TR_ATTENTION_ROWS];
    int16_t visible[TR_ATTENTION_ROWS]; // of each row of bias, in the tile
} cursor;

static bool has(const cursor *c, int operand)
{
    return c->view[operand].slot != TR_NO_SLOT;
}

// From an operand's address to a row of a block that has `heads` heads.
static int64_t offset_of_row(const tr_tiling *tiling, const int64_t *block_offset, int operand,
                             int64_t row, int64_t heads)
{
    return block_offset[operand] + row / heads * tr_loop_stride(tiling, operand, 1) +
           row % heads * tr_loop_stride(tiling, operand, 0);
}

// An operand's last two axes, under the block's first head.
static tr_matrix matrix_of(const cursor *c, int operand)
{
    return tr_operand_matrix(c->work->job, operand, c->offset[operand], TR_ATTENTION_ROW_AXIS,
                             TR_ATTENTION_LAST_AXIS);
}

// Fetches columns [col, col + cols) of queries * heads rows of an operand, or stores an output's.
static void move_rows(const cursor *c, int operand, tr_rows buffer, int64_t queries, int64_t heads,
                      int64_t col, int64_t cols)
{
    tr_matrix m = tr_matrix_from(matrix_of(c, operand), 0, col);
    int64_t head_stride = tr_loop_stride(&c->work->tiling, operand, 0);
    if (queries == 1) {
        m.row_stride = head_stride;
        queries = heads;
        heads = 1;
    }
    for (int64_t head = 0; head < heads; head++, m.offset += head_stride) {
        tr_rows rows = tr_rows_from(buffer, head);
        rows.stride *= heads;
        if (operand < TR_ATTENTION_QUERY)
            tr_store_matrix(&m, &rows, queries, cols);
        else
            tr_fetch_matrix(&rows, &m, queries, cols);
    }
}

// Makes the tile's rows of bias, with the mask and the band in them. Returns how many keys any row
// sees.
static int64_t fetch_bias(cursor *c, int64_t key, int64_t keys)
{
    int64_t rows = c->bias_queries * c->bias_heads;
    if (has(c, TR_ATTENTION_BIAS))
        move_rows(c, TR_ATTENTION_BIAS, c->bias, c->bias_queries, c->bias_heads, key, keys);
    else
        memset(c->bias.data, 0, (size_t)(rows * TILE_ROW_BYTES));
    int64_t most = 0;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t query = row / c->bias_heads;
        tr_matrix mask;
        if (has(c, TR_ATTENTION_MASK)) {
            mask = tr_matrix_from(matrix_of(c, TR_ATTENTION_MASK), query, key);
            mask.offset +=
                row % c->bias_heads * tr_loop_stride(&c->work->tiling, TR_ATTENTION_MASK, 0);
        }
        c->visible[row] = (int16_t)finish_bias(
            c->attention, row_of(&c->bias, row), has(c, TR_ATTENTION_MASK) ? &mask : NULL,
            &c->scores, c->first_query + query, (key_range){key, key + keys});
        most = tr_max64(most, c->visible[row]);
    }
    return most;
}

// A tile's keys, as columns, or its values.
typedef struct {
    tr_matrix matrix;
    bool is_packed;
} factor;

static void weigh_strip(cursor *c, int64_t first, int64_t rows, int64_t key, int64_t keys)
{
    lane top[TR_ATTENTION_ROWS];
    for (int64_t r = 0; r < rows; r++)
        top[r] = add_bias(row_of(&c->scores, r), row_of(&c->bias, c->bias_row[first + r]),
                          lane_of(c->attention->scale), keys);
    for (int64_t r = 0; r < rows; r++)
        weigh(&c->softmax[first + r], top[r], row_of(&c->scores, r), keys,
              row_of(&c->sums, first + r), c->width);
    for (int64_t r = 0; r < rows && has(c, TR_ATTENTION_KEPT); r++) {
        int64_t bit =
            offset_of_row(&c->work->tiling, c->offset, TR_ATTENTION_KEPT, first + r, c->heads);
        drop_keys(row_of(&c->scores, r), c->work->job, TR_ATTENTION_KEPT,
                  c->attention->first_bit + bit + key, keys);
    }
}

static void attend_strip(cursor *c, int64_t first, int64_t rows, int64_t key, const factor *k,
                         const factor *v)
{
    int64_t keys = 0;
    for (int64_t row = first; row < first + rows; row++)
        keys = tr_max64(keys, c->visible[c->bias_row[row]]);
    if (keys == 0)
        return;
    tr_product dots = {c->scores, tr_rows_from(c->query, first), rows, keys, c->depth, false};
    if (k->is_packed) {
        dots.cols = tr_round_up(keys, TR_PANEL_ROW_BYTES / sizeof(float));
        loops->by_panels(&dots, &c->keys);
    } else {
        loops->by_columns(&dots, &k->matrix, NULL);
    }
    weigh_strip(c, first, rows, key, keys);
    const tr_product mix = {tr_rows_from(c->sums, first), c->scores, rows, c->width, keys, true};
    if (v->is_packed)
        loops->by_panels(&mix, &c->values);
    else
        loops->by_rows(&mix, &v->matrix, NULL);
}

static void attend_tile(cursor *c, int64_t key, int64_t keys)
{
    keys = fetch_bias(c, key, keys);
    if (keys == 0)
        return;
    const tr_matrix key_rows = tr_matrix_from(matrix_of(c, TR_ATTENTION_KEY), key, 0);
    const tr_matrix value_rows = tr_matrix_from(matrix_of(c, TR_ATTENTION_VALUE), key, 0);
    bool packs = c->work->tiling.variant == TR_ATTENTION_PACKED;
    const factor k = {tr_transposed(key_rows),
                      packs || !tr_has_dense_rows(&key_rows) || c->depth < TR_MATMUL_SPAN};
    const factor v = {value_rows, packs || !tr_has_dense_rows(&value_rows)};
    if (k.is_packed)
        loops->pack(&c->keys, &k.matrix, NULL, c->depth, keys);
    if (v.is_packed)
        loops->pack(&c->values, &v.matrix, NULL, keys, c->width);
    const int64_t rows = c->queries * c->heads;
    const int64_t strip = c->work->layout.strip;
    for (int64_t first = 0; first < rows; first += strip)
        attend_strip(c, first, tr_min64(strip, rows - first), key, &k, &v);
}

// Whether the bias or the mask changes along a loop, counted as tr_loop_stride does.
static bool bias_varies(const cursor *c, int depth)
{
    return tr_loop_stride(&c->work->tiling, TR_ATTENTION_BIAS, depth) != 0 ||
           tr_loop_stride(&c->work->tiling, TR_ATTENTION_MASK, depth) != 0;
}

static void start_rows(cursor *c, int64_t queries, int64_t heads)
{
    c->queries = queries;
    c->heads = heads;
    c->bias_queries = bias_varies(c, 1) || c->attention->band.is_set ? queries : 1;
    c->bias_heads = bias_varies(c, 0) ? heads : 1;
    for (int64_t q = 0, row = 0; q < queries; q++) {
        for (int64_t h = 0; h < heads; h++, row++) {
            c->bias_row[row] = (uint8_t)(tr_min64(q, c->bias_queries - 1) * c->bias_heads +
                                         tr_min64(h, c->bias_heads - 1));
            c->softmax[row] = (running){HIDDEN, lane_of(0)};
        }
    }
    memset(c->sums.data, 0, (size_t)(queries * heads * c->sums.stride));
}

static void start_block(cursor *c, const tr_block *block)
{
    memcpy(c->offset, block->offset, sizeof c->offset);
    c->first_query = block->origin[c->work->tiling.nest.rank - 2];
    start_rows(c, tr_block_extent(&c->work->tiling, block, 1),
               tr_block_extent(&c->work->tiling, block, 0));
}

static int64_t all_keys(const cursor *c)
{
    return c->view[TR_ATTENTION_KEY].shape[TR_ATTENTION_ROW_AXIS];
}

static void attend(cursor *c, int64_t first, int64_t keys, int64_t tile)
{
    move_rows(c, TR_ATTENTION_QUERY, c->query, c->queries, c->heads, 0, c->depth);
    const key_range seen = keys_in_band(&c->attention->band, c->first_query, c->queries,
                                        (key_range){first, first + keys});
    for (int64_t left = seen.end - seen.first; left > 0; left -= tile)
        attend_tile(c, seen.end - left, tr_min64(tile, left));
}

// They pass through the rows of bias, which are free by now.
static void store_statistic(const cursor *c, int operand)
{
    const int64_t copies = c->view[operand].shape[TR_ATTENTION_LAST_AXIS];
    for (int64_t row = 0; row < c->queries * c->heads; row++) {
        float total = total_of(&c->softmax[row]);
        bool is_total = operand == TR_ATTENTION_TOTAL || total != total;
        for (int64_t v = 0; v * LANES < copies; v++)
            row_of(&c->bias, row)[v] = is_total ? lane_of(total) : c->softmax[row].top;
    }
    move_rows(c, operand, c->bias, c->queries, c->heads, 0, copies);
}

// Stores the results, and notes which came out finite.
static void finish_rows(const cursor *c, bool *is_finite)
{
    for (int64_t row = 0; row < c->queries * c->heads; row++)
        is_finite[row] =
            normalise(&c->softmax[row], c->attention->kept_scale, row_of(&c->sums, row), c->width);
    move_rows(c, TR_ATTENTION_OUT, c->sums, c->queries, c->heads, 0, c->width);
}

static void finish_block(cursor *c, const tr_block *block)
{
    const tr_tiling *tiling = &c->work->tiling;
    const int64_t heads = c->heads;
    const int64_t rows = c->queries * heads;
    bool is_finite[TR_ATTENTION_ROWS];
    finish_rows(c, is_finite);
    if (has(c, TR_ATTENTION_TOP)) {
        store_statistic(c, TR_ATTENTION_TOP);
        store_statistic(c, TR_ATTENTION_TOTAL);
    }
    if (!has(c, TR_ATTENTION_BIAS) && !has(c, TR_ATTENTION_MASK) && !c->attention->band.is_set)
        return;
    // A hidden key in a visible tile has the weight 0, and 0 times a value that is not finite is
    // NaN. With tiles of one key, each hidden one is skipped.
    for (int64_t row = 0; row < rows; row++) {
        if (is_finite[row])
            continue;
        for (int i = 0; i < TR_ATTENTION_VIEWS; i++)
            c->offset[i] = offset_of_row(tiling, block->offset, i, row, heads);
        c->first_query = block->origin[tiling->nest.rank - 2] + row / heads;
        start_rows(c, 1, 1);
        attend(c, 0, all_keys(c), 1);
        finish_rows(c, &is_finite[row]);
    }
}

static void start_cursor(cursor *c, const attention_work *work, char *scratch)
{
    const tr_attention_layout *layout = &work->layout;
    c->work = work;
    c->view = work->job->step->operand;
    c->attention = work->job->step->params;
    vec_prefetch_run(work, 0, sizeof *work);
    vec_prefetch_run(c->view, 0, TR_ATTENTION_VIEWS * sizeof *c->view);
    c->depth = c->view[TR_ATTENTION_QUERY].shape[TR_ATTENTION_LAST_AXIS];
    c->width = work->tiling.unit;
    c->query = (tr_rows){scratch + layout->query, layout->query_stride, TR_F32, false};
    c->sums = (tr_rows){scratch + layout->sums, layout->sums_stride, TR_F32, false};
    c->bias = (tr_rows){scratch + layout->bias, TILE_ROW_BYTES, TR_F32, false};
    c->scores = (tr_rows){scratch + layout->scores, TILE_ROW_BYTES, TR_F32, false};
    c->softmax = (running *)(scratch + layout->totals);
    c->keys = (tr_panels){scratch + layout->keys, c->depth * TR_PANEL_ROW_BYTES};
    c->values =
        (tr_panels){scratch + layout->values, (int64_t)TR_ATTENTION_KEYS * TR_PANEL_ROW_BYTES};
}

static void attend_all_keys(cursor *c, const tr_block *block, int64_t index)
{
    (void)index;
    attend(c, 0, all_keys(c), TR_ATTENTION_KEYS);
    finish_block(c, block);
}

static void attend_segment(cursor *c, const tr_block *block, int64_t index)
{
    const attention_work *work = c->work;
    attend(c, block->origin[0], block->extent[0], TR_ATTENTION_KEYS);
    memcpy(work->parts + index * work->part_bytes, c->sums.data, (size_t)work->part_bytes);
}

static int64_t blocks_per_segment(const tr_tiling *tiling)
{
    return tiling->blocks / tr_ceil_div(tiling->nest.shape[0], tiling->tile[0]);
}

// For a block of the first segment of keys.
static void merge_segments(cursor *c, const tr_block *block, int64_t index)
{
    const attention_work *work = c->work;
    const int64_t apart = blocks_per_segment(&work->tiling);
    for (int64_t other = index; other < work->tiling.blocks; other += apart) {
        const char *part = work->parts + other * work->part_bytes;
        const running *totals = (const running *)(part + work->layout.totals - work->layout.sums);
        for (int64_t row = 0; row < c->queries * c->heads; row++)
            merge(&c->softmax[row], row_of(&c->sums, row), &totals[row],
                  (const lane *)(part + row * c->sums.stride), c->width);
    }
    finish_block(c, block);
}

static void visit_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const attention_work *work = context;
    cursor c;
    start_cursor(&c, work, scratch);
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end) {
        start_block(&c, &block);
        work->pass(&c, &block, index);
    }
}

static tr_status run_blocks(attention_work *work)
{
    const tr_tiling *tiling = &work->tiling;
    const size_t scratch = (size_t)tiling->scratch;
    work->pass = work->parts ? attend_segment : attend_all_keys;
    TR_TRY(tr_parallel(tiling->blocks, tiling->threads, scratch, visit_blocks, work));
    if (!work->parts)
        return TR_OK;
    work->pass = merge_segments;
    return tr_parallel(blocks_per_segment(tiling), 1, scratch, visit_blocks, work);
}

TR_CPU_STEP(attention)(const tr_job *job)
{
    attention_work work;
    work.job = job;
    tr_tile(job->step, tr_pool_threads(), &work.tiling);
    tr_attention_lay_out(job->step, &work.tiling, &work.layout);
    work.part_bytes = work.layout.bias - work.layout.sums;
    work.parts = NULL;
    if (work.tiling.variant == TR_ATTENTION_SPLIT) {
        work.parts = aligned_alloc(CACHE_LINE, (size_t)(work.tiling.blocks * work.part_bytes));
        if (!work.parts)
            return tr_fail(TR_NO_MEMORY, "attention", "no host memory for its partial sums");
    }
    tr_status status = run_blocks(&work);
    free(work.parts);
    return status;
}
