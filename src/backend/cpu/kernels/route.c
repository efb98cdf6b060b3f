// The route step: a line is cleared, added to and converted while it is in the cache.
#include "plan/steps/route.h"
#include "backend/cpu/kernels/matrix.h"
#include "backend/cpu/kernels/unaligned.h"

// The lines of a block.
static tr_matrix lines_of(const tr_work *work, const tr_block *block, int operand)
{
    const tr_view *view = &work->job->step->operand[operand];
    return (tr_matrix){work->job->data[operand], block->offset[operand],
                       tr_loop_stride(&work->tiling, operand, 0),
                       view->stride[view->rank - 1] * tr_dtype_size(view->dtype), view->dtype};
}

// Where they lie, if they are dense and have this dtype; or else a copy in `buffer`.
static tr_rows dense_rows(tr_matrix from, tr_dtype dtype, int64_t rows, int64_t cols, char *buffer)
{
    if (from.dtype == dtype && tr_has_dense_rows(&from))
        return tr_rows_of(&from);
    const tr_rows copy = {buffer, cols * tr_dtype_size(dtype), dtype, false};
    tr_fetch_matrix(&copy, &from, rows, cols);
    return copy;
}

TR_INLINE void add_values(bool is_f64, bool is_wide, const tr_job *job, char *sums, int64_t limit,
                          const char *values, const char *index, int64_t count)
{
    const int64_t size = is_f64 ? sizeof(double) : sizeof(float);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const int64_t entry = read_index(index + i * (is_wide ? 8 : 4), is_wide);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)limit, 0)) {
            tr_raise_bad_index(job->fault, entry, limit);
            continue;
        }
        char *to = sums + entry * size;
        if (is_f64)
            memcpy(to, &(double){READ(double, to) + READ(double, values + i * size)}, (size_t)size);
        else
            memcpy(to, &(float){READ(float, to) + READ(float, values + i * size)}, (size_t)size);
    }
}

static void add_chunk(const tr_job *job, tr_rows sums, int64_t limit, tr_rows values, tr_rows index,
                      int64_t rows, int64_t cols)
{
    for (int64_t row = 0; row < rows; row++) {
        char *to = tr_rows_from(sums, row).data;
        const char *from = tr_rows_from(values, row).data, *at = tr_rows_from(index, row).data;
        if (sums.dtype == TR_F64)
            add_values(true, index.dtype == TR_I64, job, to, limit, from, at, cols);
        else if (index.dtype == TR_I64)
            add_values(false, true, job, to, limit, from, at, cols);
        else
            add_values(false, false, job, to, limit, from, at, cols);
    }
}

static void route_block(const tr_work *work, const tr_block *block, char *scratch)
{
    const tr_view *view = work->job->step->operand;
    const int64_t limit = view[TR_ROUTE_OUT].shape[view->rank - 1];
    const int64_t count = view[TR_ROUTE_VALUES].shape[view->rank - 1];
    const int64_t rows = tr_block_extent(&work->tiling, block, 0);
    const tr_matrix out = lines_of(work, block, TR_ROUTE_OUT);
    const tr_matrix values = lines_of(work, block, TR_ROUTE_VALUES);
    const tr_matrix index = lines_of(work, block, TR_ROUTE_INDEX);
    const tr_dtype compute = tr_compute_dtype(out.dtype);
    const int64_t line_bytes = limit * tr_dtype_size(compute);
    const bool is_packed = work->tiling.packed >> TR_ROUTE_OUT & 1;
    const tr_rows sums = is_packed ? (tr_rows){scratch + 2 * (int64_t)TR_ROUTE_CHUNK_BYTES,
                                               line_bytes, compute, false}
                                   : tr_rows_of(&out);
    for (int64_t row = 0; row < rows; row++)
        memset(tr_rows_from(sums, row).data, 0, (size_t)line_bytes);
    for (int64_t first = 0, cols; first < count; first += cols) {
        cols = tr_min64(TR_ROUTE_CHUNK / rows, count - first);
        add_chunk(work->job, sums, limit,
                  dense_rows(tr_matrix_from(values, 0, first), compute, rows, cols, scratch),
                  dense_rows(tr_matrix_from(index, 0, first), index.dtype, rows, cols,
                             scratch + TR_ROUTE_CHUNK_BYTES),
                  rows, cols);
    }
    if (is_packed)
        tr_store_matrix(&out, &sums, rows, limit);
}

static void route_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        route_block(work, &block, scratch);
}

TR_CPU_STEP(route)(const tr_job *job)
{
    return tr_run_blocks(job, route_blocks);
}
