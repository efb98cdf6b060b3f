// Resample: along one axis, each result is made from a run of samples, its taps. Pooling and
// resizing in several dimensions take one such step for each.
//
// Operands: out, out's index, x and x's index, which differ in shape along the axis alone. Only a
// maximum has indices; x's is i32, and may be absent. Values are floats, or u8 for the nearest
// rules. They are converted to `compute`, and results to out's dtype once. The terms of a sum are
// added in the order of x.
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

static inline bool tr_is_nearest(tr_taps_rule rule)
{
    return rule == TR_TAPS_NEAREST || rule == TR_TAPS_NEAREST_EXACT;
}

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

// The most taps that a result has.
int64_t tr_most_taps(const tr_resample_params *resample);

// The nest is the axis, and then the lines that cross it. A block is some places of the lines in
// its last two loops. It takes x a span at a time, and keeps partial results between spans.
typedef enum {
    // Vectors run across the lines, so that all their elements take the same taps. An operand in
    // which the lines do not lie side by side is packed in the scratch, with a row for each place.
    TR_RESAMPLE_ACROSS,
    TR_RESAMPLE_GATHERED, // the same, but just the taps are gathered from x, where it lies
    TR_RESAMPLE_ALONG,    // vectors run along the axis, and pick their taps from x where it lies
} tr_resample_variant;

// Each place of out has a list of these, in the order of x.
typedef struct {
    int64_t from;  // the place of x, counted from the span's first
    double weight; // for a maximum, what it adds to x's index
    int32_t next;  // or -1
} tr_resample_term;

enum { TR_RESAMPLE_PICK_BYTES = 192 }; // for a vector of terms

typedef struct {
    int64_t span, pitch;             // places of x; elements in a row
    int64_t rows[TR_RESAMPLE_VIEWS]; // offsets in the scratch
    int64_t partial, lists, terms, picks, bytes;
} tr_resample_layout;

void tr_resample_lay_out(const tr_step *step, const tr_tiling *tiling, tr_resample_layout *layout);
