#include "plan/steps/window.h"
#include "backend/reference/walk.h"

#include <math.h>
#include <string.h>

static bool runs_backwards(const tr_window_params *window)
{
    return window->kind == TR_WINDOW_TRANSPOSED || window->kind == TR_WINDOW_FOLD;
}

// Where along an axis of x a tap of an output lies; -1 if it pairs with no element.
static int64_t place_of(const tr_job *job, int axis, int64_t out, int64_t tap)
{
    const tr_window_params *window = job->step->params;
    const tr_window_axis *a = &window->axis[axis];
    if (axis < TR_AXIS_IMAGE)
        return axis == TR_AXIS_GROUP ? out : tap;
    int64_t offset = tap * a->dilation - a->before, place;
    if (!runs_backwards(window))
        place = out * a->stride + offset;
    else
        place = (out - offset) % a->stride == 0 ? (out - offset) / a->stride : -1;
    return place >= 0 && place < job->step->operand[TR_WINDOW_X].shape[axis] ? place : -1;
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

typedef struct {
    const tr_job *job;
    const tr_index *out;
    tr_index tap, x;
    double result;
} folder;

static void fold_tap(folder *f, bool is_inside)
{
    const tr_window_params *window = f->job->step->params;
    if (window->kind == TR_WINDOW_FOLD)
        f->x.at[TR_AXIS_CHANNEL] =
            f->tap.at[TR_AXIS_HEIGHT] * window->axis[TR_AXIS_WIDTH].taps + f->tap.at[TR_AXIS_WIDTH];
    double value = is_inside ? tr_load(f->job, TR_WINDOW_X, &f->x).re : window->padding;
    if (window->kind == TR_WINDOW_MAX)
        f->result = value > f->result || isnan(value) ? value : f->result;
    else if (window->kind == TR_WINDOW_AVERAGE || window->kind == TR_WINDOW_FOLD)
        f->result += value;
    else
        f->result += value * weight_of(f->job, f->out, &f->tap);
}

// The taps from `axis` inwards, in row-major order. One that runs backwards has no padding.
static void fold_taps(folder *f, int axis, bool is_inside)
{
    const tr_window_params *window = f->job->step->params;
    for (int64_t tap = 0; tap < window->axis[axis].taps; tap++) {
        int64_t place = place_of(f->job, axis, f->out->at[axis], tap);
        if (place < 0 && runs_backwards(window))
            continue;
        f->tap.at[axis] = tap;
        f->x.at[axis] = place;
        if (axis == TR_AXIS_WIDTH)
            fold_tap(f, is_inside && place >= 0);
        else
            fold_taps(f, axis + 1, is_inside && place >= 0);
    }
}

static double fold(const tr_job *job, const tr_index *out)
{
    const tr_window_params *window = job->step->params;
    folder f = {.job = job, .out = out, .result = window->padding};
    if (job->step->operand[TR_WINDOW_BIAS].slot != TR_NO_SLOT)
        f.result = tr_load(job, TR_WINDOW_BIAS, out).re;
    fold_taps(&f, 0, true);
    return window->kind == TR_WINDOW_AVERAGE ? f.result / divisor_of(job, out) : f.result;
}

static void unfold(const tr_job *job, const tr_index *out)
{
    const tr_window_params *window = job->step->params;
    tr_index x;
    bool is_inside = true;
    int64_t rest = out->at[TR_AXIS_CHANNEL];
    for (int axis = TR_AXIS_WIDTH; axis >= 0; axis--) {
        x.at[axis] = place_of(job, axis, out->at[axis], rest % window->axis[axis].taps);
        is_inside &= x.at[axis] >= 0;
        rest /= window->axis[axis].taps;
    }
    size_t size = (size_t)tr_dtype_size(job->step->operand[TR_WINDOW_X].dtype);
    if (is_inside)
        memcpy(tr_element(job, TR_WINDOW_OUT, out), tr_element(job, TR_WINDOW_X, &x), size);
    else
        tr_store(job, TR_WINDOW_OUT, out, tr_integer(0));
}

tr_status tr_reference_window(const tr_job *job)
{
    const tr_window_params *window = job->step->params;
    tr_index out = {{0}};
    do {
        if (window->kind == TR_WINDOW_UNFOLD)
            unfold(job, &out);
        else
            tr_store(job, TR_WINDOW_OUT, &out, tr_real(fold(job, &out)));
    } while (tr_next_index(&job->step->operand[TR_WINDOW_OUT], 0, &out));
    return TR_OK;
}
