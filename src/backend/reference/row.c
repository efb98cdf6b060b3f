#include "plan/steps/row.h"
#include "backend/reference/walk.h"

#include <math.h>

static bool has(const tr_job *job, int operand)
{
    return job->step->operand[operand].slot != TR_NO_SLOT;
}

static double value_at(const tr_job *job, int operand, const tr_index *index, double if_absent)
{
    return has(job, operand) ? tr_load(job, operand, index).re : if_absent;
}

static void put(const tr_job *job, int operand, const tr_index *index, double value)
{
    if (has(job, operand))
        tr_store(job, operand, index, tr_real(value));
}

static double input_at(const tr_job *job, const tr_index *index)
{
    return tr_load(job, has(job, TR_ROW_SUM) ? TR_ROW_SUM : TR_ROW_IN, index).re;
}

// After the last element, `index` is at the first again.
static bool next_in_line(const tr_job *job, tr_index *index)
{
    const tr_row_params *row = job->step->params;
    return tr_next_index(&job->step->operand[TR_ROW_OUT], ~row->axes, index);
}

static void softmax_line(const tr_job *job, tr_index index)
{
    const tr_row_params *row = job->step->params;
    double largest = -INFINITY;
    long double sum = 0;
    long double loss = 0;
    do
        largest = fmax(largest, input_at(job, &index));
    while (next_in_line(job, &index));
    do
        sum += exp(input_at(job, &index) - largest);
    while (next_in_line(job, &index));
    do {
        double shifted = input_at(job, &index) - largest;
        double logarithm = shifted - log((double)sum);
        double label = value_at(job, TR_ROW_OTHER, &index, 0);
        loss -= label * logarithm;
        put(job, TR_ROW_OUT, &index,
            row->function == TR_ROW_LOG_SOFTMAX ? logarithm : exp(shifted) / (double)sum - label);
    } while (next_in_line(job, &index));
    put(job, TR_ROW_SCALE, &index, (double)loss);
}

static double mean_power(const tr_job *job, tr_index index, double center, int power)
{
    const tr_row_params *row = job->step->params;
    long double sum = 0;
    do
        sum += pow(input_at(job, &index) - center, power);
    while (next_in_line(job, &index));
    return (double)(sum / (long double)tr_line_length(&job->step->operand[TR_ROW_OUT], row->axes));
}

// The output follows the sum as stored, so it must round as the step says: first to the work's
// dtype.
static void add_inputs(const tr_job *job, tr_index index)
{
    do {
        double sum = tr_load(job, TR_ROW_IN, &index).re + tr_load(job, TR_ROW_OTHER, &index).re;
        put(job, TR_ROW_SUM, &index, tr_cast(tr_row_dtype(job->step), tr_real(sum)).re);
    } while (next_in_line(job, &index));
}

static void normalise_line(const tr_job *job, tr_index index)
{
    const tr_row_params *row = job->step->params;
    if (has(job, TR_ROW_SUM))
        add_inputs(job, index);
    double center = row->function == TR_ROW_LAYER_NORM ? mean_power(job, index, 0, 1) : 0;
    double scale = 1 / sqrt(mean_power(job, index, center, 2) + row->epsilon);
    do
        put(job, TR_ROW_OUT, &index,
            (input_at(job, &index) - center) * scale * value_at(job, TR_ROW_WEIGHT, &index, 1) +
                value_at(job, TR_ROW_BIAS, &index, -0.0));
    while (next_in_line(job, &index));
    put(job, TR_ROW_CENTER, &index, center);
    put(job, TR_ROW_SCALE, &index, scale);
}

tr_status tr_reference_row(const tr_job *job)
{
    const tr_row_params *row = job->step->params;
    tr_index index = {{0}};
    do
        (tr_row_is_norm(row->function) ? normalise_line : softmax_line)(job, index);
    while (tr_next_index(&job->step->operand[TR_ROW_OUT], row->axes, &index));
    return TR_OK;
}
