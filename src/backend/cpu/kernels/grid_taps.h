// The elements of an image that a vector of points sees, and their weights. Define first what
// lane.h needs.
#pragma once

#include "backend/cpu/kernels/grid.h"
#include "backend/cpu/kernels/lane_special.h"
#include "backend/cpu/kernels/samples.h"
#include "backend/cpu/kernels/vec_words.h"
#include "plan/grid_position.h"

enum { CUBIC_TAPS = 4 };

typedef struct {
    lane_mask is_seen;
    lane_mask offset;          // in elements; 0 where the tap is not seen
    lane weight[TR_GRID_AXES]; // the first alone or, for slopes, its derivative by each coordinate
} tap;

// The same along one axis. The offset is not yet masked.
typedef struct {
    lane_mask is_seen, offset;
    lane weight, slope;
} axis_tap;

// As tr_grid_position.
typedef struct {
    lane at, slope;
} position;

// An axis of the image.
typedef struct {
    double last;
    lane last_place, half; // `half` is the places to a unit of the coordinate
    lane_mask stride;
} ruler;

// Whether vector arithmetic finds the very positions that plan/grid_position.h does.
TR_INLINE bool is_exact(lane at)
{
    return IS_TUNED &&
           !vec_bits_of_words((vi32)(lane_abs(at) >= lane_constant(TR_GRID_EXACT_PLACES)));
}

// A reflection is a whole number plus or minus the position, so it does not round.
TR_INLINE void pad(const tr_grid_params *grid, scalar last, position *p)
{
    if (grid->padding == TR_GRID_ZEROS)
        return;
    const scalar low = grid->aligns_corners ? 0 : -0.5F;
    const scalar span = last - 2 * low;
    if (grid->padding == TR_GRID_REFLECTION && span > 0) {
        const lane turns = lane_floor((p->at - low) / span);
        const lane_mask is_odd = lane_floor(turns / 2) * 2 != turns;
        p->at = lane_select(is_odd, (turns + 1) * span + 2 * low - p->at, p->at - turns * span);
        p->slope = lane_select(is_odd, -p->slope, p->slope);
    }
    p->slope = lane_keep((p->at > 0) & (p->at < last), p->slope);
    p->at = lane_min(lane_of(last), lane_max(lane_of(0), p->at));
}

// The position or its slope, a point at a time.
static lane locate_each(const tr_grid_params *grid, lane coordinate, double last, bool is_slope)
{
    for (int i = 0; i < SCALARS; i++) {
        const tr_grid_position p = tr_grid_locate(grid, coordinate[i], last);
        coordinate[i] = (scalar)(is_slope ? p.slope : p.at);
    }
    return coordinate;
}

TR_INLINE void locate(const tr_grid_params *grid, const ruler *r, lane coordinate, position *p)
{
    p->at = lane_fma(coordinate + 1, r->half, lane_of(grid->aligns_corners ? 0 : -0.5F));
    p->slope = r->half;
    if (!is_exact(p->at)) {
        p->at = locate_each(grid, coordinate, r->last, false);
        p->slope = locate_each(grid, coordinate, r->last, true);
    } else if (grid->mode != TR_GRID_CUBIC) {
        pad(grid, r->last_place[0], p);
    }
}

static lane cubic_place(const tr_grid_params *grid, lane before, int shift, double last)
{
    if (is_exact(before)) {
        position p = {before + (scalar)shift, before};
        pad(grid, (scalar)last, &p);
        return p.at;
    }
    for (int i = 0; i < SCALARS; i++)
        before[i] =
            (scalar)tr_grid_padded(grid, (tr_grid_position){(double)before[i] + shift, 0}, last).at;
    return before;
}

TR_INLINE void set_tap(axis_tap *t, const ruler *r, lane place, lane weight, lane slope)
{
    t->is_seen = (place >= 0) & (place <= r->last_place);
    t->offset = __builtin_convertvector(lane_keep(t->is_seen, place), lane_mask) * r->stride;
    t->weight = weight;
    t->slope = slope;
}

// tr_cubic and tr_cubic_derivative, at the distances `near` and 1 + near on either side.
static void list_cubic_taps(const tr_grid_params *grid, const ruler *r, lane at, lane slope,
                            axis_tap *taps)
{
    const scalar a = TR_SHARP_CUBIC;
    const lane before = lane_floor(at);
    const lane lost = 0 * at; // NaN, which is never seen, for a position that is not finite
    for (int side = 0; side < 2; side++, slope = -slope) {
        const lane near = side ? 1 - (at - before) : at - before;
        set_tap(&taps[1 + side], r, cubic_place(grid, before, side, r->last) + lost,
                ((a + 2) * near - (a + 3)) * near * near + 1,
                slope * (3 * (a + 2) * near - 2 * (a + 3)) * near);
        set_tap(&taps[side ? 3 : 0], r, cubic_place(grid, before, side ? 2 : -1, r->last) + lost,
                a * near * (near - 1) * (near - 1), slope * a * (near - 1) * (3 * near - 1));
    }
}

TR_INLINE void list_axis_taps(const tr_grid_params *grid, int count, const ruler *r,
                              lane coordinate, axis_tap *taps)
{
    position p;
    locate(grid, r, coordinate, &p);
    if (count == 1) {
        set_tap(taps, r, lane_rint(p.at), lane_of(1), lane_of(0));
    } else if (count == CUBIC_TAPS) {
        list_cubic_taps(grid, r, p.at, p.slope, taps);
    } else {
        const lane before = lane_floor(p.at);
        set_tap(&taps[0], r, before, 1 - (p.at - before), -p.slope);
        set_tap(&taps[1], r, before + 1, p.at - before, p.slope);
    }
}

// `d` is NULL if there are two axes. Returns whether any point sees the tap.
TR_INLINE bool join_taps(bool for_slopes, lane_mask is_point, const axis_tap *w, const axis_tap *h,
                         const axis_tap *d, tap *to)
{
    const lane_mask is_seen = w->is_seen & h->is_seen & (d ? is_point & d->is_seen : is_point);
    const lane outer = d ? h->weight * d->weight : h->weight;
    to->is_seen = is_seen;
    to->offset = (w->offset + (d ? h->offset + d->offset : h->offset)) & is_seen;
    to->weight[0] = lane_keep(is_seen, (for_slopes ? w->slope : w->weight) * outer);
    if (for_slopes) {
        to->weight[1] = lane_keep(is_seen, w->weight * (d ? h->slope * d->weight : h->slope));
        to->weight[2] = d ? lane_keep(is_seen, w->weight * (h->weight * d->slope)) : lane_of(0);
    }
    return vec_bits_of_words((vi32)is_seen) != 0;
}

// There are `count` taps along each axis. Returns the end of those that some point sees.
TR_INLINE tap *list_taps(const tr_grid_params *grid, int axes, int count, const ruler *rulers,
                         const lane *coordinate, lane_mask is_point, tap *to)
{
    axis_tap along[TR_GRID_AXES][CUBIC_TAPS];
#pragma GCC unroll 3
    for (int axis = 0; axis < axes; axis++)
        list_axis_taps(grid, count, &rulers[axis], coordinate[axis], along[axis]);
    for (int d = 0; d < (axes == TR_GRID_AXES ? count : 1); d++)
        for (int h = 0; h < count; h++)
            for (int w = 0; w < count; w++)
                to += join_taps(grid->kind == TR_GRID_SLOPES, is_point, &along[0][w], &along[1][h],
                                axes == TR_GRID_AXES ? &along[2][d] : NULL, to);
    return to;
}
