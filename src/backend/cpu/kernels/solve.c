// The solve step. The unknowns stay packed as the panels of product.h, so that what the solved rows
// contribute to the next strip is one matrix product.
#include "backend/cpu/kernels/solve.h"

enum { STRIP = TR_MATMUL_TILE_ROWS, BAND = TR_SOLVE_BAND_ROWS };
enum { SHARED_ROWS = 8, SHARED_BYTES = 24 << 10 }; // the least of a band that a thread takes

typedef struct {
    const tr_solve_params *solve;
    const tr_product_loops *loops;
    int64_t n, size, cols;
    int64_t panel_cols;
    int threads; // that may share a band
    tr_panels x;
    tr_rows held_a, known, transposed, products;
    tr_matrix of[TR_SOLVE_VIEWS];
} cursor;

static tr_substitute *substitution_of(tr_dtype compute)
{
    static tr_substitute *const by_dtype[] = {[TR_F32] = TR_KERNEL(substitute_f32),
                                              [TR_F64] = TR_KERNEL(substitute_f64),
                                              [TR_C64] = TR_KERNEL(substitute_c64),
                                              [TR_C128] = TR_KERNEL(substitute_c128)};
    return by_dtype[compute]; // NOLINT(clang-analyzer-core.uninitialized.UndefReturn): one of those
}

static tr_panels unknowns_from(const cursor *c, int64_t row)
{
    return (tr_panels){c->x.data + row * TR_PANEL_ROW_BYTES, c->x.stride};
}

static tr_rows columns_from(const cursor *c, tr_rows rows, int64_t col)
{
    rows.data += col * c->size;
    return rows;
}

// Whole rows of a, of which only the columns [first, first + cols) may be used.
static tr_rows strip_of_a(const cursor *c, int64_t row, int64_t rows, int64_t first, int64_t cols)
{
    const tr_matrix a = tr_matrix_from(c->of[TR_SOLVE_A], row, 0);
    if (a.dtype == c->solve->compute && tr_has_dense_rows(&a))
        return tr_rows_of(&a);
    const tr_rows to = columns_from(c, c->held_a, first);
    const tr_matrix from = tr_matrix_from(a, 0, first);
    tr_fetch_matrix(&to, &from, rows, cols);
    return c->held_a;
}

// Some rows, in the order in which they are solved: `before` others come first.
static int64_t first_row(const cursor *c, int64_t before, int64_t rows)
{
    return c->solve->is_upper ? c->n - before - rows : before;
}

// What the first `taken` rows contribute has been taken off already.
static void solve_strip(const cursor *c, int64_t taken, int64_t solved, int64_t rows)
{
    const int64_t row = first_row(c, solved, rows);
    const int64_t depth = solved - taken;
    const int64_t first_known = first_row(c, taken, depth);
    const tr_rows a = strip_of_a(c, row, rows, first_row(c, taken, depth + rows), depth + rows);
    tr_strip strip = {.solve = c->solve,
                      .a = columns_from(c, a, row),
                      .x = unknowns_from(c, row),
                      .rows = rows,
                      .panels = tr_ceil_div(c->cols, c->panel_cols)};
    if (depth) {
        const tr_panels known = unknowns_from(c, first_known);
        strip.known = c->known;
        c->loops->by_panels(&(tr_product){.sums = c->known,
                                          .a = columns_from(c, a, first_known),
                                          .rows = rows,
                                          .cols = strip.panels * c->panel_cols,
                                          .depth = depth},
                            &known);
    }
    substitution_of(c->solve->compute)(&strip);
}

// One column of the unknowns from `row` on, as a matrix of one row.
static tr_matrix column_from(const cursor *c, int64_t row, int64_t col)
{
    int64_t offset = col / c->panel_cols * c->x.stride + col % c->panel_cols * c->size;
    return (tr_matrix){unknowns_from(c, row).data, offset, 0, TR_PANEL_ROW_BYTES,
                       c->solve->compute};
}

typedef struct {
    const cursor *c;
    tr_product product;
    tr_matrix a;
} band_product;

static void multiply_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const band_product *band = context;
    const tr_product_loops *loops = band->c->loops;
    const tr_matrix factor = tr_transposed(tr_matrix_from(band->a, begin * SHARED_ROWS, 0));
    tr_product part = band->product;
    part.sums = columns_from(band->c, part.sums, begin * SHARED_ROWS);
    part.cols = tr_min64(end * SHARED_ROWS, part.cols) - begin * SHARED_ROWS;
    (tr_has_dense_rows(&band->a) ? loops->by_columns : loops->by_rows)(&part, &factor, NULL);
}

