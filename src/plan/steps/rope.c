#include "plan/steps/rope.h"

#include "plan/kinds.h"

enum { STRIP_BYTES = 4 << 10, BLOCK_BYTES = 128 << 10, MATRIX_COST = 8 };

tr_status tr_rope(tr_plan *p, tr_rope_mode mode, const tr_view *out, const tr_view *x,
                  const tr_view *cos, const tr_view *sin, const tr_view *rotate)
{
    tr_rope_params rope = {mode};
    tr_view wide_cos = tr_expand(cos, x);
    tr_view wide_sin = tr_expand(sin, x);
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_ROPE,
                                          .outputs = 1,
                                          .operands = rotate ? 5 : 4,
                                          .in_place = 1U << TR_ROPE_X,
                                          .operand = {out, x, &wide_cos, &wide_sin, rotate},
                                          .params = &rope,
                                          .params_size = sizeof rope});
}

void tr_tile_rope(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_view *out = &step->operand[TR_ROPE_OUT];
    bool has_matrix = step->operands > TR_ROPE_ROTATE;
    int last = out->rank - 1;
    int64_t width = out->shape[last];
    int64_t size = tr_dtype_size(out->dtype);
    tr_nest_of(&tiling->nest, step->operand, TR_ROPE_ROTATE, 1U << last);
    int64_t cost = 4 * size * (has_matrix ? MATRIX_COST : 1);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(out), cost));
    tiling->kernel = has_matrix ? "matrix rows" : "rows";
    tiling->unit = width;
    for (int i = 0; i < TR_ROPE_ROTATE; i++)
        if (step->operand[i].stride[last] != 1)
            tiling->packed |= 1U << i;

    // Short strips under several heads keep their part of cos and sin in the first-level cache.
    int inner = tiling->nest.rank - 1;
    int64_t rows = tr_block_points(tiling, BLOCK_BYTES / size / width);
    bool shares_tables = inner > 0 && tiling->nest.stride[TR_ROPE_COS][inner - 1] == 0;
    bool is_buffered = tiling->packed || has_matrix;
    int64_t strip =
        tr_max64((shares_tables || is_buffered ? STRIP_BYTES : 4 * STRIP_BYTES) / size / width, 1);
    if (has_matrix)
        strip = tr_round_up(strip, TR_ROPE_MATRIX_ROWS);
    tr_grow_tile(tiling, inner, inner, tr_min64(rows, strip));
    tr_grow_tile(tiling, inner - 1, inner - 1, rows / tiling->tile[inner]);
    tiling->scratch = (has_matrix ? 6 : 4) * tr_rope_buffer_bytes(tiling);
    tr_tiling_end(tiling);
}
