// The distance step. A block is measured into the scratch, and then stored.
#include "backend/cpu/kernels/distance.h"
#include "plan/pairs.h"

#include <math.h>

static tr_norm_kind kind_of(double order)
{
    static const double orders[TR_NORM_POWERS] = {0, INFINITY, 1, 0.5, 2, 3};
    tr_norm_kind kind = 0;
    while (kind < TR_NORM_POWERS && orders[kind] != order)
        kind++;
    return kind;
}

// The root of an order below 1 would magnify the errors of f32.
static tr_measure *choose_measure(const tr_tiling *tiling, const tr_pairing *b)
{
    if (tiling->variant == TR_DISTANCE_ALONG)
        return TR_KERNEL(measure_along);
    bool is_wide = b->side[0].dtype == TR_F64 || (b->kind == TR_NORM_POWERS && b->order < 1);
    return is_wide ? TR_KERNEL(measure_across_f64) : TR_KERNEL(measure_across_f32);
}

static tr_matrix matrix_of(const tr_work *work, const tr_block *block, int operand)
{
    return (tr_matrix){
        work->job->data[operand], block->offset[operand], tr_loop_stride(&work->tiling, operand, 1),
        tr_loop_stride(&work->tiling, operand, 0), work->job->step->operand[operand].dtype};
}

static void store_pairs(const tr_job *job, const tr_pairing *b, tr_rows results, int64_t first_row,
                        int64_t first_col)
{
    const int64_t side = job->step->operand[TR_DISTANCE_A].shape[0];
    const tr_matrix pairs = tr_operand_matrix(job, TR_DISTANCE_PAIRS, 0, 0, 0);
    for (int64_t row = 0; row < b->rows && row + b->diagonal < b->cols; row++) {
        const int64_t col = tr_max64(row + b->diagonal, 0);
        const tr_matrix to =
            tr_matrix_from(pairs, 0, tr_place_of_pair(side, first_row + row, first_col + col));
        tr_rows from = tr_rows_from(results, row);
        from.data += col * tr_dtype_size(from.dtype);
        tr_store_matrix(&to, &from, 1, b->cols - col);
    }
}

static void measure_block(const tr_work *work, const tr_block *block, tr_pairing *b)
{
    const tr_view *operand = work->job->step->operand;
    const int64_t *origin = block->origin + work->tiling.nest.rank - 1;
    const bool is_square = operand[TR_DISTANCE_OUT].slot == TR_NO_SLOT;
    b->rows = tr_block_extent(&work->tiling, block, 1);
    b->cols = tr_block_extent(&work->tiling, block, 0);
    b->diagonal = is_square ? origin[-1] - origin[0] + 1 : -b->rows;
    if (b->diagonal >= b->cols)
        return;
    const bool turns = tr_loop_stride(&work->tiling, TR_DISTANCE_A, 0) != 0 ||
                       tr_loop_stride(&work->tiling, TR_DISTANCE_B, 1) != 0;
    for (int i = TR_DISTANCE_A; i <= TR_DISTANCE_B; i++) {
        const int side = (i == TR_DISTANCE_B) != turns;
        b->side[side] = matrix_of(work, block, i);
        b->step[side] = operand[i].stride[operand[i].rank - 1] * tr_dtype_size(operand[i].dtype);
    }
    const tr_rows results = choose_measure(&work->tiling, b)(b);
    const tr_matrix out = matrix_of(work, block, TR_DISTANCE_OUT);
    if (is_square)
        store_pairs(work->job, b, results, origin[-1], origin[0]);
    else
        tr_store_matrix(&out, &results, b->rows, b->cols);
}

static void measure_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    const tr_distance_params *distance = work->job->step->params;
    const tr_view *a = &work->job->step->operand[TR_DISTANCE_A];
    tr_pairing b = {.kind = kind_of(distance->order),
                    .order = distance->order,
                    .length = a->shape[a->rank - 1],
                    .scratch = scratch};
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        measure_block(work, &block, &b);
}

TR_CPU_STEP(distance)(const tr_job *job)
{
    return tr_run_blocks(job, measure_blocks);
}
