// The bag step. A block is joined in the scratch, in the compute type, and then stored.
#include "backend/cpu/kernels/bag.h"
#include "backend/cpu/kernels/vec.h"
#include "plan/ends.h"

static void store_part(const tr_work *work, const tr_block *block, int operand, void *from,
                       tr_dtype dtype)
{
    const tr_view *view = &work->job->step->operand[operand];
    if (view->slot == TR_NO_SLOT || (view->rank == 1 && block->origin[1] > 0))
        return;
    const int64_t cols = view->rank == 1 ? 1 : block->extent[1];
    const tr_matrix whole = tr_operand_matrix(work->job, operand, 0, 0, view->rank - 1);
    const tr_matrix part = tr_matrix_from(whole, block->origin[0], block->origin[1]);
    const tr_rows joined = {from, cols * tr_dtype_size(dtype), dtype, false};
    const tr_rows out = tr_rows_of(&part);
    if (tr_has_dense_rows(&part) && out.stride == cols * tr_dtype_size(out.dtype))
        tr_convert_rows(&out, &joined, 1, block->extent[0] * cols, work->streams);
    else
        tr_store_matrix(&part, &joined, block->extent[0], cols);
}

static void bag_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    const tr_job *job = work->job;
    const tr_matrix table = tr_operand_matrix(job, TR_BAG_TABLE, 0, 0, 1);
    const tr_dtype compute = tr_compute_dtype(table.dtype);
    tr_bag_block b = {.params = *(const tr_bag_params *)job->step->params,
                      .fault = job->fault,
                      .index = tr_list_of(job, TR_BAG_INDEX),
                      .ends = tr_list_of(job, TR_BAG_ENDS),
                      .factors = tr_list_of(job, TR_BAG_FACTORS),
                      .rows = job->step->operand[TR_BAG_TABLE].shape[0],
                      .values = scratch,
                      .names = (int64_t *)scratch + TR_BAG_BLOCK_POINTS};
    b.sizes = b.names + TR_BAG_BLOCK_POINTS;
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block)) {
        b.table = tr_matrix_from(table, 0, block.origin[1]);
        b.first = block.origin[0];
        b.bags = block.extent[0];
        b.cols = block.extent[1];
        (compute == TR_F32 ? TR_KERNEL(join_bags_f32) : TR_KERNEL(join_bags_f64))(&b);
        store_part(work, &block, TR_BAG_OUT, b.values, compute);
        store_part(work, &block, TR_BAG_NAMES, b.names, TR_I64);
        store_part(work, &block, TR_BAG_SIZES, b.sizes, TR_I64);
    }
    vec_fence(work->streams);
}

TR_CPU_STEP(bag)(const tr_job *job)
{
    const tr_list ends = tr_list_of(job, TR_BAG_ENDS);
    const int64_t count = job->step->operand[TR_BAG_INDEX].shape[0];
    for (int64_t bag = 0, first = 0; bag < ends.count; bag++) {
        int64_t end = tr_listed(&ends, bag);
        if (!tr_is_good_end(first, end, count)) {
            tr_raise_bad_index(job->fault, tr_blamed_for_end(first, end), count + 1);
            return TR_OK;
        }
        first = end;
    }
    return tr_run_blocks(job, bag_blocks);
}
