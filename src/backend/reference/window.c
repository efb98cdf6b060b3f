#include "plan/steps/window.h"
#include "backend/reference/walk.h"

#include <math.h>
#include <string.h>

// Finds the element of x that a tap of an output pairs with. False if there is none.
static bool find_input(const tr_job *job, const tr_index *out, const tr_index *tap, tr_index *x)
{
    const tr_window_params *window = job->step->params;
    x->at[TR_AXIS_GROUP] = out->at[TR_AXIS_GROUP];
    x->at[TR_AXIS_CHANNEL] = tap->at[TR_AXIS_CHANNEL];
    for (int axis = TR_AXIS_IMAGE; axis < TR_WINDOW_AXES; axis++) {
        const tr_window_axis *a = &window->axis[axis];
        int64_t offset = tap->at[axis] * a->dilation - a->before;
        if (window->kind != TR_WINDOW_TRANSPOSED)
            x->at[axis] = out->at[axis] * a->stride + offset;
        else if ((out->at[axis] - offset) % a->stride == 0)
            x->at[axis] = (out->at[axis] - offset) / a->stride;
        else
            return false;
        if (x->at[axis] < 0 || x->at[axis] >= job->step->operand[TR_WINDOW_X].shape[axis])
            return false;
    }
    return true;
}

static double weight_of(const tr_job *job, const tr_index *out, const tr_index *tap)
{
    tr_index index = {{out->at[TR_AXIS_GROUP], out->at[TR_AXIS_CHANNEL]}};
    for (int axis = TR_AXIS_CHANNEL; axis < TR_WINDOW_AXES; axis++)
        index.at[axis + 1] = tap->at[axis];
    return tr_load(job, TR_WINDOW_WEIGHTS, &index).re;
}

static double divisor_of(const tr_job *job, const tr_index *out)
{
    const tr_window_params *window = job->step->params;
    const tr_view *x = &job->step->operand[TR_WINDOW_X];
    double count = 1;
    for (int axis = TR_AXIS_DEPTH; axis < TR_WINDOW_AXES; axis++)
        count *= (double)tr_counted_taps(window, axis, x->shape[axis], out->at[axis]);
    return window->divisor ? (double)window->divisor : count;
}

static double fold(const tr_job *job, const tr_view *taps, const tr_index *out)
{
    const tr_window_params *window = job->step->params;
    double result = window->padding;
    if (job->step->operand[TR_WINDOW_BIAS].slot != TR_NO_SLOT)
        result = tr_load(job, TR_WINDOW_BIAS, out).re;
    tr_index tap = {{0}};
    do {
        tr_index x;
        bool is_inside = find_input(job, out, &tap, &x);
        double value = is_inside ? tr_load(job, TR_WINDOW_X, &x).re : window->padding;
        if (window->kind == TR_WINDOW_MAX)
            result = value > result || isnan(value) ? value : result;
        else if (window->kind == TR_WINDOW_AVERAGE)
            result += value;
        else if (is_inside || window->kind == TR_WINDOW_CONVOLVE)
            result += value * weight_of(job, out, &tap);
    } while (tr_next_index(taps, 0, &tap));
    return window->kind == TR_WINDOW_AVERAGE ? result / divisor_of(job, out) : result;
}

static void unfold(const tr_job *job, const tr_view *taps, const tr_index *out)
{
    tr_index tap = {{0}};
    int64_t rest = out->at[TR_AXIS_CHANNEL];
    for (int axis = TR_AXIS_WIDTH; axis >= 0; axis--) {
        tap.at[axis] = rest % taps->shape[axis];
        rest /= taps->shape[axis];
    }
    tr_index x;
    size_t size = (size_t)tr_dtype_size(job->step->operand[TR_WINDOW_X].dtype);
    if (find_input(job, out, &tap, &x))
        memcpy(tr_element(job, TR_WINDOW_OUT, out), tr_element(job, TR_WINDOW_X, &x), size);
    else
        tr_store(job, TR_WINDOW_OUT, out, tr_integer(0));
}

tr_status tr_reference_window(const tr_job *job)
{
    const tr_window_params *window = job->step->params;
    tr_view taps = {.rank = TR_WINDOW_AXES};
    for (int axis = 0; axis < TR_WINDOW_AXES; axis++)
        taps.shape[axis] = window->axis[axis].taps;
    tr_index out = {{0}};
    do {
        if (window->kind == TR_WINDOW_UNFOLD)
            unfold(job, &taps, &out);
        else
            tr_store(job, TR_WINDOW_OUT, &out, tr_real(fold(job, &taps, &out)));
    } while (tr_next_index(&job->step->operand[TR_WINDOW_OUT], 0, &out));
    return TR_OK;
}
