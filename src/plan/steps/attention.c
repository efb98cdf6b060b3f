#include "plan/steps/attention.h"

#include "plan/kinds.h"
#include "plan/steps/matmul.h"

#include <string.h>

enum { MOST_HEADS = 32, FLOAT_BYTES = sizeof(float) };
enum { FEW_BLOCKS = 16, FEW_KEYS = 2 * TR_ATTENTION_KEYS, MOST_SEGMENTS = 16 };

tr_status tr_attention(tr_plan *p, const tr_view *const view[TR_ATTENTION_VIEWS],
                       const tr_attention_params *attention)
{
    tr_step_spec spec = {.kind = TR_STEP_ATTENTION,
                         .outputs = TR_ATTENTION_QUERY,
                         .operands = TR_ATTENTION_VIEWS,
                         .params = attention,
                         .params_size = sizeof *attention};
    for (int i = 0; i < TR_ATTENTION_VIEWS; i++)
        spec.operand[i] = view[i];
    return tr_add_step(p, &spec);
}

void tr_attention_nest_views(const tr_step *step, int query, int kept, tr_view *views)
{
    memcpy(views, step->operand, (size_t)step->operands * sizeof *views);
    if (views[kept].slot == TR_NO_SLOT)
        return;
    views[kept] = views[query];
    views[kept].dtype = TR_U8;
    views[kept].shape[TR_ATTENTION_LAST_AXIS] = views[query + 1].shape[TR_ATTENTION_ROW_AXIS];
    tr_make_dense(&views[kept]);
}

static int64_t width_of(const tr_step *step, int operand)
{
    return step->operand[operand].shape[TR_ATTENTION_LAST_AXIS];
}

void tr_attention_lay_out(const tr_step *step, const tr_tiling *tiling, tr_attention_layout *layout)
{
    const int64_t tile_row_bytes = (int64_t)TR_ATTENTION_KEYS * FLOAT_BYTES;
    int64_t rows = tiling->tile[tiling->nest.rank - 2] * tiling->tile[tiling->nest.rank - 1];
    layout->strip = tiling->variant == TR_ATTENTION_PACKED ? TR_MATMUL_TILE_ROWS : rows;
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

// The keys become segments that threads can share.
static void split_keys(const tr_step *step, int64_t keys, tr_tiling *tiling)
{
    tr_nest *nest = &tiling->nest;
    tr_nest_insert(nest, 0, step->operand, TR_ATTENTION_ROW_AXIS);
    nest->shape[0] = keys;
    for (int i = 0; i < TR_ATTENTION_VIEWS; i++)
        nest->stride[i][0] = 0;
    tiling->tile[0] = tr_round_up(tr_ceil_div(keys, MOST_SEGMENTS), TR_ATTENTION_KEYS);
    tiling->variant = TR_ATTENTION_SPLIT;
}

void tr_tile_attention(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"packed keys", "streamed keys", "split keys"};
    tr_nest *nest = &tiling->nest;
    tr_view views[TR_ATTENTION_VIEWS];
    tr_attention_nest_views(step, TR_ATTENTION_QUERY, TR_ATTENTION_KEPT, views);
    tr_nest_of(nest, views, TR_ATTENTION_VIEWS, ~0U << TR_ATTENTION_GROUP_AXIS);
    tr_nest_insert(nest, nest->rank, views, TR_ATTENTION_ROW_AXIS);
    tr_nest_insert(nest, nest->rank, views, TR_ATTENTION_GROUP_AXIS);
    nest->stride[TR_ATTENTION_KEY][nest->rank - 2] = 0;
    nest->stride[TR_ATTENTION_VALUE][nest->rank - 2] = 0;

    int64_t rows = tr_nest_count(nest);
    int64_t widths = width_of(step, TR_ATTENTION_QUERY) + width_of(step, TR_ATTENTION_OUT);
    int64_t keys = step->operand[TR_ATTENTION_KEY].shape[TR_ATTENTION_ROW_AXIS];
    tr_tiling_begin(tiling, cores, tr_capped_mul(rows, tr_capped_mul(tr_max64(keys, 4), widths)));
    tiling->unit = width_of(step, TR_ATTENTION_OUT);
    int64_t heads = tr_min64(nest->shape[nest->rank - 1], MOST_HEADS);
    int64_t all_queries = nest->shape[nest->rank - 2];
    int64_t most = TR_ATTENTION_ROWS / TR_MATMUL_TILE_ROWS / heads * TR_MATMUL_TILE_ROWS;
    int64_t queries = tr_min64(tr_even_part(all_queries, most, TR_MATMUL_TILE_ROWS), all_queries);
    tiling->variant =
        heads * queries <= TR_MATMUL_FEW_ROWS ? TR_ATTENTION_STREAMED : TR_ATTENTION_PACKED;
    if (tiling->variant == TR_ATTENTION_STREAMED && keys > FEW_KEYS &&
        rows <= FEW_BLOCKS * heads * queries)
        split_keys(step, keys, tiling);
    tiling->tile[nest->rank - 2] = queries;
    tiling->tile[nest->rank - 1] = heads;
    tiling->kernel = names[tiling->variant];
    if (tiling->variant == TR_ATTENTION_PACKED)
        tiling->packed = 1U << TR_ATTENTION_KEY | 1U << TR_ATTENTION_VALUE;
    tr_attention_layout layout;
    tr_attention_lay_out(step, tiling, &layout);
    tiling->scratch = layout.bytes;
    tr_tiling_end(tiling);
}
