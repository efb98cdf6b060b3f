// Attention: out = dropout(softmax(scores)) @ value, computed in f32, where
// scores = scale * query @ key^T + bias_scale * bias.
//
// Operands, with G query heads to each head of keys:
//
//   out    [B, H, G, S, E]      key     [B, H, G, T, D], stride 0 along G
//   top    [B, H, G, S, W]      value   [B, H, G, T, E], likewise
//   total  [B, H, G, S, W]      bias    [B, H, G, S, T]
//   query  [B, H, G, S, D]      mask    [B, H, G, S, T], bool
//   kept   [bytes], u8
//
// A key whose bias is -inf, whose mask is true or that lies outside the band takes no part,
// whatever it and its value hold. A row with no score above -inf is zero. top and total get W
// copies of a row's largest score and of its sum of exp(score - top); if that is NaN, both are.
// Dropout multiplies a weight by kept_scale if its bit of `kept` is set, and else by 0. The bits
// follow the scores in row-major order, each byte from its lowest.
//
// top and total may be absent together, and bias, mask and kept each alone.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum {
    TR_ATTENTION_OUT,
    TR_ATTENTION_TOP,
    TR_ATTENTION_TOTAL,
    TR_ATTENTION_QUERY,
    TR_ATTENTION_KEY,
    TR_ATTENTION_VALUE,
    TR_ATTENTION_BIAS,
    TR_ATTENTION_MASK,
    TR_ATTENTION_KEPT,
    TR_ATTENTION_VIEWS,
};
enum { TR_ATTENTION_GROUP_AXIS = 2, TR_ATTENTION_ROW_AXIS, TR_ATTENTION_LAST_AXIS };

// Of D and E: a tile of keys must fit in a thread's scratch. Models use 64 to 576.
enum { TR_ATTENTION_MAX_WIDTH = 4096 };

// Query s sees key t only if least <= t - s <= most. Both lie in [-S, T].
typedef struct {
    bool is_set;
    int64_t least, most;
} tr_band;

typedef struct {
    float scale, bias_scale, kept_scale;
    tr_band band;
    int64_t first_bit; // of `kept`
} tr_attention_params;

// D is at least 1, and W at most TR_ATTENTION_KEYS. With top and total, E is at least 1 too.
tr_status tr_attention(tr_plan *p, const tr_view *const view[TR_ATTENTION_VIEWS],
                       const tr_attention_params *attention);

// Copies a step's operands for a nest, in which `kept` then moves by bits. A key follows `query`.
void tr_attention_nest_views(const tr_step *step, int query, int kept, tr_view *views);

// The nest is B and H, then S, then G. A block is some queries of some heads that share their keys,
// and meets the keys a tile at a time, with a running softmax. Blocks depend on the shapes alone.
typedef enum {
    TR_ATTENTION_PACKED,   // each tile of keys and values is packed
    TR_ATTENTION_STREAMED, // the rows are few, and read them where they lie if they can
    // Streamed, and the blocks would be few, so a loop over T comes first. A second pass merges the
    // blocks' sums.
    TR_ATTENTION_SPLIT,
} tr_attention_variant;

enum { TR_ATTENTION_KEYS = 128, TR_ATTENTION_ROWS = 252 }; // the most in a tile, and in a block

typedef struct {
    int64_t strip;                                           // rows whose scores exist at once
    int64_t query_stride, sums_stride;                       // bytes between rows in the scratch
    int64_t query, sums, totals, bias, scores, keys, values; // offsets in the scratch
    int64_t bytes;
} tr_attention_layout;

void tr_attention_lay_out(const tr_step *step, const tr_tiling *tiling,
                          tr_attention_layout *layout);
