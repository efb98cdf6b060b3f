// A block's matrices are brought into dense buffers together, so that none has a cost of its own.
#include "backend/cpu/kernels/matmul_small.h"

#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/product.h"

enum { MATRICES, ROWS, COLUMNS, AXES };
enum { STAGE, A_BUFFER, B_BUFFER, SUMS, OTHER_SUMS };
_Static_assert(OTHER_SUMS + 1 == TR_MATMUL_SMALL_BUFFERS, "the tiling sizes the scratch");

typedef struct {
    const tr_job *job;
    const tr_tiling *tiling;
    tr_dtype compute;
    int64_t depth, chunk;
    int64_t stride[TR_MATMUL_VIEWS][AXES];
} small_work;

// A block's part of an operand.
typedef struct {
    char *data;
    const int64_t *stride;
    int64_t extent[AXES];
    tr_dtype dtype;
} stack;

static bool is_dense(const stack *s)
{
    int64_t bytes = tr_dtype_size(s->dtype);
    for (int axis = COLUMNS; axis >= 0; bytes *= s->extent[axis--])
        if (s->extent[axis] > 1 && s->stride[axis] != bytes)
            return false;
    return true;
}

static void convert(const stack *s, tr_rows to, tr_rows from)
{
    tr_convert_rows(&to, &from, 1, s->extent[MATRICES] * s->extent[ROWS] * s->extent[COLUMNS],
                    false);
}

// Elements that both move and convert pass through the stage.
static char *fetch(const stack *s, tr_dtype compute, char *to, char *stage)
{
    const bool converts = s->dtype != compute;
    char *dense = s->data;
    if (!converts || !is_dense(s)) {
        dense = converts ? stage : to;
        tr_move_box(&(tr_box){AXES, s->extent, tr_dtype_size(s->dtype)}, dense, NULL, s->data,
                    s->stride, false);
    }
    if (converts)
        convert(s, (tr_rows){.data = to, .dtype = compute},
                (tr_rows){.data = dense, .dtype = s->dtype});
    return to;
}

static void store(const stack *s, tr_dtype compute, char *from, char *stage)
{
    if (s->dtype != compute) {
        char *to = is_dense(s) ? s->data : stage;
        convert(s, (tr_rows){.data = to, .dtype = s->dtype},
                (tr_rows){.data = from, .dtype = compute});
        if (to == s->data)
            return;
        from = stage;
    }
    tr_move_box(&(tr_box){AXES, s->extent, tr_dtype_size(s->dtype)}, s->data, s->stride, from, NULL,
                false);
}

static stack stack_of(const small_work *work, const tr_block *block, int operand, int64_t rows,
                      int64_t cols)
{
    return (stack){work->job->data[operand] + block->offset[operand],
                   work->stride[operand],
                   {tr_block_extent(work->tiling, block, 2), rows, cols},
                   work->job->step->operand[operand].dtype};
}

// Points the batch at columns [k, k + depth) of a, and at those rows of b.
static void hold_factors(const small_work *work, const tr_block *block, int64_t k,
                         char *const buffer[], tr_batch *batch)
{
    const int64_t size = tr_dtype_size(work->compute);
    stack a = stack_of(work, block, TR_MATMUL_A, batch->rows, batch->depth);
    stack b = stack_of(work, block, TR_MATMUL_B, batch->depth, batch->cols);
    a.data += k * a.stride[COLUMNS];
    b.data += k * b.stride[ROWS];
    const int64_t dense[] = {batch->rows * batch->depth * size, batch->depth * size, size};
    const bool keeps_a = a.dtype == work->compute && (!batch->is_dots || a.stride[COLUMNS] == size);
    const bool keeps_b = b.dtype == work->compute && batch->is_dots && is_dense(&b);
    batch->a = keeps_a ? a.data : fetch(&a, work->compute, buffer[A_BUFFER], buffer[STAGE]);
    batch->b = keeps_b ? b.data : fetch(&b, work->compute, buffer[B_BUFFER], buffer[STAGE]);
    memcpy(batch->a_stride, keeps_a ? a.stride : dense, sizeof dense);
}

static void multiply_block(const small_work *work, const tr_block *block, char *const buffer[])
{
    tr_batch batch = {.count = tr_block_extent(work->tiling, block, 2),
                      .rows = tr_block_extent(work->tiling, block, 1),
                      .cols = tr_block_extent(work->tiling, block, 0)};
    if (work->job->data[TR_MATMUL_BIAS]) {
        const stack bias = stack_of(work, block, TR_MATMUL_BIAS, batch.rows, batch.cols);
        batch.addend = fetch(&bias, work->compute, buffer[OTHER_SUMS], buffer[STAGE]);
    }
    for (int64_t k = 0; k < work->depth; k += batch.depth, batch.addend = batch.sums) {
        batch.depth = tr_min64(work->chunk, work->depth - k);
        batch.is_dots = batch.cols == 1 && batch.depth * tr_dtype_size(work->compute) >= VEC_BYTES;
        batch.sums = buffer[batch.addend == buffer[SUMS] ? OTHER_SUMS : SUMS];
        hold_factors(work, block, k, buffer, &batch);
        tr_product_loops_of(work->compute)->by_batch(&batch);
    }
    const stack out = stack_of(work, block, TR_MATMUL_OUT, batch.rows, batch.cols);
    store(&out, work->compute, batch.sums, buffer[STAGE]);
}

static void multiply_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const small_work *work = context;
    char *buffer[TR_MATMUL_SMALL_BUFFERS];
    for (int i = 0; i < TR_MATMUL_SMALL_BUFFERS; i++)
        buffer[i] = (char *)scratch + i * (work->tiling->scratch / TR_MATMUL_SMALL_BUFFERS);
    tr_block block;
    tr_block_at(work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(work->tiling, &block))
        multiply_block(work, &block, buffer);
}

tr_status tr_multiply_small(const tr_job *job, const tr_tiling *tiling)
{
    const tr_view *a = &job->step->operand[TR_MATMUL_A];
    const int n = a->rank - 1;
    small_work work = {.job = job,
                       .tiling = tiling,
                       .compute = ((const tr_matmul_params *)job->step->params)->compute,
                       .depth = a->shape[n],
                       .chunk = tr_matmul_small_chunk(job->step)};
    for (int i = 0; i < TR_MATMUL_VIEWS; i++) {
        const tr_matrix m = tr_operand_matrix(job, i, 0, n - 1, n);
        work.stride[i][MATRICES] = tr_loop_stride(tiling, i, 2);
        work.stride[i][ROWS] = m.row_stride;
        work.stride[i][COLUMNS] = m.col_stride;
    }
    return tr_parallel(tiling->blocks, tiling->threads, (size_t)tiling->scratch, multiply_blocks,
                       &work);
}
