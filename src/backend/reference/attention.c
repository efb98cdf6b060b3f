#include "plan/steps/attention.h"
#include "backend/reference/walk.h"

#include <math.h>

// Of the head that `index` names; 0 for an absent operand.
static double element(const tr_job *job, int operand, tr_index index, int64_t row, int64_t col)
{
    if (job->step->operand[operand].slot == TR_NO_SLOT)
        return 0;
    index.at[TR_ATTENTION_ROW_AXIS] = row;
    index.at[TR_ATTENTION_LAST_AXIS] = col;
    return tr_load(job, operand, &index).re;
}

// False if the key takes no part.
static bool score_of(const tr_job *job, tr_index index, int64_t key, double *score)
{
    const tr_attention_params *attention = job->step->params;
    int64_t query = index.at[TR_ATTENTION_ROW_AXIS];
    double bias = element(job, TR_ATTENTION_BIAS, index, query, key);
    if (bias == -INFINITY || element(job, TR_ATTENTION_MASK, index, query, key) != 0)
        return false;
    double dot = 0;
    for (int64_t d = 0; d < job->step->operand[TR_ATTENTION_KEY].shape[TR_ATTENTION_LAST_AXIS]; d++)
        dot += element(job, TR_ATTENTION_QUERY, index, query, d) *
               element(job, TR_ATTENTION_KEY, index, key, d);
    *score = attention->scale * dot + bias;
    return true;
}

static void attend_row(const tr_job *job, tr_index index)
{
    int64_t keys = job->step->operand[TR_ATTENTION_KEY].shape[TR_ATTENTION_ROW_AXIS];
    int64_t width = job->step->operand[TR_ATTENTION_OUT].shape[TR_ATTENTION_LAST_AXIS];
    double score;
    double top = -INFINITY;
    for (int64_t key = 0; key < keys; key++)
        if (score_of(job, index, key, &score) && (score > top || isnan(score)))
            top = score;

    double sums[TR_ATTENTION_MAX_WIDTH] = {0};
    double total = 0;
    for (int64_t key = 0; key < keys && top != -INFINITY; key++) {
        if (!score_of(job, index, key, &score))
            continue;
        double weight = exp(score - top);
        total += weight;
        for (int64_t e = 0; e < width; e++)
            sums[e] += weight * element(job, TR_ATTENTION_VALUE, index, key, e);
    }
    for (int64_t e = 0; e < width; e++) {
        index.at[TR_ATTENTION_LAST_AXIS] = e;
        tr_store(job, TR_ATTENTION_OUT, &index, tr_real(total == 0 ? 0 : sums[e] / total));
    }
}

tr_status tr_reference_attention(const tr_job *job)
{
    tr_index index = {{0}};
    do
        attend_row(job, index);
    while (tr_next_index(&job->step->operand[0], 1U << TR_ATTENTION_LAST_AXIS, &index));
    return TR_OK;
}
