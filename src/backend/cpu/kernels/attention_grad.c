// The attention grad step.
#include "plan/steps/attention_grad.h"

#include "backend/cpu/kernels/attention_scores.h"

enum {
    DQUERY = TR_ATTENTION_GRAD_DQUERY,
    DBIAS = TR_ATTENTION_GRAD_DBIAS,
    DOUT = TR_ATTENTION_GRAD_DOUT,
    OUT = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_OUT,
    TOP = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_TOP,
    TOTAL = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_TOTAL,
    QUERY = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_QUERY,
    KEY = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_KEY,
    VALUE = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_VALUE,
    BIAS = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_BIAS,
    MASK = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_MASK,
    KEPT = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_KEPT,
    STRIP = TR_ATTENTION_GRAD_STRIP,
};

// The keys, which meet the queries, or the values, which meet dout.
typedef struct {
    int operand, partner, gradient;
    int64_t width;
    tr_rows strip, sums;
    tr_panels strip_panels, columns;
} side;

// One thread's place in the work.
typedef struct {
    const tr_job *job;
    const tr_view *view;
    const tr_attention_params *attention;
    int64_t heads, queries, all_keys;
    side keys, values;
    tr_panels key_panels;
    tr_rows bias, weights, dscores, turned, dbias, dquery;
    tr_attention_grad_row *row;

    const int64_t *offset; // of the block
    key_range tile;
    int64_t head, query, rows; // the strip
} cursor;

static bool has(const cursor *c, int operand)
{
    return c->view[operand].slot != TR_NO_SLOT;
}

// An operand's last two axes under the strip's head, from this element on.
static tr_matrix matrix_at(const cursor *c, int operand, int64_t row, int64_t col)
{
    const tr_view *view = &c->view[operand];
    int64_t head = c->head * view->stride[TR_ATTENTION_GROUP_AXIS] * tr_dtype_size(view->dtype);
    return tr_matrix_from(tr_operand_matrix(c->job, operand, c->offset[operand] + head,
                                            TR_ATTENTION_ROW_AXIS, TR_ATTENTION_LAST_AXIS),
                          row, col);
}

static void fetch_strip(const cursor *c, int operand, const tr_rows *to, int64_t col, int64_t cols)
{
    const tr_matrix from = matrix_at(c, operand, c->query, col);
    tr_fetch_matrix(to, &from, c->rows, cols);
}

static tr_matrix as_matrix(const tr_rows *rows)
{
    return (tr_matrix){rows->data, 0, rows->stride, sizeof(float), TR_F32};
}

static int64_t first_row(const cursor *c)
{
    return c->head * c->queries + c->query;
}

static void each_strip(cursor *c, void (*visit)(cursor *c))
{
    const int64_t most = tr_even_part(c->queries, STRIP, TR_MATMUL_TILE_ROWS);
    for (c->head = 0; c->head < c->heads; c->head++) {
        for (c->query = 0; c->query < c->queries; c->query += most) {
            c->rows = tr_min64(most, c->queries - c->query);
            visit(c);
        }
    }
    c->head = 0;
}

static float dot(const lane *a, const lane *b, int64_t width)
{
    lane sum = lane_of(0);
    for (int64_t v = 0; v < width / LANES; v++)
        sum = lane_fma(a[v], b[v], sum);
    float total = vf32_four_sums(sum, sum, sum, sum)[0];
    for (int64_t i = width - width % LANES; i < width; i++)
        total += ((const float *)a)[i] * ((const float *)b)[i];
    return total;
}

static void describe_rows(cursor *c)
{
    const side *v = &c->values;
    fetch_strip(c, DOUT, &v->strip, 0, v->width);
    fetch_strip(c, OUT, &v->sums, 0, v->width);
    fetch_strip(c, TOP, &c->weights, 0, 1);
    fetch_strip(c, TOTAL, &c->dscores, 0, 1);
    for (int64_t r = 0; r < c->rows; r++) {
        float total = row_of(&c->dscores, r)[0][0];
        // With a top of +inf every weight is 0.
        c->row[first_row(c) + r] = (tr_attention_grad_row){
            total == 0 ? INFINITY : row_of(&c->weights, r)[0][0], total == 0 ? 0 : 1 / total,
            dot(row_of(&v->strip, r), row_of(&v->sums, r), v->width)};
    }
}

