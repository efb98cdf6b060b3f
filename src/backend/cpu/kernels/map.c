// The map step: brings each block's operands into a form that a loop takes, and runs the loop.
#include "plan/steps/map.h"
#include "backend/cpu/kernels/map_table.h"
#include "backend/cpu/kernels/move.h"
#include "backend/fault.h"

enum { MAX_OPERANDS = 1 + TR_MAX_INPUTS, SMALL_LIGHT_ROW = 4096, SMALL_HEAVY_ROW = 1536 };
enum { TRUTH_CHUNK = 1024 };

// One thread's place in the work.
typedef struct {
    const tr_work *work;
    char *scratch;
    int64_t buffer_bytes;
    tr_block block;
    int64_t rows, cols;
    tr_rows operand[MAX_OPERANDS];
    // Where each input came from, so that one which blocks share is prepared once.
    const char *origin[MAX_OPERANDS];
} cursor;

static tr_dtype dtype_of(const cursor *c, int i)
{
    return c->work->job->step->operand[i].dtype;
}

static char *address_of(const cursor *c, int i)
{
    return c->work->job->data[i] + c->block.offset[i];
}

static tr_box box_of(const cursor *c, int i)
{
    return (tr_box){c->work->tiling.nest.rank, c->block.extent, tr_dtype_size(dtype_of(c, i))};
}

static bool is_packed(const cursor *c, int i)
{
    return c->work->tiling.packed >> i & 1;
}

typedef enum { FOR_PACKING, FOR_CONVERTING } buffer_use;

static tr_rows buffer_rows(const cursor *c, int i, buffer_use use, tr_dtype dtype)
{
    char *data = c->scratch + (2 * (int64_t)i + use) * c->buffer_bytes;
    return (tr_rows){data, c->cols * tr_dtype_size(dtype), dtype, false};
}

// The operand's block as rows in its own dtype: where it lies, or the buffer that packs it.
static tr_rows rows_of(const cursor *c, int i)
{
    const tr_tiling *tiling = &c->work->tiling;
    if (is_packed(c, i))
        return buffer_rows(c, i, FOR_PACKING, dtype_of(c, i));
    return (tr_rows){address_of(c, i), tr_loop_stride(tiling, i, 1), dtype_of(c, i),
                     i > 0 && tr_loop_stride(tiling, i, 0) == 0};
}

static tr_rows convert_input(const cursor *c, int i, tr_rows from, tr_dtype compute)
{
    tr_rows to = buffer_rows(c, i, FOR_CONVERTING, compute);
    to.repeats = from.repeats;
    to.stride = from.stride == 0 ? 0 : from.repeats ? tr_dtype_size(compute) : to.stride;
    tr_convert_rows(&to, &from, from.stride == 0 ? 1 : c->rows, from.repeats ? 1 : c->cols, false);
    return to;
}

static void prepare_input(cursor *c, int i)
{
    const tr_map_params *map = c->work->job->step->params;
    if (c->origin[i] == address_of(c, i))
        return;
    c->origin[i] = address_of(c, i);
    c->operand[i] = rows_of(c, i);
    if (is_packed(c, i)) {
        tr_box box = box_of(c, i);
        tr_move_box(&box, c->operand[i].data, NULL, c->origin[i], c->work->tiling.nest.stride[i],
                    false);
    }
    if (tr_map_buffers(c->work->job->step, i))
        c->operand[i] = convert_input(c, i, c->operand[i], map->compute);
}

static bool has_zero(const tr_rows *in, int64_t rows, int64_t cols)
{
    int64_t size = tr_dtype_size(in->dtype);
    rows = in->stride ? rows : 1;
    cols = in->repeats ? 1 : cols;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t col = 0; col < cols; col += TRUTH_CHUNK) {
            char truth[TRUTH_CHUNK];
            int64_t count = tr_min64(cols - col, TRUTH_CHUNK);
            const tr_rows from = {in->data + row * in->stride + col * size, 0, in->dtype, false};
            tr_convert_rows(&(tr_rows){truth, 0, TR_BOOL, false}, &from, 1, count, false);
            if (memchr(truth, 0, (size_t)count))
                return true;
        }
    }
    return false;
}

static void map_block(cursor *c)
{
    const tr_step *step = c->work->job->step;
    const tr_map_params *map = step->params;
    for (int i = 1; i < step->operands; i++)
        prepare_input(c, i);
    if (tr_divides(map->fn, map->compute) && has_zero(&c->operand[2], c->rows, c->cols))
        tr_raise(c->work->job->fault, TR_FAULT_ZERO_DIVISOR, 0, 0);
    tr_rows out = rows_of(c, 0);
    bool streams = c->work->streams && !is_packed(c, 0);
    if (map->fn == TR_FN_copy) {
        tr_convert_rows(&out, &c->operand[1], c->rows, c->cols, streams);
    } else if (tr_map_buffers(step, 0)) {
        c->operand[0] = buffer_rows(c, 0, FOR_CONVERTING, map->compute);
        tr_map_rows(map->fn, map->compute, c->operand, c->rows, c->cols, false);
        tr_convert_rows(&out, &c->operand[0], c->rows, c->cols, streams);
    } else {
        c->operand[0] = out;
        tr_map_rows(map->fn, map->compute, c->operand, c->rows, c->cols, streams);
    }
    if (is_packed(c, 0)) {
        tr_box box = box_of(c, 0);
        tr_move_box(&box, address_of(c, 0), c->work->tiling.nest.stride[0], out.data, NULL, false);
    }
}

