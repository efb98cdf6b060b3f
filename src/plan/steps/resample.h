// Resample: along one axis, each result is made from a run of samples, its taps. Pooling and
// resizing in several dimensions take one such step for each.
//
// Operands: out, out's index, x and x's index, which differ in shape along the axis alone. Only a
// maximum has indices, and x's may be absent. Values are converted to `compute`, and results to
// out's dtype once. The terms of a sum are added in the order of x.
#pragma once

#include "plan/steps/window.h"

enum {
    TR_RESAMPLE_OUT,
    TR_RESAMPLE_OUT_INDEX,
    TR_RESAMPLE_X,
    TR_RESAMPLE_X_INDEX,
    TR_RESAMPLE_VIEWS,
};

typedef enum {
    TR_RESAMPLE_SUM,    // x has the samples: out is the sum of the taps times their weights
    TR_RESAMPLE_SPREAD, // x has the results: each, times its weights, is added to its taps in out
    // The last NaN among the taps, or else the first largest. Its index is x's index there plus
    // its place times `index_stride`. No taps give -inf and 0.
    TR_RESAMPLE_MAX,
} tr_resample_kind;

// Each is as in PyTorch, which rounds positions to the compute type.
typedef enum {
    TR_TAPS_WINDOW,   // those of a window that lie inside, averaged
    TR_TAPS_ADAPTIVE, // the samples that a result's share of the axis touches, averaged
    TR_TAPS_NEAREST,
    TR_TAPS_NEAREST_EXACT,
    TR_TAPS_LINEAR,
    TR_TAPS_CUBIC,
    TR_TAPS_SMOOTH_LINEAR, // these two widen as the axis shrinks, against aliasing
    TR_TAPS_SMOOTH_CUBIC,
} tr_taps_rule;

typedef struct {
    tr_taps_rule rule;
    tr_window_axis window; // only a maximum may be dilated
    int64_t divisor;       // of a window, or 0 for its number of taps
    bool counts_padding;
    double scale; // samples from one result to the next, for the rules that interpolate
    bool aligns_corners;
} tr_resampling;

typedef struct {
    tr_resample_kind kind;
    tr_dtype compute; // f32 or f64
    int axis;
    int64_t index_stride; // the indices must fit in an integer of the compute type's size
    tr_resampling how;
    int64_t samples, results; // tr_resample fills these in
} tr_resample_params;

// x is not empty unless out is.
tr_status tr_resample(tr_plan *p, tr_resample_params resample,
                      const tr_view *const operand[TR_RESAMPLE_VIEWS]);

// Neither end of the taps moves back from one result to the next, unless they are dilated.
typedef struct {
    int64_t first, count, step;
    double position, total; // for the weights
} tr_taps;

tr_taps tr_taps_of(const tr_resample_params *resample, int64_t result);
double tr_tap_weight(const tr_resample_params *resample, const tr_taps *taps, int64_t tap);
// The first result that has a tap at or after this sample, or the number of results.
int64_t tr_first_result_reaching(const tr_resample_params *resample, int64_t sample);

// An interpolation's taps beyond the ends repeat the samples there.
TR_INLINE int64_t tr_tap_place(const tr_resample_params *resample, const tr_taps *taps, int64_t tap)
{
    return tr_min64(tr_max64(taps->first + tap * taps->step, 0), resample->samples - 1);
}

// The nest is the axis, and then the lines that cross it. A block is some places of the lines in
// its last two loops. They are copied to the scratch with a row for each place, x a span at a time.
typedef struct {
    int32_t to, from; // bytes into the scratch's rows of out and of x
    int32_t index;    // what a maximum adds to x's index
    bool is_first;    // of its result's taps
    double weight;
} tr_resample_term;

typedef struct {
    int64_t span, pitch;             // places of x; elements in a row
    int64_t rows[TR_RESAMPLE_VIEWS]; // offsets in the scratch
    int64_t spare, terms, bytes;
} tr_resample_layout;

void tr_resample_lay_out(const tr_step *step, const tr_tiling *tiling, tr_resample_layout *layout);
