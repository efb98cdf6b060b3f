#include "plan/steps/solve.h"

#include "plan/kinds.h"
#include "plan/steps/matmul.h"

enum {
    SOLUTION_BYTES = 256 << 10, // half of a small second-level cache
    LEAST_COLUMNS = 4 * TR_MATMUL_TILE_COLUMNS,
    MOST_COLUMNS = 256,
    FEW_COLUMNS = 6,
    ROWS_PER_BYTE = 6, // what an element costs, against the time that one byte takes to arrive
};

tr_status tr_solve(tr_plan *p, const tr_solve_params *solve, const tr_view *x, const tr_view *a,
                   const tr_view *b)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SOLVE,
                                          .outputs = 1,
                                          .operands = TR_SOLVE_VIEWS,
                                          .in_place = 1U << TR_SOLVE_B,
                                          .operand = {x, a, b},
                                          .params = solve,
                                          .params_size = sizeof *solve});
}

static tr_solve_variant choose_variant(const tr_step *step)
{
    const tr_solve_params *solve = step->params;
    const tr_view *a = &step->operand[TR_SOLVE_A];
    const int last = a->rank - 1;
    bool streams = tr_dtype_in(a->dtype, TR_FLOATS) &&
                   tr_compute_dtype(a->dtype) == solve->compute &&
                   (a->stride[last] == 1 || a->stride[last - 1] == 1);
    return streams && step->operand[TR_SOLVE_X].shape[last] <= FEW_COLUMNS &&
                   a->shape[last] > 2 * (int64_t)TR_SOLVE_BAND_ROWS
               ? TR_SOLVE_BANDS
               : TR_SOLVE_STRIPS;
}

tr_solve_layout tr_solve_lay_out(const tr_step *step, const tr_tiling *tiling)
{
    const tr_solve_params *solve = step->params;
    const int64_t size = tr_dtype_size(solve->compute);
    const int64_t n = tiling->unit;
    const int64_t columns = tiling->tile[tiling->nest.rank - 1];
    const int64_t transposed = tiling->variant == TR_SOLVE_BANDS ? columns : 0;
    tr_solve_layout layout = {.row_bytes = tr_round_up(columns, TR_MATMUL_TILE_COLUMNS) * size};
    layout.known = n * layout.row_bytes;
    layout.a = layout.known + TR_MATMUL_TILE_ROWS * layout.row_bytes;
    layout.transposed = layout.a + TR_MATMUL_TILE_ROWS * n * size;
    layout.products = layout.transposed + transposed * n * size;
    layout.bytes = layout.products + transposed * TR_SOLVE_BAND_ROWS * size;
    return layout;
}

void tr_tile_solve(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_solve_params *solve = step->params;
    const tr_view *x = &step->operand[TR_SOLVE_X];
    const int last = x->rank - 1;
    const int64_t n = x->shape[last - 1];
    const int64_t k = x->shape[last];
    const int64_t size = tr_dtype_size(solve->compute);
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, TR_SOLVE_VIEWS, 3U << (last - 1));
    int64_t systems = tr_nest_count(nest);
    tr_nest_insert(nest, nest->rank, step->operand, last);
    nest->stride[TR_SOLVE_A][nest->rank - 1] = 0;

    int64_t elements = tr_capped_mul(systems * n, tr_max64(k, TR_MATMUL_TILE_COLUMNS));
    tr_tiling_begin(tiling, cores, tr_capped_mul(elements, n / ROWS_PER_BYTE + 2 * size));
    tiling->variant = choose_variant(step);
    tiling->kernel =
        tiling->variant == TR_SOLVE_BANDS ? "substitution by bands" : "substitution by strips";
    tiling->unit = n;
    tiling->packed = 1U << TR_SOLVE_X;
    int64_t most = tr_min64(tr_max64(SOLUTION_BYTES / size / n, LEAST_COLUMNS), MOST_COLUMNS);
    int64_t sharers = tr_ceil_div(tiling->threads, systems);
    int64_t parts = tr_round_up(tr_ceil_div(k, most), sharers);
    int64_t columns = tr_round_up(tr_ceil_div(k, parts), TR_MATMUL_TILE_COLUMNS);
    tiling->tile[nest->rank - 1] = tr_min64(columns, k);
    tiling->scratch = tr_solve_lay_out(step, tiling).bytes;
    tr_tiling_end(tiling);
}