// Returns how many of the tile's keys the strip needs.
static int64_t fetch_bias(const cursor *c)
{
    const int64_t keys = c->tile.end - c->tile.first;
    const key_range seen = keys_in_band(&c->attention->band, c->query, c->rows, c->tile);
    if (seen.first == seen.end && !has(c, DBIAS))
        return 0;
    if (has(c, BIAS))
        fetch_strip(c, BIAS, &c->bias, c->tile.first, keys);
    else
        memset(c->bias.data, 0, (size_t)(c->rows * TILE_ROW_BYTES));
    int64_t most = has(c, DBIAS) ? keys : 0;
    for (int64_t r = 0; r < c->rows; r++) {
        const tr_matrix mask = matrix_at(c, MASK, c->query + r, c->tile.first);
        most = tr_max64(most,
                        finish_bias(c->attention, row_of(&c->bias, r), has(c, MASK) ? &mask : NULL,
                                    &c->weights, c->query + r, c->tile));
    }
    return most;
}

// dots = the strip of the side's partner @ its tile^T.
static void multiply_by_tile(const cursor *c, const side *s, tr_rows dots, int64_t keys)
{
    fetch_strip(c, s->partner, &s->strip, 0, s->width);
    int64_t cols = tr_round_up(keys, TR_PANEL_ROW_BYTES / sizeof(float));
    loops->by_panels(&(tr_product){dots, s->strip, c->rows, cols, s->width, false}, &s->columns);
}

// Turns one row's two sets of dot products into its weights after dropout, and dscores.
static void differentiate_row(const cursor *c, int64_t r, int64_t keys)
{
    const tr_attention_grad_row row = c->row[first_row(c) + r];
    const lane scale = lane_of(c->attention->scale);
    const lane kept_scale = lane_of(c->attention->kept_scale);
    const lane *bias = row_of(&c->bias, r);
    lane *weights = row_of(&c->weights, r);
    lane *dscores = row_of(&c->dscores, r);
    lane factor[TR_ATTENTION_KEYS / LANES];
    for (int64_t v = 0; v * LANES < keys; v++)
        factor[v] = kept_scale;
    if (has(c, KEPT))
        drop_keys(factor, c->job, KEPT,
                  c->attention->first_bit + c->offset[KEPT] + (first_row(c) + r) * c->all_keys +
                      c->tile.first,
                  keys);
    for (int64_t v = 0; v * LANES < keys; v++) {
        lane weight = lane_exp(score_of(weights[v], scale, bias[v]) - row.top) * row.inverse_total;
        weights[v] = weight * factor[v];
        dscores[v] = weight * (dscores[v] * factor[v] - row.mean_gradient);
    }
}

static void store_dbias(const cursor *c, int64_t keys)
{
    const bool is_summed = c->view[DBIAS].shape[TR_ATTENTION_ROW_AXIS] == 1;
    lane *sums = row_of(&c->dbias, 0);
    for (int64_t r = 0; r < c->rows; r++) {
        const bool goes_on = is_summed && c->query + r > 0;
        for (int64_t v = 0; v * LANES < keys; v++)
            sums[v] = row_of(&c->dscores, r)[v] * c->attention->bias_scale +
                      (goes_on ? sums[v] : lane_of(0));
        if (is_summed && c->query + r + 1 < c->queries)
            continue;
        const tr_matrix to = matrix_at(c, DBIAS, is_summed ? 0 : c->query + r, c->tile.first);
        tr_store_matrix(&to, &c->dbias, 1, keys);
    }
}

// The gradient of the side's tile += factors^T @ the strip of its partner.
static void add_to_tile(const cursor *c, const side *s, const tr_rows *factors, int64_t keys)
{
    const tr_matrix by_key = tr_transposed(as_matrix(factors));
    const tr_matrix strip = as_matrix(&s->strip);
    tr_fetch_matrix(&c->turned, &by_key, keys, c->rows);
    loops->pack(&s->strip_panels, &strip, NULL, c->rows, s->width);
    loops->by_panels(&(tr_product){s->sums, c->turned, keys, s->width, c->rows, true},
                     &s->strip_panels);
}

static void meet_tile(cursor *c)
{
    const int64_t keys = fetch_bias(c);
    if (keys == 0)
        return;
    multiply_by_tile(c, &c->keys, c->weights, keys);
    multiply_by_tile(c, &c->values, c->dscores, keys);
    for (int64_t r = 0; r < c->rows; r++)
        differentiate_row(c, r, keys);
    if (has(c, DBIAS))
        store_dbias(c, keys);
    add_to_tile(c, &c->values, &c->weights, keys);
    add_to_tile(c, &c->keys, &c->dscores, keys);
    loops->by_panels(&(tr_product){tr_rows_from(c->dquery, first_row(c)), c->dscores, c->rows,
                                   c->keys.width, keys, true},
                     &c->key_panels);
}

static void start_side(const cursor *c, const side *s, int64_t keys)
{
    const tr_matrix columns = tr_transposed(matrix_at(c, s->operand, c->tile.first, 0));
    loops->pack(&s->columns, &columns, NULL, s->width, keys);
    memset(s->sums.data, 0, (size_t)(keys * s->sums.stride));
}

