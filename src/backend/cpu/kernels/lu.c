// The LU step.
#include "plan/steps/lu.h"

#include "backend/cpu/kernels/product.h"

#include <math.h>

enum { DOUBLES = VEC_BYTES / sizeof(double), UPDATED_COLUMNS = 512 };

static const tr_product_loops *const loops = &TR_KERNEL(product_loops_f64);

typedef struct {
    int64_t n;
    tr_rows matrix;
    tr_rows columns; // of the band, from its diagonal down
    char *panels;
    int64_t *order; // the row of a that each row began as
    double sign;
} elimination;

static double *row_of(const tr_rows *rows, int64_t row)
{
    return (double *)tr_rows_from(*rows, row).data;
}

static tr_matrix part_from(const tr_rows *rows, int64_t row, int64_t col)
{
    return tr_matrix_from((tr_matrix){rows->data, 0, rows->stride, sizeof(double), TR_F64}, row,
                          col);
}

TR_INLINE void subtract_multiple(double *to, const double *from, double factor, int64_t count)
{
    int64_t i = 0;
    for (; i + DOUBLES <= count; i += DOUBLES)
        vec_store(to + i, (vu8)((vf64)vec_load(to + i) - (vf64)vec_load(from + i) * factor), false);
    for (; i < count; i++)
        to[i] -= from[i] * factor;
}

