#include "plan/steps/attention_grad.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"
#include "plan/steps/matmul.h"

enum { QUERY = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_QUERY, FLOAT_BYTES = sizeof(float) };
enum { LINE = 64 };
// No machine has the memory for more, and the offsets stay far from overflow.
#define MOST_ROWS ((int64_t)1 << 40)

tr_status tr_attention_grad(tr_plan *p, const tr_view *const view[TR_ATTENTION_GRAD_VIEWS],
                            const tr_attention_params *attention)
{
    if (tr_count(view[TR_ATTENTION_GRAD_DQUERY]) == 0 ||
        tr_count(view[TR_ATTENTION_GRAD_DKEY]) == 0) {
        for (int i = 0; i < TR_ATTENTION_GRAD_DOUT; i++)
            if (view[i])
                TR_TRY(tr_fill(p, view[i], tr_integer(0)));
        return TR_OK;
    }
    tr_step_spec spec = {.kind = TR_STEP_ATTENTION_GRAD,
                         .outputs = TR_ATTENTION_GRAD_DOUT,
                         .operands = TR_ATTENTION_GRAD_VIEWS,
                         .params = attention,
                         .params_size = sizeof *attention};
    for (int i = 0; i < TR_ATTENTION_GRAD_VIEWS; i++)
        spec.operand[i] = view[i];
    return tr_add_step(p, &spec);
}

static int64_t take(int64_t *bytes, int64_t rows, int64_t stride)
{
    int64_t offset = *bytes;
    *bytes += tr_round_up(rows * stride, LINE);
    return offset;
}

static void lay_out_side(const tr_view *gradient, int64_t *bytes, tr_attention_grad_side *side)
{
    side->stride =
        tr_round_up(gradient->shape[TR_ATTENTION_LAST_AXIS], TR_MATMUL_TILE_COLUMNS) * FLOAT_BYTES;
    side->strip = take(bytes, TR_ATTENTION_GRAD_STRIP, side->stride);
    side->strip_panels = take(bytes, TR_ATTENTION_GRAD_STRIP, side->stride);
    side->columns = take(bytes, TR_ATTENTION_KEYS, side->stride);
    side->sums = take(bytes, TR_ATTENTION_KEYS, side->stride);
}

void tr_attention_grad_lay_out(const tr_step *step, tr_attention_grad_layout *layout)
{
    const int64_t *shape = step->operand[QUERY].shape;
    const int64_t rows =
        tr_min64(shape[TR_ATTENTION_GROUP_AXIS] * shape[TR_ATTENTION_ROW_AXIS], MOST_ROWS);
    const int64_t tile_row = (int64_t)TR_ATTENTION_KEYS * FLOAT_BYTES;
    int64_t *bytes = &layout->bytes;
    *bytes = 0;
    lay_out_side(&step->operand[TR_ATTENTION_GRAD_DKEY], bytes, &layout->keys);
    lay_out_side(&step->operand[TR_ATTENTION_GRAD_DVALUE], bytes, &layout->values);
    layout->key_panels = take(bytes, TR_ATTENTION_KEYS, layout->keys.stride);
    layout->bias = take(bytes, TR_ATTENTION_GRAD_STRIP, tile_row);
    layout->weights = take(bytes, TR_ATTENTION_GRAD_STRIP, tile_row);
    layout->dscores = take(bytes, TR_ATTENTION_GRAD_STRIP, tile_row);
    layout->turned = take(bytes, TR_ATTENTION_GRAD_STRIP, tile_row);
    layout->dbias = take(bytes, 1, tile_row);
    layout->rows = take(bytes, rows, sizeof(tr_attention_grad_row));
    layout->dquery = take(bytes, rows, layout->keys.stride);
}

void tr_tile_attention_grad(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_view views[TR_ATTENTION_GRAD_VIEWS];
    tr_attention_nest_views(step, QUERY, TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_KEPT, views);
    tr_nest_of(&tiling->nest, views, TR_ATTENTION_GRAD_VIEWS, ~0U << TR_ATTENTION_GROUP_AXIS);
    int64_t elements = tr_count(&views[QUERY]);
    int64_t keys = views[TR_ATTENTION_GRAD_DKEY].shape[TR_ATTENTION_ROW_AXIS];
    tr_tiling_begin(tiling, cores, tr_capped_mul(elements, tr_capped_mul(keys, 4)));
    tiling->kernel = "heads";
    tiling->unit = elements / tr_nest_count(&tiling->nest);
    tr_attention_grad_layout layout;
    tr_attention_grad_lay_out(step, &layout);
    tiling->scratch = layout.bytes;
    tr_tiling_end(tiling);
}
