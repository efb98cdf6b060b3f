// The layouts and shape rules that the attention operators share.
#pragma once

#include "ops/rules.h"
#include "plan/steps/attention.h"

typedef enum {
    TR_LAYOUT_BSND,
    TR_LAYOUT_BNSD,
    TR_LAYOUT_BSH,
    TR_LAYOUT_SBH,
    TR_LAYOUT_TND, // sequences end to end, seen as one batch
} tr_head_layout;

enum { TR_HEAD_BATCH, TR_HEAD, TR_HEAD_ROW, TR_HEAD_LAST, TR_HEAD_RANK }; // of [B, N, S, D]

typedef struct {
    tr_head_layout layout;
    tr_view query, key, value; // as [B, N, S, D]
} tr_heads;

// The inputs of an attention step, as [B, H, G, ...].
typedef struct {
    tr_view query, key, value, bias, mask;
} tr_scoring;

// Takes the layouts up to `last`.
tr_status tr_parse_layout(tr_plan *p, const char *name, tr_head_layout last,
                          tr_head_layout *layout);
// A tensor in the caller's layout as [B, N, S, D].
tr_status tr_by_heads(tr_plan *p, const tr_view *view, tr_head_layout layout, int64_t heads,
                      tr_view *result);
// Fills in `h`, whose layout is set. `key_heads` divides `heads`.
tr_status tr_split_heads(tr_plan *p, const tr_view *query, int64_t heads, const tr_view *key,
                         const tr_view *value, int64_t key_heads, tr_heads *h);
// The bias and the mask are each left unset if NULL. They broadcast to [B, N, S, T] and may be
// longer in S and T. A mask of rank 3 is [B, S, T].
tr_status tr_group_heads(tr_plan *p, const tr_heads *h, const tr_view *bias, const tr_view *mask,
                         tr_scoring *s);

// In these sparse modes a mask is a fixed pattern that only stands for a band, and is not read.
enum { TR_SPARSE_CAUSAL_FROM_TOP = 2, TR_SPARSE_CAUSAL_FROM_BOTTOM, TR_SPARSE_BAND };

static inline bool tr_is_band(int64_t sparse_mode)
{
    return sparse_mode >= TR_SPARSE_CAUSAL_FROM_TOP && sparse_mode <= TR_SPARSE_BAND;
}

// For a mode that tr_is_band. Only TR_SPARSE_BAND has the two limits.
tr_band tr_band_of(int64_t queries, int64_t keys, int64_t sparse_mode, int64_t pre_tokens,
                   int64_t next_tokens);

// The shape of the result, in the layout of `query` as the caller gave it.
tr_view tr_attention_result_shape(const tr_view *query, const tr_heads *h);
// Declares `out` and gives it as [B, N, S, E].
tr_status tr_declare_attention_result(tr_plan *p, const tr_view *query, const tr_heads *h,
                                      tr_view *out, tr_view *result);
