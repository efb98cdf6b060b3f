#include "plan/steps/map.h"

#include "plan/kinds.h"

enum {
    DIRECT_BLOCK_BYTES = 32 << 10,
    BUFFERED_BLOCK_BYTES = 4 << 10, // several such buffers stay in the first-level cache
    MOVED_BLOCK_BYTES = 16 << 10,   // a copy needs one at most
    SHORT_ROW_BYTES = 48,
    PAIR_BYTES = 64,
    DEAR_ROW_POINTS = 64,
    SMALL_PLANE_BYTES = 512,
    TRANSPOSED_RUN_BYTES = 128, // of a transposed input, read at a time
    TRANSPOSED_TILE_BYTES = 16 << 10,
    LARGE_TRANSPOSE_BYTES = 24 << 20, // of all operands
    HEAVY_COST = 12,
};

// Points `*in` at a view with out's shape, made in `room` if need be. A scalar is converted here,
// once, so that no kernel has to.
static tr_status prepare_input(tr_plan *p, const tr_view **in, tr_dtype compute, const tr_view *out,
                               tr_view *room)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see tr_fns[fn].inputs
    if ((*in)->rank == 0 && (*in)->dtype != compute &&
        p->slot[(*in)->slot]->kind == TR_SLOT_CONSTANT) {
        TR_TRY(tr_scalar(p, compute, tr_value_of(p, *in), room));
        *in = room;
    }
    if (!tr_same_shape(*in, out)) {
        *room = tr_expand(*in, out);
        *in = room;
    }
    return TR_OK;
}

tr_status tr_map(tr_plan *p, tr_fn fn, tr_dtype dtype, const tr_view *out, const tr_inputs *in)
{
    tr_map_params map = {fn, fn == TR_FN_copy ? out->dtype : tr_compute_dtype(dtype)};
    tr_step_spec step = {.kind = TR_STEP_MAP,
                         .outputs = 1,
                         .operands = 1 + tr_fns[fn].inputs,
                         .in_place = ~0U,
                         .operand = {out},
                         .params = &map,
                         .params_size = sizeof map};
    tr_view prepared[TR_MAX_INPUTS];
    for (int i = 0; i < tr_fns[fn].inputs; i++) {
        step.operand[1 + i] = in->view[i];
        TR_TRY(prepare_input(p, &step.operand[1 + i], map.compute, out, &prepared[i]));
    }
    return tr_add_step(p, &step);
}

tr_status tr_assign(tr_plan *p, const tr_view *out, const tr_view *in)
{
    return tr_map(p, TR_FN_copy, out->dtype, out, TR_INPUTS(in));
}

tr_status tr_fill(tr_plan *p, const tr_view *out, tr_number value)
{
    tr_view scalar;
    TR_TRY(tr_scalar(p, out->dtype, value, &scalar));
    return tr_assign(p, out, &scalar);
}

// The loop along which some input lies closer in memory than along the innermost, or -1.
static int find_transposed_loop(const tr_nest *nest)
{
    int inner = nest->rank - 1;
    for (int i = 1; i < nest->operands; i++) {
        int closest = inner;
        for (int loop = 0; loop < inner; loop++)
            if (nest->stride[i][loop] != 0 &&
                tr_abs64(nest->stride[i][loop]) < tr_abs64(nest->stride[i][closest]))
                closest = loop;
        if (closest != inner)
            return closest;
    }
    return -1;
}

bool tr_is_direct(const tr_tiling *tiling, int i, int64_t size, int outermost, bool may_repeat)
{
    bool is_dense = true;
    bool repeats = may_repeat;
    for (int loop = tiling->nest.rank - 1; loop >= outermost; loop--) {
        if (tiling->tile[loop] == 1)
            continue;
        is_dense &= tiling->nest.stride[i][loop] == size;
        repeats &= tiling->nest.stride[i][loop] == 0;
        size *= tiling->tile[loop];
    }
    return is_dense || repeats;
}

static unsigned packed_operands(const tr_step *step, const tr_tiling *tiling)
{
    const tr_map_params *map = step->params;
    int outermost = tiling->variant == TR_MAP_FLAT ? 0 : tiling->nest.rank - 1;
    unsigned packed = 0;
    for (int i = 0; i < step->operands; i++)
        if (!tr_is_direct(tiling, i, tr_dtype_size(step->operand[i].dtype), outermost,
                          map->fn != TR_FN_copy))
            packed |= 1U << i;
    return packed;
}

static bool needs_no_buffer(const tr_step *step, const tr_nest *nest)
{
    const tr_map_params *map = step->params;
    for (int i = 0; i < step->operands; i++) {
        tr_dtype dtype = step->operand[i].dtype;
        int64_t stride = nest->stride[i][nest->rank - 1];
        bool may_repeat = map->fn != TR_FN_copy || dtype == map->compute;
        if (tr_map_buffers(step, i) ||
            (stride != tr_dtype_size(dtype) && !(stride == 0 && may_repeat)))
            return false;
    }
    return true;
}

