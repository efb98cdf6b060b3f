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
    tr_dtype compute, dot_factors;
    int64_t depth, chunk;
    int64_t stride[TR_MATMUL_VIEWS][AXES];
} small_work;

// One thread's place in the work.
typedef struct {
    const small_work *work;
    char *buffer[TR_MATMUL_SMALL_BUFFERS];
    tr_block block;
    tr_batch batch;
    tr_strided held_b; // what its buffer came from
} cursor;

static tr_strided part_of(const cursor *c, int operand, int64_t rows, int64_t cols)
{
    const tr_job *job = c->work->job;
    return (tr_strided){job->data[operand] + c->block.offset[operand],
                        AXES,
                        {c->batch.count, rows, cols},
                        c->work->stride[operand],
                        job->step->operand[operand].dtype};
}

// Whether the loops can use b or out where it lies.
static bool is_ready(const cursor *c, const tr_strided *s, tr_dtype dtype)
{
    return s->dtype == dtype && tr_is_dense_box(s) &&
           (c->batch.is_dots || c->batch.cols * tr_dtype_size(s->dtype) % VEC_BYTES == 0);
}

static void hold_a(cursor *c, int64_t k)
{
    tr_batch *batch = &c->batch;
    const int64_t size = tr_dtype_size(batch->factors);
    const int64_t dense[] = {batch->rows * batch->depth * size, batch->depth * size, size};
    tr_strided a = part_of(c, TR_MATMUL_A, batch->rows, batch->depth);
    a.data += k * a.stride[COLUMNS];
    const bool stays = a.dtype == batch->factors && (!batch->is_dots || a.stride[COLUMNS] == size);
    batch->a =
        stays ? a.data : tr_fetch_box(&a, batch->factors, c->buffer[A_BUFFER], c->buffer[STAGE]);
    memcpy(batch->a_stride, stays ? a.stride : dense, sizeof dense);
}

static void hold_b(cursor *c, int64_t k)
{
    tr_strided b = part_of(c, TR_MATMUL_B, c->batch.depth, c->batch.cols);
    b.data += k * b.stride[ROWS];
    if (b.data == c->held_b.data && memcmp(b.extent, c->held_b.extent, sizeof b.extent) == 0)
        return;
    c->held_b = b;
    c->batch.b = is_ready(c, &b, c->batch.factors)
                     ? b.data
                     : tr_fetch_box(&b, c->batch.factors, c->buffer[B_BUFFER], c->buffer[STAGE]);
}

static void multiply_block(cursor *c)
{
    const small_work *work = c->work;
    tr_batch *batch = &c->batch;
    batch->count = tr_block_extent(work->tiling, &c->block, 2);
    batch->rows = tr_block_extent(work->tiling, &c->block, 1);
    batch->cols = tr_block_extent(work->tiling, &c->block, 0);
    batch->addend = NULL;
    if (work->job->data[TR_MATMUL_BIAS]) {
        const tr_strided bias = part_of(c, TR_MATMUL_BIAS, batch->rows, batch->cols);
        batch->addend = tr_fetch_box(&bias, work->compute, c->buffer[OTHER_SUMS], c->buffer[STAGE]);
    }
    const tr_strided out = part_of(c, TR_MATMUL_OUT, batch->rows, batch->cols);
    for (int64_t k = 0; k < work->depth; k += batch->depth, batch->addend = batch->sums) {
        batch->depth = tr_min64(work->chunk, work->depth - k);
        batch->is_dots =
            batch->cols == 1 && batch->depth * tr_dtype_size(work->compute) >= VEC_BYTES;
        batch->factors = batch->is_dots ? work->dot_factors : work->compute;
        batch->sums = k + batch->depth == work->depth && is_ready(c, &out, work->compute)
                          ? out.data
                          : c->buffer[batch->addend == c->buffer[SUMS] ? OTHER_SUMS : SUMS];
        hold_a(c, k);
        hold_b(c, k);
        tr_product_loops_of(work->compute)->by_batch(batch);
    }
    if (batch->sums != out.data)
        tr_store_box(&out, work->compute, batch->sums, c->buffer[STAGE]);
}

static void multiply_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    cursor c = {.work = context};
    const tr_tiling *tiling = c.work->tiling;
    for (int i = 0; i < TR_MATMUL_SMALL_BUFFERS; i++)
        c.buffer[i] = (char *)scratch + i * (tiling->scratch / TR_MATMUL_SMALL_BUFFERS);
    TR_FOR_BLOCKS (index, &c.block, tiling, begin, end)
        multiply_block(&c);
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
    const bool are_halves = work.compute == TR_F32 && tr_dtype_in(a->dtype, TR_HALVES) &&
                            a->dtype == job->step->operand[TR_MATMUL_B].dtype;
    work.dot_factors = are_halves ? a->dtype : work.compute;
    for (int i = 0; i < TR_MATMUL_VIEWS; i++) {
        const tr_matrix m = tr_operand_matrix(job, i, 0, n - 1, n);
        work.stride[i][MATRICES] = tr_loop_stride(tiling, i, 2);
        work.stride[i][ROWS] = m.row_stride;
        work.stride[i][COLUMNS] = m.col_stride;
    }
    return tr_parallel(tiling->blocks, tiling->threads, (size_t)tiling->scratch, multiply_blocks,
                       &work);
}
