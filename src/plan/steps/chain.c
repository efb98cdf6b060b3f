#include "plan/steps/chain.h"

#include "plan/kinds.h"

enum { UNBUFFERED_BLOCK_BYTES = 96 << 10, LONG_ROW_POINTS = 128 };

// The inputs that no link reads after an output has been written.
static unsigned read_in_time(const tr_chain_params *chain)
{
    unsigned late = 0;
    bool has_written = false;
    for (const tr_link *link = chain->link; link < chain->link + chain->links; link++) {
        for (int i = 1; has_written && i <= tr_fns[link->map.fn].inputs; i++)
            if (link->place[i].kind == TR_PLACE_OPERAND)
                late |= 1U << link->place[i].index;
        has_written |= link->place[0].kind == TR_PLACE_OPERAND;
    }
    return ~late;
}

tr_status tr_chain(tr_plan *p, const tr_chain_params *chain, const tr_view *const operand[],
                   int outputs, int operands)
{
    tr_step_spec step = {.kind = TR_STEP_CHAIN,
                         .outputs = outputs,
                         .operands = operands,
                         .in_place = read_in_time(chain),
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

static unsigned packed_operands(const tr_step *step, const tr_tiling *tiling)
{
    const unsigned copied = copied_operands(step->params);
    const int outermost = tiling->variant == TR_CHAIN_ROWS ? tiling->nest.rank - 1 : 0;
    unsigned packed = 0;
    for (int i = 0; i < step->operands; i++)
        if (!tr_is_direct(tiling, i, tr_dtype_size(step->operand[i].dtype), outermost,
                          !(copied >> i & 1)))
            packed |= 1U << i;
    return packed;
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
    int inner = tiling->nest.rank - 1;
    bool has_rows = inner > 0 && tiling->nest.shape[inner] >= LONG_ROW_POINTS;
    tiling->variant = in_registers ? TR_CHAIN_REGISTERS
                      : has_rows   ? TR_CHAIN_ROWS
                                   : TR_CHAIN_BUFFERS;
    tiling->kernel = in_registers ? "fused in registers" : "fused in buffers";
    tr_grow_tile(tiling, inner, tiling->variant == TR_CHAIN_ROWS ? inner - 1 : 0,
                 TR_CHAIN_PIECE_BYTES / size);
    tiling->packed = packed_operands(step, tiling);
    if (in_registers && !tiling->packed && tiling->tile[inner] < tiling->nest.shape[inner])
        tr_grow_tile(tiling, inner, inner, tr_block_points(tiling, UNBUFFERED_BLOCK_BYTES / size));
    tiling->scratch = (int64_t)(chain->buffers + step->operands) * TR_CHAIN_PIECE_BYTES;
    tr_tiling_end(tiling);
}
