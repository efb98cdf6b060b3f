// Where in an image a point of the grid step lies.
#pragma once

#include "plan/interpolation.h"
#include "plan/steps/grid.h"

#include <math.h>

// The operand that has the image's shape.
TR_INLINE const tr_view *tr_grid_image(const tr_step *step)
{
    const tr_grid_params *grid = (const tr_grid_params *)step->params;
    return &step->operand[grid->kind == TR_GRID_SPREAD ? TR_GRID_OUT : TR_GRID_IMAGE];
}

// Along an axis of the image, and its derivative by the coordinate.
typedef struct {
    double at, slope;
} tr_grid_position;

TR_INLINE tr_grid_position tr_grid_padded(const tr_grid_params *grid, tr_grid_position p,
                                          double last)
{
    if (grid->padding == TR_GRID_ZEROS)
        return p;
    const double low = grid->aligns_corners ? 0 : -0.5;
    const double span = last - 2 * low;
    if (grid->padding == TR_GRID_REFLECTION && span > 0) {
        const double turn = fmod(fabs(p.at - low), 2 * span);
        p.slope *= (p.at < low) == (turn >= span) ? 1 : -1;
        p.at = low + (turn < span ? turn : 2 * span - turn);
    }
    return p.at <= 0 ? (tr_grid_position){0, 0} : p.at >= last ? (tr_grid_position){last, 0} : p;
}

// The next double down keeps the places of an immense broadcast axis inside it.
TR_INLINE double tr_grid_last(int64_t extent)
{
    return extent <= (int64_t)1 << 53 ? (double)(extent - 1) : nextafter((double)extent, 0);
}

// A cubic pads each tap instead.
TR_INLINE tr_grid_position tr_grid_locate(const tr_grid_params *grid, double coordinate,
                                          double last)
{
    const double half = (grid->aligns_corners ? last : last + 1) / 2;
    const double at =
        tr_rounded_to(grid->compute, coordinate + 1) * half - (grid->aligns_corners ? 0 : 0.5);
    const tr_grid_position p = {tr_rounded_to(grid->compute, at), half};
    return grid->mode == TR_GRID_CUBIC ? p : tr_grid_padded(grid, p, last);
}
