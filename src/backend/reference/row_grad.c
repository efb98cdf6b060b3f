#include "plan/steps/row_grad.h"
#include "backend/reference/walk.h"

#include <math.h>

static double value_at(const tr_job *job, int operand, const tr_index *index, double if_absent)
{
    bool is_absent = job->step->operand[operand].slot == TR_NO_SLOT;
    return is_absent ? if_absent : tr_load(job, operand, index).re;
}

static double weighted_grad(const tr_job *job, const tr_index *index)
{
    return value_at(job, TR_ROW_GRAD_GRAD, index, 0) * value_at(job, TR_ROW_GRAD_WEIGHT, index, 1);
}

static double normalised_input(const tr_job *job, const tr_index *index)
{
    return (value_at(job, TR_ROW_GRAD_IN, index, 0) - value_at(job, TR_ROW_GRAD_CENTER, index, 0)) *
           value_at(job, TR_ROW_GRAD_SCALE, index, 1);
}

static void differentiate_line(const tr_job *job, tr_index index)
{
    const tr_row_grad_params *params = job->step->params;
    const tr_view *view = job->step->operand;
    long double sum = 0;
    long double dot = 0;
    do {
        sum += weighted_grad(job, &index);
        dot += weighted_grad(job, &index) * normalised_input(job, &index);
    } while (tr_next_index(view, ~params->axes, &index));
    const long double length = (long double)tr_line_length(view, params->axes);
    const double mean = view[TR_ROW_GRAD_CENTER].slot == TR_NO_SLOT ? 0 : (double)(sum / length);
    do {
        double g = weighted_grad(job, &index);
        double x = normalised_input(job, &index);
        double result = params->function == TR_ROW_GRAD_SOFTMAX ? x * (g - (double)dot)
                        : params->function == TR_ROW_GRAD_LOG_SOFTMAX
                            ? g - exp(x) * (double)sum
                            : value_at(job, TR_ROW_GRAD_SCALE, &index, 1) *
                                  (g - mean - x * (double)(dot / length));
        tr_store(job, TR_ROW_GRAD_OUT, &index, tr_real(result));
    } while (tr_next_index(view, ~params->axes, &index));
}

tr_status tr_reference_row_grad(const tr_job *job)
{
    const tr_row_grad_params *params = job->step->params;
    tr_index index = {{0}};
    do
        differentiate_line(job, index);
    while (tr_next_index(job->step->operand, params->axes, &index));
    return TR_OK;
}
