// The matmul step: cuts each block into chunks and strips, and brings their operands to the loops
// of product.h.
#include "backend/cpu/kernels/product.h"

typedef struct {
    const tr_job *job;
    tr_tiling tiling;
    tr_matmul_layout layout;
} matmul_work;

// One thread's place in the work.
typedef struct {
    const matmul_work *work;
    const tr_matmul_params *matmul;
    const tr_product_loops *loops;
    char *scratch;
    int64_t depth;
    const char *held_a; // where the strip in the scratch came from
    int64_t held_rows, held_k;

    // The block.
    tr_matrix of[TR_MATMUL_VIEWS];
    int64_t rows, cols;
} cursor;

// Whether the loops can use the matrix as it is. Integers of one size differ only in name.
static bool is_ready(const cursor *c, const tr_matrix *m)
{
    tr_dtype compute = c->matmul->compute;
    return (m->dtype == compute ||
            (tr_dtype_in(compute, TR_UNSIGNED) && m->dtype == compute + 1)) &&
           tr_has_dense_rows(m);
}

static tr_rows scratch_rows(const cursor *c, int64_t offset, int64_t stride)
{
    return (tr_rows){c->scratch + offset, stride, c->matmul->compute, false};
}

static tr_rows strip_of_a(cursor *c, int64_t row, int64_t rows, int64_t k, int64_t depth)
{
    const tr_matrix a = tr_matrix_from(c->of[TR_MATMUL_A], row, k);
    if (is_ready(c, &a))
        return tr_rows_of(&a);
    const tr_rows held = scratch_rows(c, c->work->layout.a, c->work->layout.a_stride);
    if (c->held_a != tr_matrix_start(&a) || c->held_rows != rows || c->held_k != k)
        tr_fetch_matrix(&held, &a, rows, depth);
    c->held_a = tr_matrix_start(&a);
    c->held_rows = rows;
    c->held_k = k;
    return held;
}

static tr_scales fetch_scales(const cursor *c, int64_t k, int64_t depth)
{
    const tr_matmul_layout *layout = &c->work->layout;
    int32_t *group = (int32_t *)(c->scratch + layout->groups);
    int32_t last = 0;
    int64_t left = c->matmul->group - k % c->matmul->group;
    for (int64_t span = 0; span * TR_MATMUL_SPAN < depth; span++, left -= TR_MATMUL_SPAN) {
        if (left <= 0) {
            last++;
            left = c->matmul->group;
        }
        group[span] = last;
    }
    tr_matrix scale = tr_matrix_from(c->of[TR_MATMUL_SCALE], k / c->matmul->group, 0);
    bool is_transposed = c->work->tiling.variant == TR_MATMUL_COLUMNS;
    if (is_transposed)
        scale = tr_transposed(scale);
    int64_t width = is_transposed ? last + 1 : c->cols;
    const tr_rows rows = scratch_rows(c, layout->scales, width * (int64_t)sizeof(float));
    tr_fetch_matrix(&rows, &scale, is_transposed ? c->cols : last + 1, width);
    return (tr_scales){(const float *)rows.data, width, group};
}

// Where the sums of the strip at `row` are kept, holding the bias if the strip starts.
static tr_rows strip_of_sums(const cursor *c, int64_t row, int64_t rows, bool starts)
{
    const tr_matmul_layout *layout = &c->work->layout;
    const tr_matrix *out = &c->of[TR_MATMUL_OUT];
    tr_rows sums =
        is_ready(c, out) ? tr_rows_of(out) : scratch_rows(c, layout->sums, layout->sums_stride);
    if (is_ready(c, out) || layout->chunk < c->depth)
        sums = tr_rows_from(sums, row);
    if (starts && c->of[TR_MATMUL_BIAS].data) {
        const tr_matrix bias = tr_matrix_from(c->of[TR_MATMUL_BIAS], row, 0);
        tr_fetch_matrix(&sums, &bias, rows, c->cols);
    }
    return sums;
}

static void multiply_chunk(cursor *c, int64_t k, int64_t depth)
{
    const tr_matmul_layout *layout = &c->work->layout;
    const int variant = c->work->tiling.variant;
    const tr_matrix b = tr_matrix_from(c->of[TR_MATMUL_B], k, 0);
    const tr_scales fetched =
        c->of[TR_MATMUL_SCALE].data ? fetch_scales(c, k, depth) : (tr_scales){0};
    const tr_scales *scales = fetched.value ? &fetched : NULL;
    const tr_panels panels = {c->scratch + layout->panels, depth * TR_PANEL_ROW_BYTES};
    if (variant == TR_MATMUL_PANELS)
        c->loops->pack(&panels, &b, scales, depth, c->cols);

    for (int64_t row = 0; row < c->rows; row += layout->strip) {
        int64_t rows = tr_min64(layout->strip, c->rows - row);
        const tr_product product = {.sums = strip_of_sums(c, row, rows, k == 0),
                                    .a = strip_of_a(c, row, rows, k, depth),
                                    .rows = rows,
                                    .cols = c->cols,
                                    .depth = depth,
                                    .accumulates = k > 0 || c->of[TR_MATMUL_BIAS].data};
        if (variant == TR_MATMUL_PANELS)
            c->loops->by_panels(&product, &panels);
        else
            (variant == TR_MATMUL_ROWS ? c->loops->by_rows : c->loops->by_columns)(&product, &b,
                                                                                   scales);
        if (k + depth == c->depth && !is_ready(c, &c->of[TR_MATMUL_OUT])) {
            const tr_matrix out = tr_matrix_from(c->of[TR_MATMUL_OUT], row, 0);
            tr_store_matrix(&out, &product.sums, rows, c->cols);
        }
    }
}

static void multiply_block(cursor *c, const tr_block *block)
{
    const matmul_work *work = c->work;
    int n = work->job->step->operand[TR_MATMUL_OUT].rank - 1;
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        c->of[i] = tr_operand_matrix(work->job, i, block->offset[i], n - 1, n);
    c->rows = tr_block_extent(&work->tiling, block, 1);
    c->cols = tr_block_extent(&work->tiling, block, 0);
    for (int64_t k = 0, depth; k < c->depth; k += depth) {
        depth =
            c->depth - k < work->layout.chunk + TR_MATMUL_SPAN ? c->depth - k : work->layout.chunk;
        multiply_chunk(c, k, depth);
    }
}

static void multiply_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const matmul_work *work = context;
    const tr_step *step = work->job->step;
    const tr_matmul_params *matmul = step->params;
    const tr_view *a = &step->operand[TR_MATMUL_A];
    cursor c = {.work = work,
                .matmul = matmul,
                .loops = tr_product_loops_of(matmul->compute),
                .scratch = scratch,
                .depth = a->shape[a->rank - 1]};
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        multiply_block(&c, &block);
}

tr_status TR_KERNEL(cpu_matmul)(const tr_job *job)
{
    matmul_work work;
    work.job = job;
    tr_tile(job->step, tr_pool_threads(), &work.tiling);
    tr_matmul_lay_out(job->step, &work.tiling, &work.layout);
    return tr_parallel(work.tiling.blocks, work.tiling.threads, (size_t)work.tiling.scratch,
                       multiply_blocks, &work);
}
