#include "plan/steps/attention_grad.h"
#include "backend/reference/attention_scores.h"

enum { FORWARD = TR_ATTENTION_GRAD_FORWARD };

typedef struct {
    double weight, dscore; // the weight after dropout
} pair;

static pair pair_of(const query_row *q, int64_t key)
{
    double score;
    double total = own_element(q, FORWARD + TR_ATTENTION_TOTAL, 0);
    if (total == 0 || !score_of(q, key, &score))
        return (pair){0, 0};
    double weight = exp(score - own_element(q, FORWARD + TR_ATTENTION_TOP, 0)) / total;
    double factor = dropout_factor(q, key);
    double sum = 0;
    for (int64_t e = 0; e < extent_of(q, TR_ATTENTION_OUT, TR_ATTENTION_LAST_AXIS); e++)
        sum += own_element(q, TR_ATTENTION_GRAD_DOUT, e) *
               (factor * element_at(q, FORWARD + TR_ATTENTION_VALUE, key, e) -
                own_element(q, FORWARD + TR_ATTENTION_OUT, e));
    return (pair){weight * factor, weight * sum};
}

static void add_row(double *sums, const query_row *q, int operand, int64_t row, double factor)
{
    for (int64_t i = 0; i < q->job->step->operand[operand].shape[TR_ATTENTION_LAST_AXIS]; i++)
        sums[i] += factor * element_at(q, operand, row, i);
}

static void store_row(const tr_job *job, int operand, tr_index index, const double *sums)
{
    for (int64_t i = 0; i < job->step->operand[operand].shape[TR_ATTENTION_LAST_AXIS]; i++) {
        index.at[TR_ATTENTION_LAST_AXIS] = i;
        tr_store(job, operand, &index, tr_real(sums[i]));
    }
}

static void differentiate_query(const tr_job *job, tr_index index)
{
    const tr_attention_params *attention = job->step->params;
    const query_row q = {job, FORWARD, index};
    double sums[TR_ATTENTION_MAX_WIDTH] = {0};
    for (int64_t key = 0; key < extent_of(&q, TR_ATTENTION_KEY, TR_ATTENTION_ROW_AXIS); key++)
        add_row(sums, &q, FORWARD + TR_ATTENTION_KEY, key,
                attention->scale * pair_of(&q, key).dscore);
    store_row(job, TR_ATTENTION_GRAD_DQUERY, index, sums);
}

static void differentiate_key(const tr_job *job, tr_index index)
{
    const tr_attention_params *attention = job->step->params;
    const unsigned queries = 1U << TR_ATTENTION_GROUP_AXIS | 1U << TR_ATTENTION_ROW_AXIS;
    query_row q = {job, FORWARD, {{index.at[0], index.at[1]}}};
    double dkey[TR_ATTENTION_MAX_WIDTH] = {0};
    double dvalue[TR_ATTENTION_MAX_WIDTH] = {0};
    do {
        int64_t row = q.index.at[TR_ATTENTION_ROW_AXIS];
        pair each = pair_of(&q, index.at[TR_ATTENTION_ROW_AXIS]);
        add_row(dkey, &q, FORWARD + TR_ATTENTION_QUERY, row, attention->scale * each.dscore);
        add_row(dvalue, &q, TR_ATTENTION_GRAD_DOUT, row, each.weight);
    } while (tr_next_index(&job->step->operand[TR_ATTENTION_GRAD_DQUERY], ~queries, &q.index));
    store_row(job, TR_ATTENTION_GRAD_DKEY, index, dkey);
    store_row(job, TR_ATTENTION_GRAD_DVALUE, index, dvalue);
}

static void differentiate_bias(const tr_job *job, tr_index index)
{
    const tr_attention_params *attention = job->step->params;
    const tr_view *view = job->step->operand;
    bool is_summed = view[TR_ATTENTION_GRAD_DBIAS].shape[TR_ATTENTION_ROW_AXIS] == 1;
    query_row q = {job, FORWARD, index};
    double sum = 0;
    do
        sum += pair_of(&q, index.at[TR_ATTENTION_LAST_AXIS]).dscore;
    while (is_summed && tr_next_index(&view[TR_ATTENTION_GRAD_DQUERY],
                                      ~(1U << TR_ATTENTION_ROW_AXIS), &q.index));
    tr_store(job, TR_ATTENTION_GRAD_DBIAS, &index, tr_real(attention->bias_scale * sum));
}

static void visit(const tr_job *job, int operand, unsigned skip,
                  void (*differentiate)(const tr_job *job, tr_index index))
{
    tr_index index = {{0}};
    do
        differentiate(job, index);
    while (tr_next_index(&job->step->operand[operand], skip, &index));
}

tr_status tr_reference_attention_grad(const tr_job *job)
{
    visit(job, TR_ATTENTION_GRAD_DQUERY, 1U << TR_ATTENTION_LAST_AXIS, differentiate_query);
    visit(job, TR_ATTENTION_GRAD_DKEY, 1U << TR_ATTENTION_LAST_AXIS, differentiate_key);
    if (job->step->operand[TR_ATTENTION_GRAD_DBIAS].slot != TR_NO_SLOT)
        visit(job, TR_ATTENTION_GRAD_DBIAS, 0, differentiate_bias);
    return TR_OK;
}
