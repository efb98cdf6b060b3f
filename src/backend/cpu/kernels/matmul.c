// The matmul step: cuts each block into chunks and strips, and brings their operands to the loops
// of product.h.
#include "backend/cpu/kernels/fixed_row.h"
#include "backend/cpu/kernels/matmul_small.h"
#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/vec_dot.h"

// All that a thread needs, in one piece. A product of one row takes microseconds, and each pointer
// followed into the caller's cache would add a good part of one.
typedef struct {
    tr_matmul_params matmul;
    int64_t depth;
    tr_matrix of[TR_MATMUL_VIEWS]; // an absent one has no data
    tr_matmul_layout layout;
    tr_tiling tiling;
} matmul_work;

// A strip of a under one chunk, as the loops take it.
typedef struct {
    int64_t offset, k, count; // where it came from, and its number of rows
    tr_rows rows;
    const tr_fixed_row *fixed; // or NULL
} strip_of_a;

// One thread's place in the work.
typedef struct {
    const matmul_work *work;
    const tr_product_loops *loops;
    char *scratch;
    strip_of_a a;

    // The block.
    tr_matrix of[TR_MATMUL_VIEWS];
    int64_t rows, cols;
} cursor;

// Whether the loops can use the matrix as it is. Integers of one size differ only in name.
static bool is_ready(const cursor *c, const tr_matrix *m)
{
    tr_dtype compute = c->work->matmul.compute;
    return (m->dtype == compute ||
            (tr_dtype_in(compute, TR_UNSIGNED) && m->dtype == compute + 1)) &&
           tr_has_dense_rows(m);
}

static tr_rows scratch_rows(const cursor *c, int64_t offset, int64_t stride)
{
    return (tr_rows){c->scratch + offset, stride, c->work->matmul.compute, false};
}

// A transposed a comes a few columns at a time. They often lie a power of two apart, and then a
// cache holds only a few of them.
static void fetch_a(const tr_rows *to, const tr_matrix *a, int64_t rows, int64_t depth)
{
    enum { COLUMNS = 32 };
    const int64_t size = tr_dtype_size(a->dtype);
    if (a->row_stride != size || rows <= TR_MATMUL_TILE_ROWS) {
        tr_fetch_matrix(to, a, rows, depth);
        return;
    }
    for (int64_t k = 0; k < depth; k += COLUMNS) {
        const tr_matrix part = tr_matrix_from(*a, 0, k);
        tr_rows place = *to;
        place.data += k * tr_dtype_size(to->dtype);
        for (int64_t next = k + COLUMNS; next < tr_min64(k + (int64_t)2 * COLUMNS, depth); next++)
            vec_prefetch_run(a->data, a->offset + next * a->col_stride, rows * size);
        tr_fetch_matrix(&place, &part, rows, tr_min64(COLUMNS, depth - k));
    }
}

static void hold_a(cursor *c, int64_t row, int64_t rows, int64_t k, int64_t depth)
{
    const tr_matmul_layout *layout = &c->work->layout;
    const tr_matrix a = tr_matrix_from(c->of[TR_MATMUL_A], row, k);
    if (c->a.offset == a.offset && c->a.k == k && c->a.count == rows)
        return;
    c->a = (strip_of_a){a.offset, k, rows, tr_rows_of(&a), NULL};
    if (!is_ready(c, &a)) {
        c->a.rows = scratch_rows(c, layout->a, layout->a_stride);
        fetch_a(&c->a.rows, &a, rows, depth);
    }
    if (c->of[TR_MATMUL_SCALE].data && c->work->tiling.variant == TR_MATMUL_COLUMNS && rows == 1 &&
        depth % TR_MATMUL_SPAN == 0)
        c->a.fixed =
            tr_fix_row(c->scratch + layout->packed, &c->a.rows, depth, c->of[TR_MATMUL_B].dtype);
}

// Lists the group of each span of a chunk, counted from its first. Returns their number.
static int64_t list_groups(int32_t *group, int64_t size, int64_t k, int64_t depth)
{
    int32_t last = 0;
    int64_t left = size - k % size;
    for (int64_t span = 0; span * TR_MATMUL_SPAN < depth; span++, left -= TR_MATMUL_SPAN) {
        if (left <= 0) {
            last++;
            left = size;
        }
        group[span] = last;
    }
    return last + 1;
}

