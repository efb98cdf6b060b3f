// Grid: an image is interpolated at the points that a grid lists, as by PyTorch's grid_sample.
//
// Operands: out, then the image [N, C, D, H, W], the grid [N, D', H', W', axes] and the gradient
// [N, C, D', H', W'] of the samples, each absent where it is not read. A point lists its
// coordinates from the width outwards, with -1 and 1 at the image's ends. Positions are rounded to
// `compute`; one that is not finite once it is padded sees nothing.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_GRID_OUT, TR_GRID_IMAGE, TR_GRID_POINTS, TR_GRID_GRADIENT, TR_GRID_VIEWS };

typedef enum {
    TR_GRID_SAMPLE, // out has the samples
    TR_GRID_SPREAD, // the image's gradient is added to out, which has the compute type
    TR_GRID_SLOPES, // out has the grid's gradient; not for the nearest mode, where it is 0
} tr_grid_kind;

// Both are numbered as in PyTorch. A cubic has two axes.
typedef enum { TR_GRID_LINEAR, TR_GRID_NEAREST, TR_GRID_CUBIC } tr_grid_mode;
typedef enum { TR_GRID_ZEROS, TR_GRID_BORDER, TR_GRID_REFLECTION } tr_grid_padding;

enum { TR_GRID_AXES = 3, TR_GRID_MOST_TAPS = 16 };

typedef struct {
    tr_grid_kind kind;
    tr_grid_mode mode;
    tr_grid_padding padding;
    bool aligns_corners;
    int axes;
    tr_dtype compute; // f32 or f64
} tr_grid_params;

// The image is not empty.
tr_status tr_grid(tr_plan *p, const tr_grid_params *grid,
                  const tr_view *const operand[TR_GRID_VIEWS]);

// The nest is N, C, D', H', W'. A block never splits what one element of out adds up: to spread it
// has all the points, and for slopes all the channels.
enum {
    TR_GRID_CHUNK = 256,   // points whose taps are listed at a time
    TR_GRID_CHANNELS = 16, // whose samples, or gradients, are held at a time
    // For each point: a few numbers for each tap, for each channel and for each axis.
    TR_GRID_SCRATCH =
        TR_GRID_CHUNK * (5 * TR_GRID_MOST_TAPS + 2 * TR_GRID_CHANNELS + 4 * TR_GRID_AXES) * 8,
};
