// The bag step. Names, sizes and rows that are not dense pass through the scratch.
#include "backend/cpu/kernels/bag.h"
#include "backend/cpu/kernels/vec.h"
#include "plan/ends.h"

enum { NEAR_BYTES = 256 << 10 }; // a table this small needs no prefetching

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
    const bool is_list = view->rank == 1; // which is faster to store as one row
    tr_store_matrix(&part, &joined, is_list ? 1 : block->extent[0],
                    is_list ? block->extent[0] : cols);
}

static void join_block(const tr_work *work, const tr_block *block, tr_bag_block *b, char *scratch)
{
    const tr_matrix out = tr_operand_matrix(work->job, TR_BAG_OUT, block->offset[0], 0, 1);
    const int64_t row_bytes = b->cols * tr_dtype_size(out.dtype);
    const bool is_direct = tr_has_dense_rows(&out) || b->cols == 1;
    b->values = is_direct ? tr_rows_of(&out) : (tr_rows){scratch, row_bytes, out.dtype, false};
    b->streams = is_direct && work->streams &&
                 ((uintptr_t)b->values.data | b->values.stride | row_bytes) % VEC_BYTES == 0;
    (out.dtype == TR_F64 ? TR_KERNEL(join_bags_f64) : TR_KERNEL(join_bags_f32))(b);
    if (!is_direct)
        store_part(work, block, TR_BAG_OUT, scratch, out.dtype);
    store_part(work, block, TR_BAG_NAMES, b->names, TR_I64);
    store_part(work, block, TR_BAG_SIZES, b->sizes, TR_I64);
}

static void bag_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    const tr_job *job = work->job;
    const tr_matrix table = tr_operand_matrix(job, TR_BAG_TABLE, 0, 0, 1);
    tr_bag_block b = {.params = *(const tr_bag_params *)job->step->params,
                      .fault = job->fault,
                      .index = tr_list_of(job, TR_BAG_INDEX),
                      .ends = tr_list_of(job, TR_BAG_ENDS),
                      .factors = tr_list_of(job, TR_BAG_FACTORS),
                      .rows = job->step->operand[TR_BAG_TABLE].shape[0],
                      .names = (int64_t *)scratch + TR_BAG_BLOCK_POINTS};
    b.sizes = b.names + TR_BAG_BLOCK_POINTS;
    if (tr_capped_mul(b.rows, tr_abs64(table.row_stride)) > NEAR_BYTES)
        b.prefetched = b.index.count;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end) {
        b.table = tr_matrix_from(table, 0, block.origin[1]);
        b.first = block.origin[0];
        b.bags = block.extent[0];
        b.cols = block.extent[1];
        join_block(work, &block, &b, scratch);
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