static void store_scaled(const tr_matrix *to, tr_rows sums, float factor, int64_t rows,
                         int64_t width)
{
    for (int64_t v = 0; factor != 1 && v < rows * sums.stride / VEC_BYTES; v++)
        row_of(&sums, 0)[v] *= factor;
    tr_store_matrix(to, &sums, rows, width);
}

static void finish_side(const cursor *c, const side *s, float factor, int64_t keys)
{
    const tr_matrix to = matrix_at(c, s->gradient, c->tile.first, 0);
    store_scaled(&to, s->sums, factor, keys, s->width);
}

static void store_dquery(cursor *c)
{
    const tr_matrix to = matrix_at(c, DQUERY, c->query, 0);
    store_scaled(&to, tr_rows_from(c->dquery, first_row(c)), c->attention->scale, c->rows,
                 c->keys.width);
}

static void differentiate_head(cursor *c)
{
    each_strip(c, describe_rows);
    memset(c->dquery.data, 0, (size_t)(c->heads * c->queries * c->dquery.stride));
    for (int64_t key = 0; key < c->all_keys; key += TR_ATTENTION_KEYS) {
        const int64_t keys = tr_min64(TR_ATTENTION_KEYS, c->all_keys - key);
        const tr_matrix key_rows = matrix_at(c, KEY, key, 0);
        c->tile = (key_range){key, key + keys};
        start_side(c, &c->keys, keys);
        start_side(c, &c->values, keys);
        loops->pack(&c->key_panels, &key_rows, NULL, keys, c->keys.width);
        each_strip(c, meet_tile);
        finish_side(c, &c->keys, c->attention->scale, keys);
        finish_side(c, &c->values, 1, keys);
    }
    each_strip(c, store_dquery);
}

static tr_rows f32_rows(char *data, int64_t stride)
{
    return (tr_rows){data, stride, TR_F32, false};
}

static void place_side(side *s, const tr_view *view, const tr_attention_grad_side *layout,
                       char *scratch)
{
    s->width = view[s->operand].shape[TR_ATTENTION_LAST_AXIS];
    s->strip = f32_rows(scratch + layout->strip, layout->stride);
    s->sums = f32_rows(scratch + layout->sums, layout->stride);
    s->strip_panels =
        (tr_panels){scratch + layout->strip_panels, (int64_t)STRIP * TR_PANEL_ROW_BYTES};
    s->columns = (tr_panels){scratch + layout->columns, s->width * TR_PANEL_ROW_BYTES};
}

static void start_cursor(cursor *c, const tr_job *job, char *scratch)
{
    const tr_view *view = job->step->operand;
    tr_attention_grad_layout layout;
    tr_attention_grad_lay_out(job->step, &layout);
    *c = (cursor){
        .job = job,
        .view = view,
        .attention = job->step->params,
        .heads = view[QUERY].shape[TR_ATTENTION_GROUP_AXIS],
        .queries = view[QUERY].shape[TR_ATTENTION_ROW_AXIS],
        .all_keys = view[KEY].shape[TR_ATTENTION_ROW_AXIS],
        .keys = {.operand = KEY, .partner = QUERY, .gradient = TR_ATTENTION_GRAD_DKEY},
        .values = {.operand = VALUE, .partner = DOUT, .gradient = TR_ATTENTION_GRAD_DVALUE},
        .key_panels = {scratch + layout.key_panels,
                       (int64_t)TR_ATTENTION_KEYS * TR_PANEL_ROW_BYTES},
        .bias = f32_rows(scratch + layout.bias, TILE_ROW_BYTES),
        .weights = f32_rows(scratch + layout.weights, TILE_ROW_BYTES),
        .dscores = f32_rows(scratch + layout.dscores, TILE_ROW_BYTES),
        .turned = f32_rows(scratch + layout.turned, STRIP * sizeof(float)),
        .dbias = f32_rows(scratch + layout.dbias, TILE_ROW_BYTES),
        .dquery = f32_rows(scratch + layout.dquery, layout.keys.stride),
        .row = (tr_attention_grad_row *)(scratch + layout.rows)};
    place_side(&c->keys, view, &layout.keys, scratch);
    place_side(&c->values, view, &layout.values, scratch);
}

static void differentiate_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    cursor c;
    start_cursor(&c, work->job, scratch);
    tr_block block;
    c.offset = block.offset;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        differentiate_head(&c);
}

TR_CPU_STEP(attention_grad)(const tr_job *job)
{
    return tr_run_blocks(job, differentiate_blocks);
}
