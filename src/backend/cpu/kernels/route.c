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

// A row of a chunk. Value i goes `entry * stride + i * step` bytes past `sums`.
typedef struct {
    char *sums;
    const char *values, *index;
    int64_t count, limit, stride, step;
} row;

TR_INLINE void add_row(bool is_f64, bool is_wide, tr_fault *fault, row r)
{
    const int64_t size = is_f64 ? sizeof(double) : sizeof(float);
#pragma GCC unroll 4
    for (int64_t i = 0; i < r.count; i++, r.sums += r.step) {
        const int64_t entry = read_index(r.index + i * (is_wide ? 8 : 4), is_wide);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)r.limit, 0)) {
            tr_raise_bad_index(fault, entry, r.limit);
            continue;
        }
        char *to = r.sums + entry * r.stride;
        if (is_f64)
            memcpy(to, &(double){READ(double, to) + READ(double, r.values + i * size)},
                   (size_t)size);
        else
            memcpy(to, &(float){READ(float, to) + READ(float, r.values + i * size)}, (size_t)size);
    }
}

// The chunk's rows are its lines or, across them, its places.
static void add_chunk(const tr_work *work, const tr_matrix *sums, tr_matrix values, tr_matrix index,
                      int64_t lines, int64_t places, char *scratch)
{
    const tr_view *out = &work->job->step->operand[TR_ROUTE_OUT];
    const bool is_across = work->tiling.variant == TR_ROUTE_ACROSS;
    const int64_t rows = is_across ? places : lines, cols = is_across ? lines : places;
    const tr_rows from =
        dense_rows(is_across ? tr_transposed(values) : values, sums->dtype, rows, cols, scratch);
    const tr_rows at = dense_rows(is_across ? tr_transposed(index) : index, index.dtype, rows, cols,
                                  scratch + TR_ROUTE_CHUNK_BYTES);
    for (int64_t i = 0; i < rows; i++) {
        row r = {
            tr_matrix_start(sums),     tr_rows_from(from, i).data, tr_rows_from(at, i).data, cols,
            out->shape[out->rank - 1], sums->col_stride,           sums->row_stride};
        if (!is_across) {
            r.sums += i * r.step;
            r.step = 0;
        }
        if (sums->dtype == TR_F64)
            add_row(true, index.dtype == TR_I64, work->job->fault, r);
        else if (index.dtype == TR_I64)
            add_row(false, true, work->job->fault, r);
        else
            add_row(false, false, work->job->fault, r);
    }
}

// Its rows or its columns are dense.
static void clear(tr_matrix sums, int64_t rows, int64_t cols)
{
    const int64_t size = tr_dtype_size(sums.dtype);
    if (sums.col_stride != size)
        clear(tr_transposed(sums), cols, rows);
    else if (sums.row_stride == cols * size)
        memset(tr_matrix_start(&sums), 0, (size_t)(rows * cols * size));
    else
        for (int64_t i = 0; i < rows; i++)
            memset(tr_matrix_start(&sums) + i * sums.row_stride, 0, (size_t)(cols * size));
}

static void route_block(const tr_work *work, const tr_block *block, char *scratch)
{
    const tr_view *view = work->job->step->operand;
    const int64_t limit = view[TR_ROUTE_OUT].shape[view->rank - 1];
    const int64_t count = view[TR_ROUTE_VALUES].shape[view->rank - 1];
    const int64_t lines = tr_block_extent(&work->tiling, block, 0);
    const tr_matrix out = lines_of(work, block, TR_ROUTE_OUT);
    const tr_matrix values = lines_of(work, block, TR_ROUTE_VALUES);
    const tr_matrix index = lines_of(work, block, TR_ROUTE_INDEX);
    const tr_dtype compute = tr_compute_dtype(out.dtype);
    const int64_t size = tr_dtype_size(compute);
    const tr_matrix packed = {scratch, 2 * (int64_t)TR_ROUTE_CHUNK_BYTES, limit * size, size,
                              compute};
    const tr_matrix *sums = work->tiling.packed >> TR_ROUTE_OUT & 1 ? &packed : &out;
    clear(*sums, lines, limit);
    for (int64_t first = 0, places; first < count; first += places) {
        places = tr_min64(TR_ROUTE_CHUNK / lines, count - first);
        add_chunk(work, sums, tr_matrix_from(values, 0, first), tr_matrix_from(index, 0, first),
                  lines, places, scratch);
    }
    if (sums == &packed) {
        const tr_rows rows = tr_rows_of(sums);
        tr_store_matrix(&out, &rows, lines, limit);
    }
}

static void route_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        route_block(work, &block, scratch);
}

TR_CPU_STEP(route)(const tr_job *job)
{
    return tr_run_blocks(job, route_blocks);
}
