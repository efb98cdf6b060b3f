// Window: convolution, pooling, unfolding and folding. Each output looks at x through a window of
// taps.
//
// Operands, as [group, channel, image, depth, height, width]: out, x, and for the convolutions the
// weights [group, out's channel, x's channel, 1, depth, height, width] and a bias, which has out's
// shape and may be absent. Along each axis, tap t of output o is x[o * stride + t * dilation -
// before], or `padding` outside x; `before` may be negative. The channel axis is a window too: it
// has one output, and a tap for each of x's channels (to fold, just one). Operands are converted to
// `compute`, and results to out's dtype once.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_WINDOW_OUT, TR_WINDOW_X, TR_WINDOW_WEIGHTS, TR_WINDOW_BIAS, TR_WINDOW_VIEWS };
enum {
    TR_AXIS_GROUP,
    TR_AXIS_CHANNEL,
    TR_AXIS_IMAGE,
    TR_AXIS_DEPTH,
    TR_AXIS_HEIGHT,
    TR_AXIS_WIDTH,
    TR_WINDOW_AXES,
};

typedef enum {
    TR_WINDOW_CONVOLVE,   // the bias plus the sum of the taps times their weights
    TR_WINDOW_TRANSPOSED, // out and x change roles: each x times its weights is added to its taps
    TR_WINDOW_MAX,        // the largest tap, or NaN if any is NaN; zeros tie
    TR_WINDOW_AVERAGE,    // the sum of the taps over a divisor
    TR_WINDOW_UNFOLD,     // out's channel t is tap t, in row-major order
    TR_WINDOW_FOLD, // the reverse, over two axes of floats: x's channel t is added to its tap t
} tr_window_kind;

typedef struct {
    int64_t taps, stride, dilation, before, after;
} tr_window_axis;

typedef struct {
    tr_window_kind kind;
    tr_dtype compute; // f32 or f64; to unfold, the dtype of x and out
    tr_window_axis axis[TR_WINDOW_AXES];
    double padding;
    int64_t divisor; // or 0 for the product of tr_counted_taps
    bool counts_padding;
    // A convolution may multiply sums of taps by sums of weights. Its error is then relative to
    // the products of any tap in the window with any weight of the same pair of channels.
    bool may_regroup;
    bool may_mirror; // a hint, for a transposed convolution whose strides are 1
} tr_window_params;

// x is not empty unless out is. `weights` and `bias` may be NULL.
tr_status tr_window(tr_plan *p, const tr_window_params *window, const tr_view *out,
                    const tr_view *x, const tr_view *weights, const tr_view *bias);

// A step with may_mirror as a plain convolution, with flipped weights. The two differ only in that
// this one multiplies padding, so it serves if every weight is finite. It must not be moved.
typedef struct {
    tr_step step;
    tr_window_params window;
    tr_view operand[TR_WINDOW_VIEWS];
} tr_mirror;

void tr_mirror_window(const tr_step *step, tr_mirror *mirror);

// How many taps of output `at` an average counts along an axis of x with this extent.
TR_INLINE int64_t tr_counted_taps(const tr_window_params *window, int axis, int64_t extent,
                                  int64_t at)
{
    const tr_window_axis *a = &window->axis[axis];
    int64_t first = at * a->stride - a->before;
    if (window->counts_padding)
        return tr_min64(a->taps, extent + a->after - first);
    return tr_min64(first + a->taps, extent) - tr_max64(first, 0);
}

// The nest is out's axes, in the order tr_window_order[variant].
typedef enum {
    TR_WINDOW_PLANES,      // taps are folded in vectors that run along the rows of one plane
    TR_WINDOW_MAXIMA,      // rows of x are merged into a band, along which a maximum moves in twos
    TR_WINDOW_GROUPS,      // taps are folded in vectors that run across the groups
    TR_WINDOW_PIXELS,      // the same without a stage, where the groups are dense in x
    TR_WINDOW_PANELS,      // taps are packed for a matrix product
    TR_WINDOW_SCATTERS,    // the results of a matrix product are added to their taps
    TR_WINDOW_COLUMNS,     // the channels of x are added to their taps
    TR_WINDOW_SQUARES,     // for a kernel of 3 by 3, as in plan/winograd.h
    TR_WINDOW_SQUARE_SUMS, // the same for a result of 3 by 3
} tr_window_variant;

static inline bool tr_scatters(int variant)
{
    return variant == TR_WINDOW_SCATTERS || variant == TR_WINDOW_COLUMNS;
}

static inline bool tr_regroups(int variant)
{
    return variant == TR_WINDOW_SQUARES || variant == TR_WINDOW_SQUARE_SUMS;
}

extern const int tr_window_order[][TR_WINDOW_AXES];

enum {
    TR_WINDOW_VECTOR_BYTES = 32, // of the widest instruction set
    TR_WINDOW_FEW_CHANNELS = 3, // of out; for so few, packing costs more than a register tile saves
    TR_WINDOW_MOST_TAPS = 384,  // in a chunk, unless it scatters

    // A band takes the place of the stage. Each row has a margin of a vector at both ends.
    TR_WINDOW_BAND_ROWS = 8,
    TR_WINDOW_BAND_OUTPUTS = 256,
    TR_WINDOW_BAND_SPAN = 32, // of a window
    TR_WINDOW_BAND_MARGIN = TR_WINDOW_VECTOR_BYTES / sizeof(float),
    TR_WINDOW_BAND_PITCH =
        2 * (TR_WINDOW_BAND_OUTPUTS + TR_WINDOW_BAND_MARGIN) + TR_WINDOW_BAND_SPAN,
};

// The stage is a padded copy of what some outputs see of x through a chunk of the taps. Each axis
// is split into phases, so that consecutive outputs are consecutive places whatever the stride:
// tap t of output o is place o + t / phases * shift of phase t % phases.
typedef struct {
    int64_t phases, shift;
    int64_t phase_stride, place_stride; // elements
} tr_stage_axis;

// How a block runs. The order of the additions follows from the shapes alone.
typedef struct {
    int64_t tile[TR_WINDOW_AXES];  // of out
    int64_t chunk[TR_WINDOW_AXES]; // the taps that are taken at a time
    int64_t piece[TR_WINDOW_AXES]; // what is staged at a time: outputs, or to scatter, inputs
    tr_stage_axis stage_axis[TR_WINDOW_AXES];
    int64_t stage_elements;
    // In elements. To scatter, each row of sums is split into `sums_phases` equal parts.
    int64_t sums_stride[TR_WINDOW_AXES], sums_phases;
    // Offsets in the scratch. The stage is made in `raw`, if x needs converting; other operands are
    // converted through `spare`.
    int64_t stage, raw, spare, sums, weights, bias, taps, columns, panels, products, divisors;
    int64_t bytes;
} tr_window_layout;

void tr_window_lay_out(const tr_step *step, const tr_tiling *tiling, tr_window_layout *layout);