// Processors write dense runs best, and can stream only those, so an input transposed into many
// rows is packed first, and so is any scattered one if the output is large.
static void copy_block(cursor *c)
{
    const tr_nest *nest = &c->work->tiling.nest;
    const tr_rows out = rows_of(c, 0), in = rows_of(c, 1);
    if (in.repeats && !c->work->tiling.scratch &&
        tr_fill_rows(&out, &in, c->rows, c->cols, c->work->streams))
        return;
    tr_box box = box_of(c, 0);
    bool transposes = c->work->tiling.variant == TR_MAP_TRANSPOSED && c->rows > 4;
    bool packs = (c->work->streams || transposes) && is_packed(c, 1) && !is_packed(c, 0);
    if (packs)
        prepare_input(c, 1);
    tr_move_box(&box, address_of(c, 0), nest->stride[0],
                packs ? c->operand[1].data : address_of(c, 1), packs ? NULL : nest->stride[1],
                c->work->streams);
}

static void measure_block(cursor *c)
{
    const tr_tiling *tiling = &c->work->tiling;
    int64_t cols = tr_block_extent(tiling, &c->block, 0);
    int64_t rows = tr_block_extent(tiling, &c->block, 1);
    if (tiling->variant == TR_MAP_FLAT) {
        for (int depth = 1; depth < tiling->nest.rank; depth++)
            cols *= tr_block_extent(tiling, &c->block, depth);
        rows = 1;
    }
    if (rows != c->rows || cols != c->cols)
        memset(c->origin, 0, sizeof c->origin);
    c->rows = rows;
    c->cols = cols;
}

static void map_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    cursor c;
    c.work = context;
    c.scratch = scratch;
    c.rows = c.cols = 0;
    const tr_job *job = c.work->job;
    c.buffer_bytes = (int)c.work->tiling.scratch / (2 * job->step->operands);
    const tr_map_params *map = job->step->params;
    bool moves_bits = map->fn == TR_FN_copy && dtype_of(&c, 0) == dtype_of(&c, 1);
    TR_FOR_BLOCKS (index, &c.block, &c.work->tiling, begin, end) {
        measure_block(&c);
        (moves_bits ? copy_block : map_block)(&c);
    }
    vec_fence(c.work->streams);
}

// False if no loop takes the row as it is.
static bool copy_small_row(const tr_rows *out, const tr_rows *in, int64_t count)
{
    if (in->repeats)
        return in->dtype == out->dtype && tr_fill_rows(out, in, 1, count, false);
    if (in->dtype == out->dtype)
        move_run(out->data, in->data, count * tr_dtype_size(out->dtype), false);
    else
        tr_convert_rows(out, in, 1, count, false);
    return true;
}

// The short cut for most small calls: one block, which is one row that needs no buffer.
static bool map_small_row(const tr_job *job)
{
    const tr_step *step = job->step;
    const tr_map_params *map = step->params;
    int64_t count = tr_count(&step->operand[0]);
    if (count > (tr_fns[map->fn].cost == TR_LIGHT ? SMALL_LIGHT_ROW : SMALL_HEAVY_ROW) ||
        tr_divides(map->fn, map->compute))
        return false;
    tr_rows operand[MAX_OPERANDS];
    int i = 0;
    do {
        const tr_view *view = &step->operand[i];
        bool is_dense = true;
        bool repeats = i > 0;
        for (int64_t axis = view->rank - 1, stride = 1; axis >= 0; stride *= view->shape[axis--]) {
            is_dense &= view->stride[axis] == stride || view->shape[axis] == 1;
            repeats &= view->stride[axis] == 0;
        }
        if (!(is_dense || repeats) || tr_map_buffers(step, i))
            return false;
        operand[i] = (tr_rows){job->data[i], 0, view->dtype, repeats && !is_dense};
    } while (i++ < tr_fns[map->fn].inputs);
    if (map->fn == TR_FN_copy)
        return copy_small_row(&operand[0], &operand[1], count);
    tr_map_rows(map->fn, map->compute, operand, 1, count, false);
    return true;
}

// An operator that copies self to out before it updates out may be given one tensor as both.
static bool copies_onto_itself(const tr_job *job)
{
    const tr_map_params *map = job->step->params;
    const tr_view *view = job->step->operand;
    return map->fn == TR_FN_copy && job->data[0] == job->data[1] &&
           view[0].dtype == view[1].dtype &&
           memcmp(view[0].stride, view[1].stride, (size_t)view[0].rank * sizeof(int64_t)) == 0;
}

TR_CPU_STEP(map)(const tr_job *job)
{
    if (copies_onto_itself(job) || map_small_row(job))
        return TR_OK;
    return tr_run_blocks(job, map_blocks);
}
