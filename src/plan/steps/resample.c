#include "plan/steps/resample.h"

#include "plan/interpolation.h"
#include "plan/kinds.h"
#include "plan/window_axes.h"

#include <math.h>

__extension__ typedef __int128 wide;

tr_status tr_resample(tr_plan *p, tr_resample_params resample,
                      const tr_view *const operand[TR_RESAMPLE_VIEWS])
{
    const bool spreads = resample.kind == TR_RESAMPLE_SPREAD;
    resample.samples = operand[spreads ? TR_RESAMPLE_OUT : TR_RESAMPLE_X]->shape[resample.axis];
    resample.results = operand[spreads ? TR_RESAMPLE_X : TR_RESAMPLE_OUT]->shape[resample.axis];
    return tr_add_step(p,
                       &(tr_step_spec){.kind = TR_STEP_RESAMPLE,
                                       .outputs = 2,
                                       .operands = TR_RESAMPLE_VIEWS,
                                       .operand = {operand[0], operand[1], operand[2], operand[3]},
                                       .params = &resample,
                                       .params_size = sizeof resample});
}

static double scaled(const tr_resample_params *r, double place)
{
    return tr_rounded_to(r->compute, tr_rounded_to(r->compute, r->how.scale) *
                                         tr_rounded_to(r->compute, place));
}

// floor(position), but no further than `last`.
static int64_t floor_up_to(double position, int64_t last)
{
    if (!(position < (double)last))
        return last;
    const int64_t toward_zero = (int64_t)position;
    return toward_zero - ((double)toward_zero > position);
}

// How far a smoothing filter is stretched.
static double stretch_of(const tr_resample_params *r)
{
    return r->how.scale > 1 ? tr_rounded_to(r->compute, r->how.scale) : 1;
}

static double support_of(const tr_resample_params *r)
{
    return (r->how.rule == TR_TAPS_SMOOTH_CUBIC ? 2 : 1) * stretch_of(r);
}

int64_t tr_most_taps(const tr_resample_params *resample)
{
    const tr_resample_params *r = resample;
    switch (r->how.rule) {
    case TR_TAPS_WINDOW:
        return tr_min64(r->how.window.taps, r->samples);
    case TR_TAPS_ADAPTIVE:
        return tr_min64(tr_ceil_div(r->samples, r->results), r->samples - 1) + 1;
    case TR_TAPS_NEAREST:
    case TR_TAPS_NEAREST_EXACT:
        return 1;
    case TR_TAPS_LINEAR:
        return 2;
    case TR_TAPS_CUBIC:
        return 4;
    default:
        return floor_up_to(2 * ceil(support_of(r)) + 1, r->samples);
    }
}

double tr_tap_weight(const tr_resample_params *resample, const tr_taps *taps, int64_t tap)
{
    const double distance = fabs((double)tap - taps->position);
    switch (resample->how.rule) {
    case TR_TAPS_LINEAR:
        return tap ? taps->position : 1 - taps->position;
    case TR_TAPS_CUBIC:
        return tr_cubic(distance, TR_SHARP_CUBIC);
    case TR_TAPS_SMOOTH_LINEAR:
        return distance < stretch_of(resample) ? (1 - distance / stretch_of(resample)) / taps->total
                                               : 0;
    case TR_TAPS_SMOOTH_CUBIC:
        return tr_cubic(distance / stretch_of(resample), TR_SMOOTH_CUBIC) / taps->total;
    default:
        return 1 / taps->total;
    }
}

static tr_taps window_taps(const tr_resample_params *r, int64_t result)
{
    const tr_window_axis *a = &r->how.window;
    const int64_t start = result * a->stride - a->before;
    const tr_run inside = tr_run_inside(start, a->dilation, a->taps, r->samples);
    const int64_t count = tr_max64(inside.end - inside.first, 0);
    const int64_t counted =
        r->how.counts_padding ? tr_min64(a->taps, r->samples + a->after - start) : count;
    return (tr_taps){start + inside.first * a->dilation, count, a->dilation, 0,
                     (double)(r->how.divisor ? r->how.divisor : counted)};
}

static tr_taps adaptive_taps(const tr_resample_params *r, int64_t result)
{
    const int64_t first = (int64_t)((wide)result * r->samples / r->results);
    const int64_t last = (int64_t)((((wide)result + 1) * r->samples - 1) / r->results);
    return (tr_taps){first, last - first + 1, 1, 0, (double)(last - first + 1)};
}

static tr_taps interpolating_taps(const tr_resample_params *r, int64_t result)
{
    double position = r->how.aligns_corners
                          ? scaled(r, (double)result)
                          : tr_rounded_to(r->compute, scaled(r, (double)result + 0.5) - 0.5);
    const bool is_cubic = r->how.rule == TR_TAPS_CUBIC;
    position = is_cubic || position > 0 ? position : 0;
    const int64_t before = floor_up_to(position, r->samples - 1);
    const double rest = position - (double)before;
    return (tr_taps){before - is_cubic, is_cubic ? 4 : 2, 1, (rest < 1 ? rest : 1) + is_cubic, 1};
}

static tr_taps smoothing_taps(const tr_resample_params *r, int64_t result)
{
    const double center = scaled(r, (double)result + 0.5);
    const int64_t first = tr_max64(floor_up_to(center - support_of(r) + 0.5, r->samples), 0);
    const int64_t end = floor_up_to(center + support_of(r) + 0.5, r->samples);
    tr_taps taps = {first, tr_min64(end - first, tr_most_taps(r)), 1, center - 0.5 - (double)first,
                    1};
    double total = 0;
    for (int64_t tap = 0; tap < taps.count; tap++)
        total += tr_tap_weight(r, &taps, tap);
    taps.total = total != 0 ? total : 1;
    return taps;
}

tr_taps tr_taps_of(const tr_resample_params *resample, int64_t result)
{
    const tr_taps_rule rule = resample->how.rule;
    if (rule == TR_TAPS_WINDOW)
        return window_taps(resample, result);
    if (rule == TR_TAPS_ADAPTIVE)
        return adaptive_taps(resample, result);
    if (rule == TR_TAPS_LINEAR || rule == TR_TAPS_CUBIC)
        return interpolating_taps(resample, result);
    if (rule == TR_TAPS_SMOOTH_LINEAR || rule == TR_TAPS_SMOOTH_CUBIC)
        return smoothing_taps(resample, result);
    const double position = scaled(resample, (double)result + (rule == TR_TAPS_NEAREST ? 0 : 0.5));
    return (tr_taps){floor_up_to(position, resample->samples - 1), 1, 1, 0, 1};
}

int64_t tr_first_result_reaching(const tr_resample_params *resample, int64_t sample)
{
    int64_t low = 0;
    for (int64_t high = resample->results; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        const tr_taps taps = tr_taps_of(resample, middle);
        if (tr_tap_place(resample, &taps, taps.count - 1) >= sample)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