// A heavy function pays for the overlap at each row's ragged end, so its rows are worth joining if
// that takes no more than copying runs.
static bool has_dear_rows(const tr_step *step, const tr_nest *nest)
{
    int inner = nest->rank - 1;
    const tr_map_params *map = step->params;
    if (tr_fns[map->fn].cost == TR_LIGHT || nest->shape[inner] >= DEAR_ROW_POINTS)
        return false;
    for (int i = 0; i < step->operands; i++)
        if (nest->stride[i][inner] != tr_dtype_size(step->operand[i].dtype) &&
            (nest->stride[i][inner] || nest->stride[i][inner - 1]))
            return false;
    return true;
}

// A function's loop takes two vectors of the compute type at a time. For a copy or a conversion
// the narrowest operand decides, since its rows are the first to be shorter than a vector.
static bool has_short_rows(const tr_step *step, const tr_nest *nest)
{
    const tr_map_params *map = step->params;
    int inner = nest->rank - 1;
    if (inner == 0)
        return false;
    int64_t narrowest = TR_MAX_ELEMENT_SIZE;
    bool only_computes = map->fn != TR_FN_copy;
    for (int i = 0; i < step->operands; i++) {
        narrowest = tr_min64(narrowest, tr_dtype_size(step->operand[i].dtype));
        only_computes &= !tr_map_buffers(step, i);
    }
    int64_t cols = nest->shape[inner];
    return (map->fn != TR_FN_copy && cols < PAIR_BYTES / tr_dtype_size(map->compute)) ||
           (!only_computes && cols < SHORT_ROW_BYTES / narrowest) || has_dear_rows(step, nest) ||
           (inner > 1 && cols * nest->shape[inner - 1] < SMALL_PLANE_BYTES / narrowest);
}

// Returns the bytes of a tile. Main memory wants longer runs on both sides than a cache does.
static int64_t tile_transposed(tr_tiling *tiling, int loop, int64_t size)
{
    int inner = tiling->nest.rank - 1;
    bool is_large =
        tr_nest_count(&tiling->nest) > LARGE_TRANSPOSE_BYTES / size / tiling->nest.operands;
    int64_t points = TRANSPOSED_TILE_BYTES / size * (is_large ? 4 : 1);
    int64_t run = TRANSPOSED_RUN_BYTES / size * (is_large ? 2 : 1);
    tr_nest_move(&tiling->nest, loop, inner - 1);
    tr_grow_tile(tiling, inner, inner, points / tr_min64(tiling->nest.shape[inner - 1], run));
    tr_grow_tile(tiling, inner - 1, inner - 1, points / tiling->tile[inner]);
    return points * size;
}

static int64_t widest_element(const tr_step *step)
{
    const tr_map_params *map = step->params;
    int64_t widest = tr_dtype_size(map->compute);
    for (int i = 0; i < step->operands; i++)
        widest = tr_max64(widest, tr_dtype_size(step->operand[i].dtype));
    return widest;
}

void tr_tile_map(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_map_params *map = step->params;
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, step->operands, 0);
    int inner = nest->rank - 1;
    int64_t size = widest_element(step);
    // Light work on one dense row runs at the speed of a core's own cache, which is hard to share.
    int64_t cost = tr_fns[map->fn].cost == TR_HEAVY ? HEAVY_COST * size
                   : inner                          ? size * step->operands
                                                    : size;
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_nest_count(nest), cost));
    int64_t buffer_bytes = BUFFERED_BLOCK_BYTES;
    int transposed = find_transposed_loop(nest);
    if (has_short_rows(step, nest)) {
        tiling->kernel = "short rows";
        tiling->variant = TR_MAP_FLAT;
        bool moves_bits = map->fn == TR_FN_copy && step->operand[0].dtype == step->operand[1].dtype;
        buffer_bytes = moves_bits ? MOVED_BLOCK_BYTES : buffer_bytes;
        tr_grow_tile(tiling, inner, 0, buffer_bytes / size);
    } else if (transposed >= 0) {
        tiling->kernel = "transposed tiles";
        tiling->variant = TR_MAP_TRANSPOSED;
        buffer_bytes = tile_transposed(tiling, transposed, size);
    } else {
        buffer_bytes = needs_no_buffer(step, nest) ? 0 : buffer_bytes;
        tiling->kernel = buffer_bytes ? "buffered rows" : "rows";
        int64_t bytes = buffer_bytes ? buffer_bytes : DIRECT_BLOCK_BYTES;
        tr_grow_tile(tiling, inner, inner - 1,
                     tr_block_points(tiling, bytes >> __builtin_ctzll(size)));
    }
    if (buffer_bytes) {
        tiling->packed = packed_operands(step, tiling);
        tiling->scratch = 2 * buffer_bytes * step->operands;
    }
    tr_tiling_end(tiling);
}
