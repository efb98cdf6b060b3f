// The solve step. The unknowns stay packed as the panels of product.h, so that what the solved rows
// contribute to the next strip is one matrix product.
#include "backend/cpu/kernels/solve.h"

enum { STRIP = TR_MATMUL_TILE_ROWS };

typedef struct {
    const tr_solve_params *solve;
    const tr_product_loops *loops;
    int64_t n, size, cols;
    int64_t panel_cols;
    tr_panels x;
    tr_rows held_a, known;
    tr_matrix of[TR_SOLVE_VIEWS];
} cursor;

static tr_substitute *substitution_of(tr_dtype compute)
{
    static tr_substitute *const by_dtype[] = {[TR_F32] = TR_KERNEL(substitute_f32),
                                              [TR_F64] = TR_KERNEL(substitute_f64),
                                              [TR_C64] = TR_KERNEL(substitute_c64),
                                              [TR_C128] = TR_KERNEL(substitute_c128)};
    return by_dtype[compute];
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

static void solve_strip(const cursor *c, int64_t solved, int64_t rows)
{
    const bool is_upper = c->solve->is_upper;
    const int64_t row = is_upper ? c->n - solved - rows : solved;
    const int64_t first_solved = is_upper ? row + rows : 0;
    const tr_rows a = strip_of_a(c, row, rows, is_upper ? row : 0, solved + rows);
    tr_strip strip = {.solve = c->solve,
                      .a = columns_from(c, a, row),
                      .x = unknowns_from(c, row),
                      .rows = rows,
                      .panels = tr_ceil_div(c->cols, c->panel_cols)};
    if (solved) {
        const tr_panels known = unknowns_from(c, first_solved);
        strip.known = c->known;
        c->loops->by_panels(&(tr_product){.sums = c->known,
                                          .a = columns_from(c, a, first_solved),
                                          .rows = rows,
                                          .cols = strip.panels * c->panel_cols,
                                          .depth = solved},
                            &known);
    }
    substitution_of(c->solve->compute)(&strip);
}

static void solve_block(const cursor *c)
{
    c->loops->pack(&c->x, &c->of[TR_SOLVE_B], NULL, c->n, c->cols);
    for (int64_t solved = 0; solved < c->n; solved += STRIP)
        solve_strip(c, solved, tr_min64(STRIP, c->n - solved));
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
    const int last = work->job->step->operand[TR_SOLVE_X].rank - 1;
    const int64_t n = tiling->unit;
    const int64_t size = tr_dtype_size(solve->compute);
    const int64_t row_bytes =
        tr_round_up(tiling->tile[tiling->nest.rank - 1], TR_MATMUL_TILE_COLUMNS) * size;
    char *known = (char *)scratch + n * row_bytes;
    cursor c = {.solve = solve,
                .loops = tr_product_loops_of(solve->compute),
                .n = n,
                .size = size,
                .panel_cols = TR_PANEL_ROW_BYTES / size,
                .x = {scratch, n * TR_PANEL_ROW_BYTES},
                .known = {known, row_bytes, solve->compute, false},
                .held_a = {known + STRIP * row_bytes, n * size, solve->compute, false}};
    tr_block block;
    tr_block_at(tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(tiling, &block)) {
        for (int i = 0; i < TR_SOLVE_VIEWS; i++)
            c.of[i] = tr_operand_matrix(work->job, i, block.offset[i], last - 1, last);
        c.cols = tr_block_extent(tiling, &block, 0);
        solve_block(&c);
    }
}

tr_status TR_KERNEL(cpu_solve)(const tr_job *job)
{
    return tr_run_blocks(job, solve_blocks);
}
