// The chain step: runs the map loops one after another on blocks that fit the first-level cache.
#include "backend/cpu/kernels/chain.h"
#include "backend/cpu/kernels/move.h"

// One thread's place in the work.
typedef struct {
    const tr_work *work;
    const tr_chain_params *chain;
    char *scratch;
    tr_block block;
    int64_t rows, cols; // of the block
    tr_rows operand[TR_MAX_OPERANDS];
    const char *packed_from[TR_MAX_OPERANDS]; // so that a block of input that recurs is packed once
    unsigned fetched;                         // the inputs that are read where they lie, in order
    unsigned streamed;                        // the outputs that are written around the cache
} cursor;

static char *piece(const cursor *c, int index)
{
    return c->scratch + (int64_t)index * TR_CHAIN_PIECE_BYTES;
}

static void begin(cursor *c)
{
    const tr_step *step = c->work->job->step;
    const tr_tiling *tiling = &c->work->tiling;
    for (int i = 0; i < step->operands; i++) {
        bool is_input = i >= step->outputs;
        bool is_packed = tiling->packed >> i & 1;
        bool repeats = is_input && !is_packed && tr_loop_stride(tiling, i, 0) == 0;
        c->operand[i] = (tr_rows){piece(c, c->chain->buffers + i), tr_loop_stride(tiling, i, 1),
                                  step->operand[i].dtype, repeats};
        c->fetched |= (unsigned)(c->work->outgrows_core && is_input && !is_packed && !repeats) << i;
    }
    c->streamed = c->work->streams ? ~tiling->packed : 0;
    for (const tr_link *link = c->chain->link; link < c->chain->link + c->chain->links; link++)
        for (int i = 1; i <= tr_fns[link->map.fn].inputs; i++)
            if (link->place[i].kind == TR_PLACE_OPERAND)
                c->streamed &= ~(1U << link->place[i].index);
}

static char *address_of(const cursor *c, int i)
{
    return c->work->job->data[i] + c->block.offset[i];
}

static tr_box box_of(const cursor *c, int i)
{
    return (tr_box){c->work->tiling.nest.rank, c->block.extent, tr_dtype_size(c->operand[i].dtype)};
}

static void measure_block(cursor *c)
{
    const tr_tiling *tiling = &c->work->tiling;
    int64_t rows = tiling->variant == TR_CHAIN_ROWS ? tr_block_extent(tiling, &c->block, 1) : 1;
    int64_t cols = 1;
    for (int depth = 0; depth < (tiling->variant == TR_CHAIN_ROWS ? 1 : tiling->nest.rank); depth++)
        cols *= tr_block_extent(tiling, &c->block, depth);
    if (rows != c->rows || cols != c->cols)
        memset(c->packed_from, 0, sizeof c->packed_from);
    c->rows = rows;
    c->cols = cols;
}

static void locate_operands(cursor *c)
{
    const tr_nest *nest = &c->work->tiling.nest;
    for (int i = 0; i < nest->operands; i++) {
        char *address = address_of(c, i);
        if (!(c->work->tiling.packed >> i & 1)) {
            c->operand[i].data = address;
            continue;
        }
        tr_box box = box_of(c, i);
        c->operand[i].stride = c->cols * box.size;
        if (i >= c->work->job->step->outputs && address != c->packed_from[i])
            tr_move_box(&box, c->operand[i].data, NULL, address, nest->stride[i], false);
        c->packed_from[i] = address;
    }
}

static void unpack_outputs(const cursor *c)
{
    const tr_tiling *tiling = &c->work->tiling;
    for (int i = 0; i < c->work->job->step->outputs; i++) {
        tr_box box = box_of(c, i);
        if (tiling->packed >> i & 1)
            tr_move_box(&box, address_of(c, i), tiling->nest.stride[i], c->operand[i].data, NULL,
                        false);
    }
}

