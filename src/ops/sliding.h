// What the operators on images share: reading a window that slides over the last axes of a tensor,
// and the views round it.
#pragma once

#include "ops/rules.h"
#include "plan/steps/window.h"

enum { TR_MOST_SLIDING_AXES = 3 };

typedef struct {
    tr_ints kernel, stride, padding, dilation;
    bool rounds_up; // keeps a last window that runs past the padding
} tr_pooling;

// The window over the last `axes` axes of x.
typedef struct {
    tr_window_params params;
    int axes;
} tr_sliding;

tr_sliding tr_new_sliding(tr_window_kind kind, int axes);
tr_window_axis *tr_sliding_axis(tr_sliding *w, int i);

// Spreads an attribute over `count` values. One that is absent or empty leaves them as they are.
tr_status tr_read_axis_values(tr_plan *p, const char *name, tr_ints given, int64_t least, int count,
                              int64_t *value);
// All but the kernel. `stride` holds the default strides.
tr_status tr_read_motion(tr_plan *p, const tr_pooling *how, int64_t *stride, tr_sliding *w);
// Gives the last axes of `result`, which has x's rank, their extents. `extra` is the output padding
// of a transposed convolution.
tr_status tr_shape_slid(tr_plan *p, const tr_view *x, tr_sliding *w, bool rounds_up,
                        const int64_t *extra, tr_view *result);

tr_view tr_with_rank(tr_view view, int rank, int inserted_axis);
// [N, C, ...] as the window step's [group, channel, N, depth, height, width].
tr_view tr_by_groups(const tr_view *view, int64_t groups);
// The last axes as one. False if no stride can do that; the shape is right even so.
bool tr_join_last_axes(const tr_view *view, int axes, tr_view *joined);
