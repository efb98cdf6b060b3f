#include "backend/reference/walk.h"
#include "plan/grid_position.h"

typedef struct {
    int count;
    int64_t offset[4];
    double weight[4];
} line;

static void add_tap(line *taps, double place, double last, int64_t stride, double weight)
{
    if (place >= 0 && place <= last) {
        taps->offset[taps->count] = (int64_t)place * stride;
        taps->weight[taps->count++] = weight;
    }
}

static line line_of(const tr_grid_params *grid, double coordinate, int64_t extent, int64_t stride,
                    bool is_slope)
{
    const double last = tr_grid_last(extent);
    const tr_grid_position p = tr_grid_locate(grid, coordinate, last);
    line taps;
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
        add_tap(&taps, tr_grid_padded(grid, (tr_grid_position){before + tap, 0}, last).at, last,
                stride,
                is_slope
                    ? (tap > 0 ? -p.slope : p.slope) * tr_cubic_derivative(distance, TR_SHARP_CUBIC)
                    : tr_cubic(distance, TR_SHARP_CUBIC));
    }
    return taps;
}

// The elements of a channel of the image that a point sees.
typedef struct {
    int count;
    int64_t offset[TR_GRID_MOST_TAPS]; // in elements
    double weight[TR_GRID_MOST_TAPS];
} tap_list;

// With a `slope_axis` other than -1, the weights are their derivatives by that coordinate.
static void taps_of(const tr_grid_params *grid, const tr_view *image, const double *point,
                    int slope_axis, tap_list *taps)
{
    const int width = image->rank - 1;
    line along[TR_GRID_AXES];
    along[2] = (line){1, {0}, {1}};
    along[0] = line_of(grid, point[0], image->shape[width], image->stride[width], slope_axis == 0);
    along[1] =
        line_of(grid, point[1], image->shape[width - 1], image->stride[width - 1], slope_axis == 1);
    if (grid->axes == TR_GRID_AXES)
        along[2] = line_of(grid, point[2], image->shape[width - 2], image->stride[width - 2],
                           slope_axis == 2);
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

// Here `at` is always an index of the samples.
static tr_index coordinate_of(const tr_index *at, int axis)
{
    return (tr_index){{at->at[0], at->at[2], at->at[3], at->at[4], axis}};
}

static void list_taps(const tr_job *job, const tr_index *at, int slope_axis, tap_list *taps)
{
    const tr_grid_params *grid = job->step->params;
    double point[TR_GRID_AXES] = {0};
    for (int axis = 0; axis < grid->axes; axis++) {
        const tr_index index = coordinate_of(at, axis);
        point[axis] = tr_load(job, TR_GRID_POINTS, &index).re;
    }
    taps_of(grid, tr_grid_image(job->step), point, slope_axis, taps);
}

static char *tap_address(const tr_job *job, int operand, const tr_index *at, int64_t offset)
{
    return tr_element(job, operand, &(tr_index){{at->at[0], at->at[1]}}) +
           offset * tr_dtype_size(job->step->operand[operand].dtype);
}

static double sample(const tr_job *job, const tr_index *at, int slope_axis)
{
    const tr_dtype dtype = job->step->operand[TR_GRID_IMAGE].dtype;
    tap_list taps;
    list_taps(job, at, slope_axis, &taps);
    double sum = 0;
    for (int i = 0; i < taps.count; i++)
        sum +=
            taps.weight[i] * tr_read(dtype, tap_address(job, TR_GRID_IMAGE, at, taps.offset[i])).re;
    return sum;
}

static void spread(const tr_job *job, const tr_index *at)
{
    const tr_dtype dtype = job->step->operand[TR_GRID_OUT].dtype;
    const double gradient = tr_load(job, TR_GRID_GRADIENT, at).re;
    tap_list taps;
    list_taps(job, at, -1, &taps);
    for (int i = 0; i < taps.count; i++) {
        char *sum = tap_address(job, TR_GRID_OUT, at, taps.offset[i]);
        tr_write(dtype, sum, tr_real(tr_read(dtype, sum).re + taps.weight[i] * gradient));
    }
}

static void store_slopes(const tr_job *job, tr_index at)
{
    const tr_grid_params *grid = job->step->params;
    for (int axis = 0; axis < grid->axes; axis++) {
        double sum = 0;
        for (at.at[1] = 0; at.at[1] < job->step->operand[TR_GRID_GRADIENT].shape[1]; at.at[1]++)
            sum += tr_load(job, TR_GRID_GRADIENT, &at).re * sample(job, &at, axis);
        const tr_index index = coordinate_of(&at, axis);
        tr_store(job, TR_GRID_OUT, &index, tr_real(sum));
    }
}

tr_status tr_reference_grid(const tr_job *job)
{
    const tr_grid_kind kind = ((const tr_grid_params *)job->step->params)->kind;
    const tr_view *samples =
        &job->step->operand[kind == TR_GRID_SAMPLE ? TR_GRID_OUT : TR_GRID_GRADIENT];
    tr_index at = {{0}};
    do {
        if (kind == TR_GRID_SAMPLE)
            tr_store(job, TR_GRID_OUT, &at, tr_real(sample(job, &at, -1)));
        else if (kind == TR_GRID_SPREAD)
            spread(job, &at);
        else
            store_slopes(job, at);
    } while (tr_next_index(samples, kind == TR_GRID_SLOPES ? 1U << 1 : 0, &at));
    return TR_OK;
}