static void exchange(double *a, double *b, int64_t count, int64_t step)
{
    for (int64_t i = 0; i < count * step; i += step) {
        double held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

// Column k of the band that starts at `first`.
static void eliminate(elimination *e, int64_t first, int64_t width, int64_t k)
{
    const int64_t rows = e->n - first;
    double *column = row_of(&e->columns, k);
    int64_t best = k;
    double largest = fabs(column[k]);
    for (int64_t row = k + 1; row < rows; row++) {
        if (fabs(column[row]) > largest) {
            largest = fabs(column[row]);
            best = row;
        }
    }
    if (best != k) {
        double *top = row_of(&e->columns, 0);
        exchange(top + k, top + best, width, e->columns.stride / (int64_t)sizeof(double));
        exchange(row_of(&e->matrix, first + k), row_of(&e->matrix, first + best), e->n, 1);
        int64_t held = e->order[first + k];
        e->order[first + k] = e->order[first + best];
        e->order[first + best] = held;
        e->sign = -e->sign;
    }
    const double pivot = column[k];
    for (int64_t row = k + 1; row < rows && pivot != 0; row++)
        column[row] /= pivot;
    for (int64_t later = k + 1; later < width; later++) {
        double *other = row_of(&e->columns, later);
        subtract_multiple(other + k + 1, column + k + 1, other[k], rows - k - 1);
    }
}

// Finishes the band's rows of U, and takes its product from the rows below.
static void update_rest(const elimination *e, int64_t first)
{
    const int64_t end = first + TR_LU_BAND;
    const tr_panels panels = {e->panels, (int64_t)TR_LU_BAND * TR_PANEL_ROW_BYTES};
    const tr_rows lower = {(char *)(row_of(&e->matrix, end) + first), e->matrix.stride, TR_F64,
                           false};
    for (int64_t col = end; col < e->n; col += UPDATED_COLUMNS) {
        const int64_t cols = tr_min64(UPDATED_COLUMNS, e->n - col);
        for (int64_t row = first + 1; row < end; row++)
            for (int64_t k = first; k < row; k++)
                subtract_multiple(row_of(&e->matrix, row) + col, row_of(&e->matrix, k) + col,
                                  row_of(&e->matrix, row)[k], cols);
        const tr_matrix upper = part_from(&e->matrix, first, col);
        loops->pack(&panels, &upper, NULL, TR_LU_BAND, cols);
        vf64 *packed = (vf64 *)panels.data;
        for (int64_t v = 0; v < tr_ceil_div(cols, (int64_t)2 * DOUBLES) * 2 * TR_LU_BAND; v++)
            packed[v] = -packed[v];
        const tr_matrix rest = part_from(&e->matrix, end, col);
        loops->by_panels(
            &(tr_product){tr_rows_of(&rest), lower, e->n - end, cols, TR_LU_BAND, true}, &panels);
    }
}

// Copies a band to or from its columns. A small one is not worth a call.
static void move_band(const elimination *e, int64_t first, int64_t width, bool stores)
{
    const tr_matrix band = tr_transposed(part_from(&e->matrix, first, first));
    if (e->n > TR_LU_MOST_INVERTED && stores) {
        tr_store_matrix(&band, &e->columns, width, e->n - first);
    } else if (e->n > TR_LU_MOST_INVERTED) {
        tr_fetch_matrix(&e->columns, &band, width, e->n - first);
    } else {
        const tr_rows *side[] = {&e->columns, &e->matrix};
        for (int64_t row = 0; row < e->n; row++)
            for (int64_t col = 0; col < e->n; col++)
                row_of(side[stores], row)[col] = row_of(side[!stores], col)[row];
    }
}

static void factor(elimination *e)
{
    e->sign = 1;
    for (int64_t row = 0; row < e->n; row++)
        e->order[row] = row;
    for (int64_t first = 0; first < e->n; first += TR_LU_BAND) {
        const int64_t width = tr_min64(TR_LU_BAND, e->n - first);
        move_band(e, first, width, false);
        for (int64_t k = 0; k < width; k++)
            eliminate(e, first, width, k);
        move_band(e, first, width, true);
        if (first + width < e->n)
            update_rest(e, first);
    }
}

// An absent output has no data.
static void store(const tr_matrix *to, const tr_rows *from, int64_t order)
{
    if (to->data)
        tr_store_matrix(to, from, order, order);
}

static void store_determinant(const elimination *e, const tr_matrix of[])
{
    double sign = e->sign;
    double logarithm = 0;
    for (int64_t k = 0; k < e->n; k++) {
        double pivot = row_of(&e->matrix, k)[k];
        sign = pivot > 0 || sign == 0 ? sign : pivot < 0 ? -sign : 0;
        logarithm += log(fabs(pivot));
    }
    store(&of[TR_LU_SIGN], &(tr_rows){(char *)&sign, 0, TR_F64, false}, 1);
    store(&of[TR_LU_LOGARITHM], &(tr_rows){(char *)&logarithm, 0, TR_F64, false}, 1);
}

// Solves L U x = P. A row is a few whole vectors, whatever n is.
static void store_inverse(const elimination *e, const tr_matrix *to)
{
    enum { WIDTH = TR_LU_MOST_INVERTED };
    static const double identity[2 * WIDTH] = {[WIDTH] = 1};
    double x[WIDTH][WIDTH];
    for (int64_t row = 0; row < e->n; row++) {
        memcpy(x[row], identity + WIDTH - e->order[row], sizeof *x);
        for (int64_t k = 0; k < row; k++)
            subtract_multiple(x[row], x[k], row_of(&e->matrix, row)[k], WIDTH);
    }
    for (int64_t row = e->n - 1; row >= 0; row--) {
        const double *upper = row_of(&e->matrix, row);
        for (int64_t k = row + 1; k < e->n; k++)
            subtract_multiple(x[row], x[k], upper[k], WIDTH);
        for (int64_t col = 0; col < WIDTH; col++)
            x[row][col] /= upper[row];
    }
    store(to, &(tr_rows){(char *)x, sizeof *x, TR_F64, false}, e->n);
}

static void factor_matrix(elimination *e, const tr_job *job, const tr_block *block)
{
    const int last = job->step->operand[TR_LU_A].rank - 1;
    tr_matrix of[TR_LU_VIEWS];
    for (int i = 0; i < TR_LU_VIEWS; i++)
        of[i] = tr_operand_matrix(job, i, block->offset[i], last - 1, last);
    tr_fetch_matrix(&e->matrix, &of[TR_LU_A], e->n, e->n);
    factor(e);
    store(&of[TR_LU_FACTORS], &e->matrix, e->n);
    if (of[TR_LU_SIGN].data || of[TR_LU_LOGARITHM].data)
        store_determinant(e, of);
    if (of[TR_LU_INVERSE].data)
        store_inverse(e, &of[TR_LU_INVERSE]);
    for (int64_t row = 0; of[TR_LU_PERMUTATION].data && row < e->n; row++) {
        memset(row_of(&e->matrix, row), 0, (size_t)e->n * sizeof(double));
        row_of(&e->matrix, row)[e->order[row]] = 1;
    }
    store(&of[TR_LU_PERMUTATION], &e->matrix, e->n);
}

static void factor_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    const int64_t n = tr_lu_order(work->job->step);
    const tr_lu_layout layout = tr_lu_lay_out(n);
    char *bytes = scratch;
    elimination e = {.n = n,
                     .matrix = {bytes, layout.stride, TR_F64, false},
                     .columns = {bytes + layout.columns, layout.stride, TR_F64, false},
                     .panels = bytes + layout.panels,
                     .order = (int64_t *)(bytes + layout.order)};
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end) {
        tr_block each = block;
        for (int64_t i = 0; i < tr_block_extent(&work->tiling, &block, 0); i++) {
            factor_matrix(&e, work->job, &each);
            tr_block_shift(&work->tiling, &each, 0);
        }
    }
}

TR_CPU_STEP(lu)(const tr_job *job)
{
    return tr_run_blocks(job, factor_blocks);
}
