#include "plan/steps/chain.h"

#include "plan/kinds.h"

enum { UNBUFFERED_BLOCK_BYTES = 96 << 10 };

tr_status tr_chain(tr_plan *p, const tr_chain_params *chain, const tr_view *const operand[],
                   int outputs, int operands)
{
    tr_step_spec step = {.kind = TR_STEP_CHAIN,
                         .outputs = outputs,
                         .operands = operands,
                         // An earlier output is written while later links still read the inputs.
                         .in_place = outputs == 1 ? ~0U : 0,
                         .params = chain,
                         .params_size = offsetof(tr_chain_params, link) +
                                        (size_t)chain->links * sizeof(tr_link)};
    for (int i = 0; i < operands; i++)
        step.operand[i] = operand[i];
    return tr_add_step(p, &step);
}

static int64_t widest_place(const tr_chain_params *chain)
{
    int64_t widest = 1;
    for (const tr_link *link = chain->link; link < chain->link + chain->links; link++)
        for (int i = 0; i <= tr_fns[link->map.fn].inputs; i++)
            widest = tr_max64(widest, tr_dtype_size(link->place[i].dtype));
    return widest;
}

static bool suits_registers(const tr_chain_params *chain)
{
#define ROW(name) [TR_FN_##name] = true,
    static const bool is_offered[TR_FN_COUNT] = {ROW(copy) TR_REGISTER_FUNCTIONS(ROW)};
    for (const tr_link *link = chain->link; link < chain->link + chain->links; link++)
        for (int i = 0; i <= tr_fns[link->map.fn].inputs; i++)
            if (!is_offered[link->map.fn] || link->place[i].dtype != TR_F32)
                return false;
    return true;
}

// The operands that a copy reads, which cannot stand as one repeated element.
static unsigned copied_operands(const tr_chain_params *chain)
{
    unsigned copied = 0;
    for (const tr_link *link = chain->link; link < chain->link + chain->links; link++)
        if (link->map.fn == TR_FN_copy && link->place[1].kind == TR_PLACE_OPERAND)
            copied |= 1U << link->place[1].index;
    return copied;
}

// An input is used where it lies if, within a block, it moves as the output does or not at all.
static unsigned packed_inputs(const tr_step *step, const tr_tiling *tiling)
{
    const tr_nest *nest = &tiling->nest;
    unsigned strays = 0;
    unsigned moves = copied_operands(step->params);
    for (int loop = 0; loop < nest->rank; loop++) {
        int64_t elements = nest->stride[0][loop] / tr_dtype_size(step->operand[0].dtype);
        if (tiling->tile[loop] == 1 && loop < nest->rank - 1)
            continue;
        for (int i = step->outputs; i < step->operands; i++) {
            int64_t stride = nest->stride[i][loop] / tr_dtype_size(step->operand[i].dtype);
            strays |= (unsigned)(stride != elements) << i;
            moves |= (unsigned)(stride != 0) << i;
        }
    }
    return strays & moves;
}

void tr_tile_chain(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_chain_params *chain = step->params;
    tr_nest_of(&tiling->nest, step->operand, step->operands, 0);
    int64_t size = widest_place(chain);
    tr_tiling_begin(
        tiling, cores,
        tr_capped_mul(tr_nest_count(&tiling->nest), size * (step->operands + chain->links)));
    bool in_registers = suits_registers(chain);
    tiling->variant = in_registers ? TR_CHAIN_REGISTERS : TR_CHAIN_BUFFERS;
    tiling->kernel = in_registers ? "fused in registers" : "fused in buffers";
    int inner = tiling->nest.rank - 1;
    tr_grow_tile(tiling, inner, 0, TR_CHAIN_PIECE_BYTES / size);
    tiling->packed = packed_inputs(step, tiling);
    if (in_registers && !tiling->packed && tiling->tile[inner] < tiling->nest.shape[inner])
        tr_grow_tile(tiling, inner, inner, tr_block_points(tiling, UNBUFFERED_BLOCK_BYTES / size));
    tiling->scratch = (int64_t)(chain->buffers + step->operands) * TR_CHAIN_PIECE_BYTES;
    tr_tiling_end(tiling);
}
