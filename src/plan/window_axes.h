// Short names and arithmetic for the code that tiles and runs windows.
#pragma once

#include "plan/steps/window.h"

enum {
    GROUP = TR_AXIS_GROUP,
    CHANNEL = TR_AXIS_CHANNEL,
    IMAGE = TR_AXIS_IMAGE,
    DEPTH = TR_AXIS_DEPTH,
    HEIGHT = TR_AXIS_HEIGHT,
    WIDTH = TR_AXIS_WIDTH,
    AXES = TR_WINDOW_AXES,
};

// The i in [0, count) for which 0 <= start + i * step < limit.
typedef struct {
    int64_t first, end;
} tr_run;

static inline tr_run tr_run_inside(int64_t start, int64_t step, int64_t count, int64_t limit)
{
    tr_run run = {0, count};
    if (start < 0)
        run.first = tr_min64(step == 1 ? -start : tr_ceil_div(-start, step), count);
    if (start >= limit)
        run.end = 0;
    else if (start + (count - 1) * step >= limit)
        run.end = step == 1 ? limit - start : tr_ceil_div(limit - start, step);
    return run;
}
