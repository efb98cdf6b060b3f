#include "plan/steps/grid.h"

#include "plan/cubic.h"
#include "plan/kinds.h"

#include <math.h>

enum { CHANNEL = 1, DEPTH, WIDTH = 4, RANK, COST_PER_SAMPLE = 64, BLOCK_POINTS = 1024 };

tr_status tr_grid(tr_plan *p, const tr_grid_params *grid,
                  const tr_view *const operand[TR_GRID_VIEWS])
{
    return tr_add_step(p,
                       &(tr_step_spec){.kind = TR_STEP_GRID,
                                       .outputs = 1,
                                       .operands = TR_GRID_VIEWS,
                                       .operand = {operand[0], operand[1], operand[2], operand[3]},
                                       .params = grid,
                                       .params_size = sizeof *grid});
}

// Along an axis of the image, and its derivative by the coordinate.
typedef struct {
    double at, slope;
} position;

static position padded(const tr_grid_params *grid, position p, double last)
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
    return p.at <= 0 ? (position){0, 0} : p.at >= last ? (position){last, 0} : p;
}

typedef struct {
    int count;
    int64_t offset[4];
    double weight[4];
} axis_taps;

static void add_tap(axis_taps *taps, double place, double last, int64_t stride, double weight)
{
    if (place >= 0 && place <= last) {
        taps->offset[taps->count] = (int64_t)place * stride;
        taps->weight[taps->count++] = weight;
    }
}

static axis_taps taps_along(const tr_grid_params *grid, double coordinate, int64_t extent,
                            int64_t stride, bool is_slope)
{
    // The next double down keeps the places of an immense broadcast axis inside it.
    const double last =
        extent <= (int64_t)1 << 53 ? (double)(extent - 1) : nextafter((double)extent, 0);
    const double half = (grid->aligns_corners ? last : last + 1) / 2;
    position p = {(coordinate + 1) * half - (grid->aligns_corners ? 0 : 0.5), half};
    p.at = grid->compute == TR_F32 ? (float)p.at : p.at;
    p = grid->mode == TR_GRID_CUBIC ? p : padded(grid, p, last);
    axis_taps taps;
    taps.count = 0;
    if (!isfinite(p.at))
        return taps;
    const double before = floor(p.at);
    const double rest = p.at - before;
    if (grid->mode == TR_GRID_LINEAR) {
        add_tap(&taps, before, last, stride, is_slope ? -p.slope : 1 - rest);
        add_tap(&taps, before + 1, last, stride, is_slope ? p.slope : rest);
    } else if (grid->mode == TR_GRID_NEAREST && !is_slope) {
        add_tap(&taps, rint(p.at), last, stride, 1);
    }
    for (int tap = -1; tap <= 2 && grid->mode == TR_GRID_CUBIC; tap++) {
        const double distance = fabs(rest - tap);
        add_tap(&taps, padded(grid, (position){before + tap, 0}, last).at, last, stride,
                is_slope ? (tap > 0 ? -half : half) * tr_cubic_derivative(distance, TR_SHARP_CUBIC)
                         : tr_cubic(distance, TR_SHARP_CUBIC));
    }
    return taps;
}

void tr_grid_taps_of(const tr_step *step, const double *point, int slope_axis, tr_grid_taps *taps)
{
    const tr_grid_params *grid = step->params;
    const tr_view *image =
        &step->operand[grid->kind == TR_GRID_SPREAD ? TR_GRID_OUT : TR_GRID_IMAGE];
    axis_taps along[TR_GRID_AXES];
    along[2] = (axis_taps){1, {0}, {1}};
    for (int i = 0; i < TR_GRID_AXES && (i < 2 || i < grid->axes); i++)
        along[i] = taps_along(grid, point[i], image->shape[WIDTH - i], image->stride[WIDTH - i],
                              i == slope_axis);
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

void tr_tile_grid(const tr_step *step, int cores, tr_tiling *tiling)
{
    const tr_grid_params *grid = step->params;
    const tr_view *samples =
        &step->operand[grid->kind == TR_GRID_SAMPLE ? TR_GRID_OUT : TR_GRID_GRADIENT];
    tiling->nest = (tr_nest){.operands = 1};
    for (int axis = 0; axis < RANK; axis++)
        tr_nest_insert(&tiling->nest, axis, samples, axis);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(samples), COST_PER_SAMPLE));
    tiling->kernel = "listed taps";
    tiling->tile[CHANNEL] = samples->shape[CHANNEL];
    if (grid->kind == TR_GRID_SPREAD)
        tiling->tile[CHANNEL] =
            tr_ceil_div(samples->shape[CHANNEL], tr_ceil_div(tiling->threads, samples->shape[0]));
    const int64_t share = tr_ceil_div(tr_block_points(tiling, INT64_MAX), samples->shape[CHANNEL]);
    tr_grow_tile(tiling, WIDTH, DEPTH,
                 grid->kind == TR_GRID_SPREAD ? INT64_MAX : tr_min64(share, BLOCK_POINTS));
    tiling->scratch = (int64_t)sizeof(tr_grid_taps) * TR_GRID_CHUNK;
    tr_tiling_end(tiling);
}
