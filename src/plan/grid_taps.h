// The elements of an image that a point of the grid step sees, and their weights.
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

typedef struct {
    int count;
    int64_t offset[4];
    double weight[4];
} tr_grid_line;

TR_INLINE void tr_grid_add_tap(tr_grid_line *taps, double place, double last, int64_t stride,
                               double weight)
{
    if (place >= 0 && place <= last) {
        taps->offset[taps->count] = (int64_t)place * stride;
        taps->weight[taps->count++] = weight;
    }
}

TR_INLINE tr_grid_line tr_grid_line_of(const tr_grid_params *grid, double coordinate,
                                       int64_t extent, int64_t stride, bool is_slope)
{
    const double last = tr_grid_last(extent);
    const tr_grid_position p = tr_grid_locate(grid, coordinate, last);
    tr_grid_line taps;
    taps.count = 0;
    if (!isfinite(p.at))
        return taps;
    const double before = floor(p.at);
    const double rest = p.at - before;
    if (grid->mode == TR_GRID_LINEAR) {
        tr_grid_add_tap(&taps, before, last, stride, is_slope ? -p.slope : 1 - rest);
        tr_grid_add_tap(&taps, before + 1, last, stride, is_slope ? p.slope : rest);
    } else if (grid->mode == TR_GRID_NEAREST && !is_slope) {
        tr_grid_add_tap(&taps, rint(p.at), last, stride, 1);
    }
    for (int tap = -1; tap <= 2 && grid->mode == TR_GRID_CUBIC; tap++) {
        const double distance = fabs(rest - tap);
        tr_grid_add_tap(&taps, tr_grid_padded(grid, (tr_grid_position){before + tap, 0}, last).at,
                        last, stride,
                        is_slope ? (tap > 0 ? -p.slope : p.slope) *
                                       tr_cubic_derivative(distance, TR_SHARP_CUBIC)
                                 : tr_cubic(distance, TR_SHARP_CUBIC));
    }
    return taps;
}

// With a `slope_axis` other than -1, the weights are their derivatives by that coordinate.
TR_INLINE void tr_grid_taps_of(const tr_grid_params *grid, const tr_view *image,
                               const double *point, int slope_axis, tr_grid_taps *taps)
{
    const int width = image->rank - 1;
    tr_grid_line along[TR_GRID_AXES];
    along[2] = (tr_grid_line){1, {0}, {1}};
    along[0] =
        tr_grid_line_of(grid, point[0], image->shape[width], image->stride[width], slope_axis == 0);
    along[1] = tr_grid_line_of(grid, point[1], image->shape[width - 1], image->stride[width - 1],
                               slope_axis == 1);
    if (grid->axes == TR_GRID_AXES)
        along[2] = tr_grid_line_of(grid, point[2], image->shape[width - 2],
                                   image->stride[width - 2], slope_axis == 2);
    int count = 0;
    for (int d = 0; d < along[2].count; d++) {
        for (int h = 0; h < along[1].count; h++) {
            for (int w = 0; w < along[0].count; w++, count++) {
                taps->offset[count] = along[2].offset[d] + along[1].offset[h] + along[0].offset[w];
                taps->weight[count] = along[2].weight[d] * along[1].weight[h] * along[0].weight[w];
            }
        }
    }
    taps->count = count;
}
