// What attention and its gradient do to one query's row of a tile of keys. Rows of floats here are
// aligned and padded to whole vectors.
#pragma once

#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/vec_dot.h"
#include "plan/steps/attention.h"

enum { TILE_ROW_BYTES = TR_ATTENTION_KEYS * sizeof(float) };

static const tr_product_loops *const loops = &TR_KERNEL(product_loops_f32);

static lane *row_of(const tr_rows *rows, int64_t row)
{
    return (lane *)tr_rows_from(*rows, row).data;
}

#define HIDDEN lane_of(-INFINITY)

// How many of the keys need a score: past that, every bias is -inf. Pads the row with -inf.
static int64_t visible_keys(float *bias, int64_t keys)
{
    int64_t end = keys;
    for (; end % LANES != 0; end++)
        bias[end] = -INFINITY;
    while (end > 0 && !vec_any(*(lane *)(bias + end - LANES) != HIDDEN))
        end -= LANES;
    return tr_min64(end, keys);
}

static void hide_keys(lane *bias, const lane *mask, int64_t keys)
{
    for (int64_t v = 0; v * LANES < keys; v++)
        bias[v] = lane_select(mask[v] != 0, HIDDEN, bias[v]);
}

typedef struct {
    int64_t first, end;
} key_range;

// Those of `keys` that the band shows to any of `queries` queries.
static key_range keys_in_band(const tr_band *band, int64_t query, int64_t queries, key_range keys)
{
    if (!band->is_set)
        return keys;
    int64_t first = tr_min64(tr_max64(keys.first, query + band->least), keys.end);
    return (key_range){first, tr_max64(first, tr_min64(keys.end, query + queries + band->most))};
}

// Turns a row of the given bias, or of zeros, into what is added to the scaled dot products.
// `mask` is that row's or NULL, and `spare` has room for it. Returns visible_keys.
static int64_t finish_bias(const tr_attention_params *attention, lane *bias, const tr_matrix *mask,
                           const tr_rows *spare, int64_t query, key_range tile)
{
    const key_range seen = keys_in_band(&attention->band, query, 1, tile);
    const int64_t keys = seen.end - tile.first;
    for (int64_t v = 0; attention->bias_scale != 1 && v * LANES < keys; v++)
        bias[v] = lane_select(bias[v] == HIDDEN, HIDDEN, bias[v] * attention->bias_scale);
    if (mask && keys > 0) {
        tr_fetch_matrix(spare, mask, 1, keys);
        hide_keys(bias, row_of(spare, 0), keys);
    }
    for (int64_t v = tr_ceil_div(keys, LANES); v * LANES < tile.end - tile.first; v++)
        bias[v] = HIDDEN;
    for (int64_t i = 0; i < seen.first - tile.first; i++)
        ((float *)bias)[i] = -INFINITY;
    return visible_keys((float *)bias, keys);
}

TR_INLINE lane score_of(lane dot, lane scale, lane bias)
{
    return lane_select(bias == HIDDEN, HIDDEN, lane_fma(dot, scale, bias));
}

#define BIT_OF_PLACE(i) (1 << (i))

// Multiplies by 0 each of the keys whose bit of the operand `kept` is clear, from `bit` on.
static void drop_keys(lane *row, const tr_job *job, int kept, int64_t bit, int64_t keys)
{
    const int64_t stride = job->step->operand[kept].stride[0];
    const uint8_t *bytes = (const uint8_t *)job->data[kept];
    const uint64_t last = (uint64_t)(bit + keys - 1);
    for (uint64_t at = (uint64_t)bit; at <= last; at += LANES, row++) {
        int64_t low = (int64_t)(at / 8);
        int64_t high = low + (at / 8 < last / 8);
        int bits = (bytes[low * stride] | bytes[high * stride] << 8) >> at % 8;
        lane_mask is_kept = ((lane_mask){EACH_SCALAR(BIT_OF_PLACE)} & bits) != 0;
        *row *= (lane)(is_kept & (lane_mask)lane_of(1));
    }
}