// Memory would stand idle while the links compute, so each asks for its share of what follows the
// block in each input.
static void prefetch_share(const cursor *c, int64_t first, int64_t count)
{
    const tr_tiling *tiling = &c->work->tiling;
    bool is_whole_rows =
        tiling->variant == TR_CHAIN_ROWS && c->cols == tiling->nest.shape[tiling->nest.rank - 1];
    for (unsigned rest = c->fetched; rest; rest &= rest - 1) {
        const tr_rows *input = &c->operand[__builtin_ctz(rest)];
        int64_t size = tr_dtype_size(input->dtype);
        int64_t next = is_whole_rows ? c->rows * input->stride : c->cols * size;
        for (int64_t row = 0; row < c->rows; row++, next += input->stride)
            for (int64_t at = first * size; at < (first + count) * size; at += CACHE_LINE)
                vec_prefetch(input->data, next + at);
    }
}

TR_INLINE tr_rows rows_at(const cursor *c, const tr_place *place)
{
    if (place->kind == TR_PLACE_OPERAND)
        return c->operand[place->index];
    if (place->kind == TR_PLACE_NUMBER)
        return (tr_rows){(char *)place->number, 0, place->dtype, true};
    return (tr_rows){piece(c, place->index), c->cols * tr_dtype_size(place->dtype), place->dtype,
                     false};
}

static void run_link(const cursor *c, const tr_link *link)
{
    tr_rows rows[1 + TR_MAX_INPUTS];
    rows[0] = rows_at(c, &link->place[0]);
    rows[1] = rows_at(c, &link->place[1]);
    for (int i = 2; i <= tr_fns[link->map.fn].inputs; i++)
        rows[i] = rows_at(c, &link->place[i]);
    bool streams =
        link->place[0].kind == TR_PLACE_OPERAND && (c->streamed >> link->place[0].index & 1);
    if (link->map.fn != TR_FN_copy)
        tr_map_rows(link->map.fn, link->map.compute, rows, c->rows, c->cols, streams);
    else if (rows[0].dtype != rows[1].dtype)
        tr_convert_rows(&rows[0], &rows[1], c->rows, c->cols, streams);
    else if (rows[0].data != rows[1].data)
        for (int64_t row = 0; row < c->rows; row++)
            move_run(rows[0].data + row * rows[0].stride, rows[1].data + row * rows[1].stride,
                     c->cols * tr_dtype_size(rows[0].dtype), streams);
}

static void run_links(const cursor *c)
{
    int64_t share = tr_ceil_div(c->cols, c->chain->links);
    for (int k = 0; k < c->chain->links; k++) {
        prefetch_share(c, k * share, share);
        run_link(c, &c->chain->link[k]);
    }
}

// For what the machine left of a block, which is less than a vector.
static void run_links_from(cursor c, int64_t done)
{
    c.cols -= done;
    for (int i = 0; i < c.work->tiling.nest.operands; i++)
        c.operand[i].data += c.operand[i].repeats ? 0 : done * (int64_t)sizeof(float);
    run_links(&c);
}

static void chain_blocks(const void *context, int64_t first, int64_t end, void *scratch)
{
    cursor c = {.work = context, .scratch = scratch};
    c.chain = c.work->job->step->params;
    begin(&c);
    bool in_registers = c.work->tiling.variant == TR_CHAIN_REGISTERS;
    tr_machine machine;
    if (in_registers)
        tr_build_machine(&machine, c.chain, c.operand, scratch, c.streamed);
    TR_FOR_BLOCKS (index, &c.block, &c.work->tiling, first, end) {
        measure_block(&c);
        locate_operands(&c);
        int64_t done = in_registers ? tr_run_machine(&machine, c.cols) : 0;
        if (done == 0)
            run_links(&c);
        else if (done < c.cols)
            run_links_from(c, done);
        unpack_outputs(&c);
    }
    vec_fence(c.work->streams);
}

TR_CPU_STEP(chain)(const tr_job *job)
{
    return tr_run_blocks(job, chain_blocks);
}
