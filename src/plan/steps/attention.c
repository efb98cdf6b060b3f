#include "plan/steps/attention.h"

#include "plan/steps/matmul.h"

enum { FEW_ROWS = 18, MOST_HEADS = 32, FLOAT_BYTES = sizeof(float) };

tr_status tr_attention(tr_plan *p, const tr_view *const view[TR_ATTENTION_VIEWS], float scale)
{
    tr_attention_params attention = {scale};
    tr_step_spec spec = {.kind = TR_STEP_ATTENTION,
                         .outputs = 1,
                         .operands = TR_ATTENTION_VIEWS,
                         .params = &attention,
                         .params_size = sizeof attention};
    for (int i = 0; i < TR_ATTENTION_VIEWS; i++)
        spec.operand[i] = view[i];
    return tr_add_step(p, &spec);
}

static int64_t width_of(const tr_step *step, int operand)
{
    return step->operand[operand].shape[TR_ATTENTION_LAST_AXIS];
}

void tr_attention_lay_out(const tr_step *step, const tr_tiling *tiling, tr_attention_layout *layout)
{
    const int64_t tile_row_bytes = (int64_t)TR_ATTENTION_KEYS * FLOAT_BYTES;
    int64_t rows = tiling->tile[tiling->nest.rank - 2] * tiling->tile[tiling->nest.rank - 1];
    layout->strip = tiling->variant == TR_ATTENTION_STREAMED ? rows : TR_MATMUL_TILE_ROWS;
    layout->query_stride =
        tr_round_up(width_of(step, TR_ATTENTION_QUERY), TR_MATMUL_TILE_COLUMNS) * FLOAT_BYTES;
    layout->sums_stride =
        tr_round_up(width_of(step, TR_ATTENTION_OUT), TR_MATMUL_TILE_COLUMNS) * FLOAT_BYTES;
    layout->query = 0;
    layout->sums = rows * layout->query_stride;
    layout->totals = layout->sums + rows * layout->sums_stride;
    layout->bias = layout->totals + rows * TR_MATMUL_TILE_COLUMNS * FLOAT_BYTES;
    layout->scores = layout->bias + rows * tile_row_bytes;
    layout->keys = layout->scores + layout->strip * tile_row_bytes;
    layout->values = layout->keys + TR_ATTENTION_KEYS * layout->query_stride;
    layout->bytes = layout->values + TR_ATTENTION_KEYS * layout->sums_stride;
}

void tr_tile_attention(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, TR_ATTENTION_VIEWS, ~0U << TR_ATTENTION_GROUP_AXIS);
    tr_nest_insert(nest, nest->rank, step->operand, TR_ATTENTION_ROW_AXIS);
    tr_nest_insert(nest, nest->rank, step->operand, TR_ATTENTION_GROUP_AXIS);
    int along_queries = nest->rank - 2;
    int along_heads = nest->rank - 1;
    nest->stride[TR_ATTENTION_KEY][along_queries] = 0;
    nest->stride[TR_ATTENTION_VALUE][along_queries] = 0;

    int64_t widths = width_of(step, TR_ATTENTION_QUERY) + width_of(step, TR_ATTENTION_OUT);
    int64_t keys = step->operand[TR_ATTENTION_KEY].shape[TR_ATTENTION_ROW_AXIS];
    tr_tiling_begin(tiling, cores,
                    tr_capped_mul(tr_nest_count(nest), tr_capped_mul(tr_max64(keys, 4), widths)));
    tiling->unit = width_of(step, TR_ATTENTION_OUT);
    int64_t heads = tr_min64(nest->shape[along_heads], MOST_HEADS);
    int64_t strips = TR_ATTENTION_ROWS / TR_MATMUL_TILE_ROWS / heads;
    int64_t queries = tr_min64(nest->shape[along_queries], strips * TR_MATMUL_TILE_ROWS);
    tiling->tile[along_heads] = heads;
    tiling->tile[along_queries] = queries;
    bool streams = heads * queries <= FEW_ROWS;
    tiling->variant = streams ? TR_ATTENTION_STREAMED : TR_ATTENTION_PACKED;
    tiling->kernel = streams ? "streamed keys" : "packed keys";
    tiling->packed = streams ? 0 : 1U << TR_ATTENTION_KEY | 1U << TR_ATTENTION_VALUE;
    tr_attention_layout layout;
    tr_attention_lay_out(step, tiling, &layout);
    tiling->scratch = layout.bytes;
    tr_tiling_end(tiling);
}
