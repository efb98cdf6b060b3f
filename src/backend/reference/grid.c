#include "backend/reference/walk.h"
#include "plan/grid_taps.h"

// Here `at` is always an index of the samples.
static tr_index coordinate_of(const tr_index *at, int axis)
{
    return (tr_index){{at->at[0], at->at[2], at->at[3], at->at[4], axis}};
}

static void list_taps(const tr_job *job, const tr_index *at, int slope_axis, tr_grid_taps *taps)
{
    const tr_grid_params *grid = job->step->params;
    double point[TR_GRID_AXES] = {0};
    for (int axis = 0; axis < grid->axes; axis++) {
        const tr_index index = coordinate_of(at, axis);
        point[axis] = tr_load(job, TR_GRID_POINTS, &index).re;
    }
    tr_grid_taps_of(grid, tr_grid_image(job->step), point, slope_axis, taps);
}

static char *tap_address(const tr_job *job, int operand, const tr_index *at, int64_t offset)
{
    return tr_element(job, operand, &(tr_index){{at->at[0], at->at[1]}}) +
           offset * tr_dtype_size(job->step->operand[operand].dtype);
}

static double sample(const tr_job *job, const tr_index *at, int slope_axis)
{
    const tr_dtype dtype = job->step->operand[TR_GRID_IMAGE].dtype;
    tr_grid_taps taps;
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
    tr_grid_taps taps;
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