// Call it while the chunk's first strip of a is held.
static tr_scales fetch_scales(const cursor *c, int64_t k, int64_t depth)
{
    const matmul_work *work = c->work;
    tr_matrix scale = tr_matrix_from(c->of[TR_MATMUL_SCALE], k / work->matmul.group, 0);
    bool is_transposed = work->tiling.variant == TR_MATMUL_COLUMNS;
    if (is_transposed)
        scale = tr_transposed(scale);
    if (c->rows == 1 && c->a.fixed && scale.dtype == TR_F16 &&
        work->matmul.group == TR_MATMUL_SPAN && tr_has_dense_rows(&scale))
        return (tr_scales){tr_rows_of(&scale), NULL};
    int32_t *group = (int32_t *)(c->scratch + work->layout.groups);
    int64_t groups = list_groups(group, work->matmul.group, k, depth);
    int64_t width = is_transposed ? groups : c->cols;
    const tr_rows rows = scratch_rows(c, work->layout.scales, width * (int64_t)sizeof(float));
    tr_fetch_matrix(&rows, &scale, is_transposed ? c->cols : groups, width);
    return (tr_scales){rows, group};
}

static bool sums_in_place(const cursor *c)
{
    return !c->work->layout.revisits_sums && is_ready(c, &c->of[TR_MATMUL_OUT]);
}

// Where the sums of the strip at `row` are kept, holding the bias if the strip starts.
static tr_rows strip_of_sums(const cursor *c, int64_t row, int64_t rows, bool starts)
{
    const tr_matmul_layout *layout = &c->work->layout;
    const tr_matrix *out = &c->of[TR_MATMUL_OUT];
    tr_rows sums =
        sums_in_place(c) ? tr_rows_of(out) : scratch_rows(c, layout->sums, layout->sums_stride);
    if (sums_in_place(c) || layout->chunk < c->work->depth)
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
    hold_a(c, 0, tr_min64(layout->strip, c->rows), k, depth);
    const tr_scales fetched =
        c->of[TR_MATMUL_SCALE].data ? fetch_scales(c, k, depth) : (tr_scales){0};
    const tr_scales *scales = fetched.rows.data ? &fetched : NULL;
    const tr_panels panels = {c->scratch + layout->packed, depth * TR_PANEL_ROW_BYTES};
    if (variant == TR_MATMUL_PANELS)
        c->loops->pack(&panels, &b, scales, depth, c->cols);

    for (int64_t row = 0; row < c->rows; row += layout->strip) {
        int64_t rows = tr_min64(layout->strip, c->rows - row);
        hold_a(c, row, rows, k, depth);
        const tr_product product = {.sums = strip_of_sums(c, row, rows, k == 0),
                                    .a = c->a.rows,
                                    .rows = rows,
                                    .cols = c->cols,
                                    .depth = depth,
                                    .accumulates = k > 0 || c->of[TR_MATMUL_BIAS].data};
        if (variant == TR_MATMUL_PANELS)
            c->loops->by_panels(&product, &panels);
        else if (variant == TR_MATMUL_ROWS)
            c->loops->by_rows(&product, &b, scales);
        else if (c->a.fixed)
            tr_multiply_fixed_row(&product, c->a.fixed, &b, scales);
        else
            c->loops->by_columns(&product, &b, scales);
        if (k + depth == c->work->depth && !sums_in_place(c)) {
            const tr_matrix out = tr_matrix_from(c->of[TR_MATMUL_OUT], row, 0);
            tr_store_matrix(&out, &product.sums, rows, c->cols);
        }
    }
}

static void multiply_block(cursor *c, const tr_block *block)
{
    const matmul_work *work = c->work;
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        c->of[i].offset = work->of[i].offset + block->offset[i];
    c->rows = tr_block_extent(&work->tiling, block, 1);
    c->cols = tr_block_extent(&work->tiling, block, 0);
    for (int64_t left = work->depth; left > 0;) {
        int64_t depth = left < work->layout.chunk + TR_MATMUL_SPAN ? left : work->layout.chunk;
        multiply_chunk(c, work->depth - left, depth);
        left -= depth;
    }
}

static void multiply_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const matmul_work *work = context;
    vec_prefetch_run(work, 0, sizeof *work);
    cursor c;
    c.work = work;
    c.loops = tr_product_loops_of(work->matmul.compute);
    c.scratch = scratch;
    c.a = (strip_of_a){0};
    memcpy(c.of, work->of, sizeof c.of);
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        multiply_block(&c, &block);
}

TR_CPU_STEP(matmul)(const tr_job *job)
{
    const tr_view *a = &job->step->operand[TR_MATMUL_A];
    _Alignas(CACHE_LINE) matmul_work work;
    tr_tile(job->step, tr_pool_threads(), &work.tiling);
    if (work.tiling.variant == TR_MATMUL_SMALL)
        return tr_multiply_small(job, &work.tiling);
    work.matmul = *(const tr_matmul_params *)job->step->params;
    work.depth = a->shape[a->rank - 1];
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        work.of[i] = tr_operand_matrix(job, i, 0, a->rank - 2, a->rank - 1);
    tr_matmul_lay_out(job->step, &work.tiling, &work.layout);
    return tr_parallel(work.tiling.blocks, work.tiling.threads, (size_t)work.tiling.scratch,
                       multiply_blocks, &work);
}
