// The rope step: makes each strip's rows dense, and rotates them.
#include "backend/cpu/kernels/rope.h"

#include "backend/cpu/kernels/move.h"

#include <stdlib.h>

typedef struct {
    tr_work work;
    const tr_rope_loops *loops;
    char *matrix;
} rope_work;

// One thread's place in the work.
typedef struct {
    const tr_work *work;
    void (*rotate)(const tr_strips *strip);
    char *scratch;
    int64_t buffer_bytes;
    unsigned packed;
    const char *origin[TR_ROPE_ROTATE]; // of what each buffer holds, within a block
    tr_strips strip;
} cursor;

// Copies some rows of operand `i` into a dense buffer or, for the output, out of it.
static void move_rows(const cursor *c, int i, int64_t rows, char *data, char *buffer)
{
    const tr_view *view = &c->work->job->step->operand[i];
    tr_box box = {2, (int64_t[]){rows, c->strip.width}, tr_dtype_size(view->dtype)};
    int64_t stride[] = {tr_loop_stride(&c->work->tiling, i, 0),
                        view->stride[view->rank - 1] * box.size};
    if (i == TR_ROPE_OUT)
        tr_move_box(&box, data, stride, buffer, NULL, false);
    else
        tr_move_box(&box, buffer, NULL, data, stride, false);
}

static void prepare_operand(cursor *c, int i, char *data)
{
    if (c->origin[i] == data)
        return;
    c->origin[i] = data;
    tr_dtype dtype = c->work->job->step->operand[i].dtype;
    tr_rows *rows = &c->strip.operand[i];
    *rows = (tr_rows){data, tr_loop_stride(&c->work->tiling, i, 0), dtype, false};
    char *buffer = c->scratch + i * c->buffer_bytes;
    if (c->packed >> i & 1) {
        if (i != TR_ROPE_OUT)
            move_rows(c, i, rows->stride ? c->strip.rows : 1, data, buffer);
        rows->data = buffer;
        rows->stride = rows->stride ? c->strip.width * tr_dtype_size(dtype) : 0;
    }
}

static void rope_block(cursor *c, const tr_block *block)
{
    const tr_tiling *tiling = &c->work->tiling;
    int64_t strips = tr_block_extent(tiling, block, 1);
    c->strip.rows = tr_block_extent(tiling, block, 0);
    // A buffer holds one strip.
    c->strip.strips = c->packed || c->strip.mode == TR_ROPE_MATRIX ? 1 : strips;
    memset(c->origin, 0, sizeof c->origin);
    for (int64_t strip = 0; strip < strips; strip += c->strip.strips) {
        char *data[TR_ROPE_ROTATE];
        for (int i = 0; i < TR_ROPE_ROTATE; i++) {
            data[i] =
                c->work->job->data[i] + block->offset[i] + strip * tr_loop_stride(tiling, i, 1);
            prepare_operand(c, i, data[i]);
        }
        c->rotate(&c->strip);
        if (c->packed >> TR_ROPE_OUT & 1)
            move_rows(c, TR_ROPE_OUT, c->strip.rows, data[TR_ROPE_OUT],
                      c->strip.operand[TR_ROPE_OUT].data);
    }
}

// Some rows on or, if a block has several strips, some strips on.
static int64_t prefetch_distance(const tr_work *work, int i)
{
    const tr_tiling *tiling = &work->tiling;
    int inner = tiling->nest.rank - 1;
    int64_t rows = tr_ceil_div(PREFETCH_DISTANCE,
                               tiling->unit * tr_dtype_size(work->job->step->operand[i].dtype));
    if (inner == 0 || tiling->tile[inner - 1] == 1)
        return rows * tr_loop_stride(tiling, i, 0);
    return tr_ceil_div(rows, tiling->tile[inner]) * tr_loop_stride(tiling, i, 1);
}

static cursor start_cursor(const rope_work *shared, char *scratch)
{
    const tr_work *work = &shared->work;
    const tr_job *job = work->job;
    const tr_rope_params *rope = job->step->params;
    cursor c = {.work = work,
                .rotate = shared->loops->rotate,
                .scratch = scratch,
                .buffer_bytes = tr_rope_buffer_bytes(&work->tiling),
                .packed = work->tiling.packed,
                .strip = {.width = work->tiling.unit, .mode = rope->mode}};
    c.strip.streams = work->streams && !(c.packed >> TR_ROPE_OUT & 1);
    for (int i = 0; i < TR_ROPE_ROTATE; i++) {
        c.strip.strip_stride[i] = tr_loop_stride(&work->tiling, i, 1);
        c.strip.ahead[i] = prefetch_distance(work, i);
    }
    if (rope->mode == TR_ROPE_INTERLEAVE_HALF && job->data[TR_ROPE_OUT] == job->data[TR_ROPE_X])
        c.packed |= 1U << TR_ROPE_X;
    if (rope->mode == TR_ROPE_MATRIX) {
        c.strip.x_buffer = scratch + TR_ROPE_ROTATE * c.buffer_bytes;
        c.strip.product_buffer = c.strip.x_buffer + c.buffer_bytes;
        c.strip.matrix = shared->matrix;
    }
    return c;
}

static void rope_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    cursor c = start_cursor(context, scratch);
    const tr_work *work = c.work;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        rope_block(&c, &block);
    vec_fence(work->streams);
}

TR_CPU_STEP(rope)(const tr_job *job)
{
    bool is_double = job->step->operand[TR_ROPE_OUT].dtype == TR_F64;
    rope_work shared;
    tr_work_init(&shared.work, job);
    shared.loops = is_double ? &TR_KERNEL(rope_loops_f64) : &TR_KERNEL(rope_loops_f32);
    shared.matrix = NULL;
    if (job->step->operands > TR_ROPE_ROTATE) {
        shared.matrix = shared.loops->pack_matrix(&job->step->operand[TR_ROPE_ROTATE],
                                                  job->data[TR_ROPE_ROTATE]);
        if (!shared.matrix)
            return tr_fail(TR_NO_MEMORY, "rope", "no host memory for a copy of the matrix");
    }
    tr_status status = tr_run_work(&shared.work, rope_blocks, &shared);
    free(shared.matrix);
    return status;
}
