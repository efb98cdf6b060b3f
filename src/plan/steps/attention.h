// Attention: out = softmax(scale * query @ key^T + bias) @ value, computed in f32.
//
// Operands, with G query heads to each head of keys:
//
//   out    [B, H, G, S, E]      key     [B, H, G, T, D], stride 0 along G
//   query  [B, H, G, S, D]      value   [B, H, G, T, E], likewise
//   bias   [B, H, G, S, T]      mask    [B, H, G, S, T], bool
//
// The bias and the mask may be absent. A key whose bias is -inf or whose mask is true takes no
// part, whatever it and its value hold. A row with no score above -inf is zero.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum {
    TR_ATTENTION_OUT,
    TR_ATTENTION_QUERY,
    TR_ATTENTION_KEY,
    TR_ATTENTION_VALUE,
    TR_ATTENTION_BIAS,
    TR_ATTENTION_MASK,
    TR_ATTENTION_VIEWS,
};
enum { TR_ATTENTION_GROUP_AXIS = 2, TR_ATTENTION_ROW_AXIS, TR_ATTENTION_LAST_AXIS };

// Of D and E: a tile of keys must fit in a thread's scratch. Models use 64 to 576.
enum { TR_ATTENTION_MAX_WIDTH = 4096 };

typedef struct {
    float scale;
} tr_attention_params;

// D is at least 1.
tr_status tr_attention(tr_plan *p, const tr_view *const view[TR_ATTENTION_VIEWS], float scale);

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
