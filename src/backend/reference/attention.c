#include "backend/reference/attention_scores.h"

static void store_copies(query_row q, int operand, double value)
{
    for (int64_t i = 0; i < extent_of(&q, operand, TR_ATTENTION_LAST_AXIS); i++) {
        q.index.at[TR_ATTENTION_LAST_AXIS] = i;
        tr_store(q.job, operand, &q.index, tr_real(value));
    }
}

static void attend_row(query_row q)
{
    int64_t keys = extent_of(&q, TR_ATTENTION_KEY, TR_ATTENTION_ROW_AXIS);
    int64_t width = extent_of(&q, TR_ATTENTION_OUT, TR_ATTENTION_LAST_AXIS);
    double score;
    double top = -INFINITY;
    for (int64_t key = 0; key < keys; key++)
        if (score_of(&q, key, &score) && (score > top || isnan(score)))
            top = score;

    double sums[TR_ATTENTION_MAX_WIDTH] = {0};
    double total = 0;
    for (int64_t key = 0; key < keys && top != -INFINITY; key++) {
        if (!score_of(&q, key, &score))
            continue;
        double weight = exp(score - top);
        total += weight;
        weight *= dropout_factor(&q, key);
        for (int64_t e = 0; e < width; e++)
            sums[e] += weight * element_at(&q, TR_ATTENTION_VALUE, key, e);
    }
    store_copies(q, TR_ATTENTION_TOP, isnan(total) ? total : top);
    store_copies(q, TR_ATTENTION_TOTAL, total);
    for (int64_t e = 0; e < width; e++) {
        q.index.at[TR_ATTENTION_LAST_AXIS] = e;
        tr_store(q.job, TR_ATTENTION_OUT, &q.index, tr_real(total == 0 ? 0 : sums[e] / total));
    }
}

tr_status tr_reference_attention(const tr_job *job)
{
    query_row q = {.job = job};
    do
        attend_row(q);
    while (tr_next_index(&job->step->operand[0], 1U << TR_ATTENTION_LAST_AXIS, &q.index));
    return TR_OK;
}
