// The chain step: runs the map loops one after another on blocks that fit the first-level cache.
#include "backend/cpu/kernels/chain.h"
#include "backend/cpu/kernels/move.h"

// One thread's place in the work.
typedef struct {
    const tr_work *work;
    const tr_chain_params *chain;
    char *scratch;
    tr_block block;
    int64_t length; // of the block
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
        c->operand[i] =
            (tr_rows){piece(c, c->chain->buffers + i), 0, step->operand[i].dtype, repeats};
        c->fetched |= (unsigned)(is_input && !is_packed && !repeats) << i;
    }
    c->streamed = c->work->streams ? ~0U : 0;
    for (const tr_link *link = c->chain->link; link < c->chain->link + c->chain->links; link++)
        for (int i = 1; i <= tr_fns[link->map.fn].inputs; i++)
            if (link->place[i].kind == TR_PLACE_OPERAND)
                c->streamed &= ~(1U << link->place[i].index);
}

static void locate_operands(cursor *c)
{
    const tr_nest *nest = &c->work->tiling.nest;
    int64_t last_length = c->length;
    c->length = 1;
    for (int loop = 0; loop < nest->rank; loop++)
        c->length *= c->block.extent[loop];
    for (int i = 0; i < nest->operands; i++) {
        char *address = c->work->job->data[i] + c->block.offset[i];
        if (!(c->work->tiling.packed >> i & 1)) {
            c->operand[i].data = address;
        } else if (address != c->packed_from[i] || c->length != last_length) {
            tr_box box = {nest->rank, c->block.extent, tr_dtype_size(c->operand[i].dtype)};
            tr_move_box(&box, c->operand[i].data, NULL, address, nest->stride[i], false);
            c->packed_from[i] = address;
        }
    }
}

// Memory would stand idle while the links compute, so each asks for its share of what follows the
// block in each input.
static void prefetch_share(const cursor *c, int64_t first, int64_t count)
{
    for (unsigned rest = c->fetched; rest; rest &= rest - 1) {
        const tr_rows *input = &c->operand[__builtin_ctz(rest)];
        int64_t size = tr_dtype_size(input->dtype);
        int64_t end = (c->length + first + count) * size;
        for (int64_t at = (c->length + first) * size; at < end; at += CACHE_LINE)
            vec_prefetch(input->data, at);
    }
}

TR_INLINE tr_rows rows_at(const cursor *c, const tr_place *place)
{
    if (place->kind == TR_PLACE_OPERAND)
        return c->operand[place->index];
    bool is_number = place->kind == TR_PLACE_NUMBER;
    return (tr_rows){is_number ? (char *)place->number : piece(c, place->index), 0, place->dtype,
                     is_number};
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
        tr_map_rows(link->map.fn, link->map.compute, rows, 1, c->length, streams);
    else if (rows[0].dtype != rows[1].dtype)
        tr_convert_rows(&rows[0], &rows[1], 1, c->length, streams);
    else if (rows[0].data != rows[1].data)
        move_run(rows[0].data, rows[1].data, c->length * tr_dtype_size(rows[0].dtype), streams);
}

static void run_links(const cursor *c)
{
    int64_t share = tr_ceil_div(c->length, c->chain->links);
    for (int k = 0; k < c->chain->links; k++) {
        prefetch_share(c, k * share, share);
        run_link(c, &c->chain->link[k]);
    }
}

// For what the machine left of a block, which is less than a vector.
static void run_links_from(cursor c, int64_t done)
{
    c.length -= done;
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
    tr_block_at(&c.work->tiling, first, &c.block);
    for (int64_t index = first; index < end; index++, tr_block_next(&c.work->tiling, &c.block)) {
        locate_operands(&c);
        if (!in_registers) {
            run_links(&c);
            continue;
        }
        int64_t done = tr_run_machine(&machine, c.length);
        if (done < c.length)
            run_links_from(c, done);
    }
    vec_fence(c.work->streams);
}

TR_CPU_STEP(chain)(const tr_job *job)
{
    return tr_run_blocks(job, chain_blocks);
}
