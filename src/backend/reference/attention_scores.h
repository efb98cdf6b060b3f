// The scores of one query, for attention and its gradient.
#pragma once

#include "backend/reference/walk.h"
#include "plan/steps/attention.h"

#include <math.h>

typedef struct {
    const tr_job *job;
    int forward; // the place of the attention step's first operand
    tr_index index;
} query_row;

// Under the query's head; 0 for an absent operand.
static inline double element_at(const query_row *q, int operand, int64_t row, int64_t col)
{
    if (q->job->step->operand[operand].slot == TR_NO_SLOT)
        return 0;
    tr_index index = q->index;
    index.at[TR_ATTENTION_ROW_AXIS] = row;
    index.at[TR_ATTENTION_LAST_AXIS] = col;
    return tr_load(q->job, operand, &index).re;
}

// Of an operand that has a row for each query.
static inline double own_element(const query_row *q, int operand, int64_t col)
{
    return element_at(q, operand, q->index.at[TR_ATTENTION_ROW_AXIS], col);
}

static inline int64_t extent_of(const query_row *q, int forward_operand, int axis)
{
    return q->job->step->operand[q->forward + forward_operand].shape[axis];
}

// False if the key takes no part.
static inline bool score_of(const query_row *q, int64_t key, double *score)
{
    const tr_attention_params *attention = q->job->step->params;
    const tr_band *band = &attention->band;
    int64_t distance = key - q->index.at[TR_ATTENTION_ROW_AXIS];
    double bias = own_element(q, q->forward + TR_ATTENTION_BIAS, key);
    if (bias == -INFINITY || own_element(q, q->forward + TR_ATTENTION_MASK, key) != 0 ||
        (band->is_set && (distance < band->least || distance > band->most)))
        return false;
    double dot = 0;
    for (int64_t d = 0; d < extent_of(q, TR_ATTENTION_KEY, TR_ATTENTION_LAST_AXIS); d++)
        dot += own_element(q, q->forward + TR_ATTENTION_QUERY, d) *
               element_at(q, q->forward + TR_ATTENTION_KEY, key, d);
    *score = attention->scale * dot + attention->bias_scale * bias;
    return true;
}

// What dropout multiplies the key's weight by.
static inline double dropout_factor(const query_row *q, int64_t key)
{
    const tr_attention_params *attention = q->job->step->params;
    const int kept = q->forward + TR_ATTENTION_KEPT;
    if (q->job->step->operand[kept].slot == TR_NO_SLOT)
        return attention->kept_scale;
    int64_t row = 0;
    for (int axis = 0; axis <= TR_ATTENTION_ROW_AXIS; axis++)
        row = row * extent_of(q, TR_ATTENTION_QUERY, axis) + q->index.at[axis];
    int64_t bit =
        attention->first_bit + row * extent_of(q, TR_ATTENTION_KEY, TR_ATTENTION_ROW_AXIS) + key;
    return tr_load(q->job, kept, &(tr_index){{bit / 8}}).bits >> bit % 8 & 1 ? attention->kept_scale
                                                                             : 0;
}
