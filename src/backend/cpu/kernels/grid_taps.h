// The elements of an image that a vector of points sees, and their weights. Define first what
// lane.h needs.
#pragma once

#include "backend/cpu/kernels/grid.h"
#include "backend/cpu/kernels/lane_special.h"
#include "backend/cpu/kernels/samples.h"
#include "plan/grid_position.h"

enum { CUBIC_TAPS = 4 };

typedef struct {
    lane_mask is_seen;
    lane_mask offset;          // in elements; 0 where the tap is not seen
    lane weight[TR_GRID_AXES]; // the first alone or, for slopes, its derivative by each coordinate
} tap;

// As tr_grid_position.
typedef struct {
    lane at, slope;
} position;

// An axis of the image.
typedef struct {
    double last;
    lane_mask stride;
} ruler;

// Whether vector arithmetic finds the very positions that plan/grid_position.h does.
TR_INLINE bool is_exact(lane at)
{
    return LANE_DTYPE == TR_F32 && VEC_IS_CURRENT &&
           !lane_any(lane_abs(at) >= lane_constant(TR_GRID_EXACT_PLACES));
}

// A reflection is a whole number plus or minus the position, so it does not round.
TR_INLINE position padded(const tr_grid_params *grid, position p, scalar last)
{
    if (grid->padding == TR_GRID_ZEROS)
        return p;
    const scalar low = grid->aligns_corners ? 0 : -0.5F;
    const scalar span = last - 2 * low;
    if (grid->padding == TR_GRID_REFLECTION && span > 0) {
        const lane turns = lane_floor((p.at - low) / span);
        const lane_mask is_odd = lane_floor(turns / 2) * 2 != turns;
        p.at = lane_select(is_odd, (turns + 1) * span + 2 * low - p.at, p.at - turns * span);
        p.slope = lane_select(is_odd, -p.slope, p.slope);
    }
    return (position){lane_min(lane_of(last), lane_max(lane_of(0), p.at)),
                      lane_keep((p.at > 0) & (p.at < last), p.slope)};
}

static position locate_each(const tr_grid_params *grid, lane coordinate, double last)
{
    position p = {{0}, {0}};
    for (int i = 0; i < SCALARS; i++) {
        const tr_grid_position one = tr_grid_locate(grid, coordinate[i], last);
        p.at[i] = (scalar)one.at;
        p.slope[i] = (scalar)one.slope;
    }
    return p;
}

TR_INLINE position locate(const tr_grid_params *grid, lane coordinate, double last)
{
    const lane half = lane_constant((grid->aligns_corners ? last : last + 1) / 2);
    const position p = {lane_fma(coordinate + 1, half, lane_of(grid->aligns_corners ? 0 : -0.5F)),
                        half};
    if (!is_exact(p.at))
        return locate_each(grid, coordinate, last);
    return grid->mode == TR_GRID_CUBIC ? p : padded(grid, p, (scalar)last);
}

static lane cubic_place(const tr_grid_params *grid, lane before, int shift, double last)
{
    if (is_exact(before))
        return padded(grid, (position){before + (scalar)shift, {0}}, (scalar)last).at;
    for (int i = 0; i < SCALARS; i++)
        before[i] =
            (scalar)tr_grid_padded(grid, (tr_grid_position){(double)before[i] + shift, 0}, last).at;
    return before;
}

// Along one axis, with the weight and then its derivative.
TR_INLINE tap tap_at(const ruler *r, lane place, lane weight, lane slope)
{
    const lane_mask is_seen = (place >= 0) & (place <= (scalar)r->last);
    return (tap){is_seen,
                 __builtin_convertvector(lane_keep(is_seen, place), lane_mask) * r->stride,
                 {weight, slope}};
}

// tr_cubic and tr_cubic_derivative, at the distances `near` and 1 + near on either side.
static void list_cubic_taps(const tr_grid_params *grid, const ruler *r, position p, tap *taps)
{
    const scalar a = TR_SHARP_CUBIC;
    const lane before = lane_floor(p.at);
    const lane rest = p.at - before; // NaN for a position that is not finite
    for (int side = 0; side < 2; side++) {
        const lane near = side ? 1 - rest : rest;
        const lane slope = side ? -p.slope : p.slope;
        taps[1 + side] = tap_at(r, cubic_place(grid, before, side, r->last) + 0 * rest,
                                ((a + 2) * near - (a + 3)) * near * near + 1,
                                slope * (3 * (a + 2) * near - 2 * (a + 3)) * near);
        taps[side ? 3 : 0] =
            tap_at(r, cubic_place(grid, before, side ? 2 : -1, r->last) + 0 * rest,
                   a * near * (near - 1) * (near - 1), slope * a * (near - 1) * (3 * near - 1));
    }
}

TR_INLINE void list_axis_taps(const tr_grid_params *grid, int count, const ruler *r,
                              lane coordinate, tap *taps)
{
    const position p = locate(grid, coordinate, r->last);
    if (count == 1) {
        taps[0] = tap_at(r, lane_rint(p.at), lane_of(1), lane_of(0));
    } else if (count == CUBIC_TAPS) {
        list_cubic_taps(grid, r, p, taps);
    } else {
        const lane before = lane_floor(p.at);
        taps[0] = tap_at(r, before, 1 - (p.at - before), -p.slope);
        taps[1] = tap_at(r, before + 1, p.at - before, p.slope);
    }
}

// Returns whether any point sees it.
TR_INLINE bool join_taps(bool for_slopes, lane_mask is_point, const tap *w, const tap *h,
                         const tap *d, tap *to)
{
    const lane_mask is_seen = is_point & w->is_seen & h->is_seen & d->is_seen;
    to->is_seen = is_seen;
    to->offset = (w->offset + h->offset + d->offset) & is_seen;
    to->weight[0] = lane_keep(is_seen, w->weight[for_slopes] * (h->weight[0] * d->weight[0]));
    if (for_slopes) {
        to->weight[1] = lane_keep(is_seen, w->weight[0] * (h->weight[1] * d->weight[0]));
        to->weight[2] = lane_keep(is_seen, w->weight[0] * (h->weight[0] * d->weight[1]));
    }
    return lane_any(is_seen);
}

// There are `count` taps along each axis. Returns the end of those that some point sees.
TR_INLINE tap *list_taps(const tr_grid_params *grid, int count, const ruler rulers[TR_GRID_AXES],
                         const lane coordinate[TR_GRID_AXES], lane_mask is_point, tap *to)
{
    tap along[TR_GRID_AXES][CUBIC_TAPS];
    along[2][0] = (tap){is_point, {0}, {lane_of(1)}};
    for (int axis = 0; axis < grid->axes; axis++)
        list_axis_taps(grid, count, &rulers[axis], coordinate[axis], along[axis]);
    for (int d = 0; d < (grid->axes == TR_GRID_AXES ? count : 1); d++)
        for (int h = 0; h < count; h++)
            for (int w = 0; w < count; w++)
                to += join_taps(grid->kind == TR_GRID_SLOPES, is_point, &along[0][w], &along[1][h],
                                &along[2][d], to);
    return to;
}