// Takes what the solved rows contribute off the next band. The product is transposed, so that its
// vectors run along a and are full however few the columns are.
static void take_off_solved(const cursor *c, int64_t solved, int64_t rows)
{
    const int64_t row = first_row(c, solved, rows);
    const int64_t first_known = first_row(c, 0, solved);
    const int64_t latest = first_row(c, solved - BAND, BAND);
    for (int64_t col = 0; col < c->cols; col++) {
        const tr_rows to = columns_from(c, tr_rows_from(c->transposed, col), latest);
        const tr_matrix from = column_from(c, latest, col);
        tr_fetch_matrix(&to, &from, 1, BAND);
    }
    const tr_matrix a = tr_matrix_from(c->of[TR_SOLVE_A], row, first_known);
    const tr_product product = {.sums = c->products,
                                .a = columns_from(c, c->transposed, first_known),
                                .rows = c->cols,
                                .cols = rows,
                                .depth = solved};
    const int64_t threads = tr_min64(c->threads, rows * solved * c->size / SHARED_BYTES);
    // With no scratch, it cannot fail.
    tr_parallel(tr_ceil_div(rows, SHARED_ROWS), tr_has_dense_rows(&a) ? (int)threads : 1, 0,
                multiply_rows, &(band_product){c, product, a});
    for (int64_t col = 0; col < c->cols; col++) {
        const tr_matrix sides = column_from(c, row, col);
        const tr_rows rest = columns_from(c, tr_rows_from(c->transposed, col), row);
        tr_fetch_matrix(&rest, &sides, 1, rows);
        tr_map_rows(TR_FN_sub, c->solve->compute,
                    (tr_rows[]){rest, rest, tr_rows_from(c->products, col)}, 1, rows, false);
        tr_store_matrix(&sides, &rest, 1, rows);
    }
}

static void solve_block(const cursor *c, int64_t band)
{
    c->loops->pack(&c->x, &c->of[TR_SOLVE_B], NULL, c->n, c->cols);
    for (int64_t taken = 0; taken < c->n; taken += band) {
        const int64_t end = tr_min64(taken + band, c->n);
        if (taken)
            take_off_solved(c, taken, end - taken);
        for (int64_t solved = taken; solved < end; solved += STRIP)
            solve_strip(c, taken, solved, tr_min64(STRIP, end - solved));
    }
    tr_rows panel = {c->x.data, TR_PANEL_ROW_BYTES, c->solve->compute, false};
    for (int64_t col = 0; col < c->cols; col += c->panel_cols, panel.data += c->x.stride) {
        const tr_matrix x = tr_matrix_from(c->of[TR_SOLVE_X], 0, col);
        tr_store_matrix(&x, &panel, c->n, tr_min64(c->panel_cols, c->cols - col));
    }
}

static void solve_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    const tr_tiling *tiling = &work->tiling;
    const tr_solve_params *solve = work->job->step->params;
    const tr_solve_layout layout = tr_solve_lay_out(work->job->step, tiling);
    const int last = work->job->step->operand[TR_SOLVE_X].rank - 1;
    const int64_t n = tiling->unit;
    const int64_t size = tr_dtype_size(solve->compute);
    char *bytes = scratch;
    cursor c = {.solve = solve,
                .loops = tr_product_loops_of(solve->compute),
                .n = n,
                .size = size,
                .panel_cols = TR_PANEL_ROW_BYTES / size,
                .threads = tiling->blocks == 1 ? tr_pool_threads() : 1,
                .x = {bytes, n * TR_PANEL_ROW_BYTES},
                .known = {bytes + layout.known, layout.row_bytes, solve->compute, false},
                .held_a = {bytes + layout.a, n * size, solve->compute, false},
                .transposed = {bytes + layout.transposed, n * size, solve->compute, false},
                .products = {bytes + layout.products, BAND * size, solve->compute, false}};
    tr_block block;
    TR_FOR_BLOCKS (index, &block, tiling, begin, end) {
        for (int i = 0; i < TR_SOLVE_VIEWS; i++)
            c.of[i] = tr_operand_matrix(work->job, i, block.offset[i], last - 1, last);
        c.cols = tr_block_extent(tiling, &block, 0);
        solve_block(&c, tiling->variant == TR_SOLVE_BANDS ? BAND : n);
    }
}

TR_CPU_STEP(solve)(const tr_job *job)
{
    return tr_run_blocks(job, solve_blocks);
}
