// The grid step: the taps of a chunk of points are listed once, and serve every channel.
#include "plan/grid_taps.h"

#include "backend/cpu/kernels/matrix.h"
#include "backend/cpu/kernels/vec.h"

enum {
    IMAGE,
    CHANNEL,
    DEPTH,
    HEIGHT,
    WIDTH,
    RANK,
    CHUNK = TR_GRID_CHUNK,
    CHANNELS = 16,
    CORNERS = 4
};

// Consecutive points of a row. Values are kept as doubles.
typedef struct {
    const tr_job *job;
    int64_t at[RANK];
    int64_t points, channels_end;
    tr_grid_taps *taps;
    double coordinate[TR_GRID_AXES][CHUNK];
    double value[CHANNELS][CHUNK];
} chunk;

static int64_t offset_in(const chunk *c, int operand, const int64_t *index, int axes)
{
    const tr_view *view = &c->job->step->operand[operand];
    int64_t offset = 0;
    for (int axis = 0; axis < axes; axis++)
        offset += index[axis] * view->stride[axis];
    return offset * tr_dtype_size(view->dtype);
}

// Of an operand with the grid's shape: a row for each coordinate.
static tr_matrix points_of(const chunk *c, int operand)
{
    const int64_t index[] = {c->at[IMAGE], c->at[DEPTH], c->at[HEIGHT], c->at[WIDTH]};
    return tr_operand_matrix(c->job, operand, offset_in(c, operand, index, RANK - 1), RANK - 1,
                             RANK - 2);
}

// Of one with the samples' shape: a row for each channel.
static tr_matrix samples_of(const chunk *c, int operand)
{
    return tr_operand_matrix(c->job, operand, offset_in(c, operand, c->at, RANK), CHANNEL, WIDTH);
}

static char *plane_of(const chunk *c, int operand, int64_t row)
{
    return c->job->data[operand] +
           offset_in(c, operand, (int64_t[]){c->at[IMAGE], c->at[CHANNEL] + row}, 2);
}

static tr_rows rows_of(double *data)
{
    return (tr_rows){(char *)data, CHUNK * (int64_t)sizeof(double), TR_F64, false};
}

TR_INLINE double load(tr_dtype dtype, const char *plane, int64_t offset)
{
    union {
        double wide;
        float single;
        uint16_t half;
    } value;
    memcpy(&value, plane + offset * tr_dtype_size(dtype), (size_t)tr_dtype_size(dtype));
    if (tr_dtype_in(dtype, TR_HALVES))
        return dtype == TR_F16 ? f32_from_f16(value.half) : tr_bf16_to_f32(value.half);
    return dtype == TR_F32 ? value.single : value.wide;
}

TR_INLINE double add_taps(tr_dtype dtype, const char *plane, const tr_grid_taps *taps, int count)
{
    double sum = 0;
    for (int tap = 0; tap < count; tap++)
        sum += taps->weight[tap] * load(dtype, plane, taps->offset[tap]);
    return sum;
}

TR_INLINE void sample_as(tr_dtype dtype, const chunk *c, const char *plane, double *sample)
{
    for (const tr_grid_taps *taps = c->taps; taps != c->taps + c->points; taps++)
        *sample++ = taps->count == CORNERS ? add_taps(dtype, plane, taps, CORNERS)
                                           : add_taps(dtype, plane, taps, taps->count);
}

static void sample_row(const chunk *c, int64_t row, double *sample)
{
    const tr_dtype dtype = c->job->step->operand[TR_GRID_IMAGE].dtype;
    const char *plane = plane_of(c, TR_GRID_IMAGE, row);
    if (dtype == TR_F32)
        sample_as(TR_F32, c, plane, sample);
    else if (dtype == TR_F16)
        sample_as(TR_F16, c, plane, sample);
    else if (dtype == TR_BF16)
        sample_as(TR_BF16, c, plane, sample);
    else
        sample_as(TR_F64, c, plane, sample);
}

TR_INLINE void spread_as(tr_dtype dtype, const chunk *c, int64_t row)
{
    char *plane = plane_of(c, TR_GRID_OUT, row);
    const int64_t size = tr_dtype_size(dtype);
    for (int64_t i = 0; i < c->points; i++) {
        const tr_grid_taps *taps = &c->taps[i];
        for (int tap = 0; tap < taps->count; tap++) {
            const double sum =
                load(dtype, plane, taps->offset[tap]) + taps->weight[tap] * c->value[row][i];
            const float single = (float)sum;
            memcpy(plane + taps->offset[tap] * size, dtype == TR_F32 ? (const void *)&single : &sum,
                   (size_t)size);
        }
    }
}

// Adds to each tap's weight its element of some channels, times their gradients.
TR_INLINE void correlate_as(tr_dtype dtype, const chunk *c, int64_t rows)
{
    const char *first = plane_of(c, TR_GRID_IMAGE, 0);
    const int64_t stride = c->job->step->operand[TR_GRID_IMAGE].stride[CHANNEL];
    for (int64_t i = 0; i < c->points; i++) {
        tr_grid_taps *taps = &c->taps[i];
        for (int tap = 0; tap < taps->count; tap++) {
            double sum = 0;
#pragma GCC unroll 4
            for (int64_t row = 0; row < rows; row++)
                sum += c->value[row][i] * load(dtype, first, taps->offset[tap] + row * stride);
            taps->weight[tap] += sum;
        }
    }
}

static void correlate(const chunk *c, int64_t rows)
{
    const tr_dtype dtype = c->job->step->operand[TR_GRID_IMAGE].dtype;
    if (dtype == TR_F32)
        correlate_as(TR_F32, c, rows);
    else
        correlate_as(dtype, c, rows);
}

// The usual case: a bilinear point with four taps. False for any other point.
TR_INLINE bool list_corners(const tr_grid_params *grid, const tr_view *image, const double *point,
                            tr_grid_taps *taps)
{
    int64_t first = 0;
    double rest[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        const double last = tr_grid_last(image->shape[WIDTH - i]);
        const double at = tr_grid_locate(grid, point[i], last).at;
        if (!(at >= 0 && at < last))
            return false;
        first += (int64_t)at * image->stride[WIDTH - i];
        rest[i] = at - floor(at);
    }
    taps->count = CORNERS;
#pragma GCC unroll 4
    for (int64_t k = 0; k < CORNERS; k++) {
        taps->offset[k] = first + k / 2 * image->stride[HEIGHT] + k % 2 * image->stride[WIDTH];
        taps->weight[k] = (k / 2 ? rest[1] : 1 - rest[1]) * (k % 2 ? rest[0] : 1 - rest[0]);
    }
    return true;
}

static void list_taps(chunk *c)
{
    const tr_grid_params grid = *(const tr_grid_params *)c->job->step->params;
    const tr_view image = *tr_grid_image(c->job->step);
    const bool is_bilinear = grid.mode == TR_GRID_LINEAR && grid.axes == 2;
    for (int64_t i = 0; i < c->points; i++) {
        const double point[] = {c->coordinate[0][i], c->coordinate[1][i], c->coordinate[2][i]};
        if (!is_bilinear || !list_corners(&grid, &image, point, &c->taps[i]))
            tr_grid_taps_of(&grid, &image, point, -1, &c->taps[i]);
    }
}

static void visit_channels(chunk *c)
{
    const tr_grid_params *grid = c->job->step->params;
    const tr_rows values = rows_of(c->value[0]);
    const int64_t first = c->at[CHANNEL];
    for (int64_t rows; c->at[CHANNEL] < c->channels_end; c->at[CHANNEL] += rows) {
        rows = tr_min64(c->channels_end - c->at[CHANNEL], CHANNELS);
        const tr_matrix samples =
            samples_of(c, grid->kind == TR_GRID_SAMPLE ? TR_GRID_OUT : TR_GRID_GRADIENT);
        if (grid->kind != TR_GRID_SAMPLE)
            tr_fetch_matrix(&values, &samples, rows, c->points);
        if (grid->kind == TR_GRID_SLOPES)
            correlate(c, rows);
        for (int64_t row = 0; row < rows && grid->kind != TR_GRID_SLOPES; row++) {
            if (grid->kind == TR_GRID_SAMPLE)
                sample_row(c, row, c->value[row]);
            else if (grid->compute == TR_F32)
                spread_as(TR_F32, c, row);
            else
                spread_as(TR_F64, c, row);
        }
        if (grid->kind == TR_GRID_SAMPLE)
            tr_store_matrix(&samples, &values, rows, c->points);
    }
    c->at[CHANNEL] = first;
}

// A coordinate's derivative has the sample's taps or none, so one visit serves all coordinates.
static void find_slopes(chunk *c)
{
    const tr_grid_params grid = *(const tr_grid_params *)c->job->step->params;
    const tr_view image = *tr_grid_image(c->job->step);
    for (int64_t i = 0; i < c->points; i++)
        memset(c->taps[i].weight, 0, (size_t)c->taps[i].count * sizeof(double));
    visit_channels(c);
    double slope[TR_GRID_AXES][CHUNK] = {{0}};
    for (int64_t i = 0; i < c->points; i++) {
        const double point[] = {c->coordinate[0][i], c->coordinate[1][i], c->coordinate[2][i]};
        for (int axis = 0; axis < grid.axes && c->taps[i].count; axis++) {
            tr_grid_taps derivative;
            tr_grid_taps_of(&grid, &image, point, axis, &derivative);
            for (int tap = 0; tap < derivative.count; tap++)
                slope[axis][i] += derivative.weight[tap] * c->taps[i].weight[tap];
        }
    }
    const tr_matrix out = points_of(c, TR_GRID_OUT);
    const tr_rows slopes = rows_of(slope[0]);
    tr_store_matrix(&out, &slopes, grid.axes, c->points);
}

static void run_chunk(chunk *c)
{
    const tr_grid_params *grid = c->job->step->params;
    const tr_matrix points = points_of(c, TR_GRID_POINTS);
    const tr_rows coordinates = rows_of(c->coordinate[0]);
    tr_fetch_matrix(&coordinates, &points, grid->axes, c->points);
    list_taps(c);
    if (grid->kind == TR_GRID_SLOPES)
        find_slopes(c);
    else
        visit_channels(c);
}

static void run_block(chunk *c, const tr_block *block)
{
    int64_t end[RANK];
    for (int axis = 0; axis < RANK; axis++)
        end[axis] = block->origin[axis] + block->extent[axis];
    memcpy(c->at, block->origin, sizeof c->at);
    c->channels_end = end[CHANNEL];
    for (; c->at[DEPTH] < end[DEPTH]; c->at[DEPTH]++) {
        for (c->at[HEIGHT] = block->origin[HEIGHT]; c->at[HEIGHT] < end[HEIGHT]; c->at[HEIGHT]++) {
            for (c->at[WIDTH] = block->origin[WIDTH]; c->at[WIDTH] < end[WIDTH];
                 c->at[WIDTH] += c->points) {
                c->points = tr_min64(end[WIDTH] - c->at[WIDTH], CHUNK);
                run_chunk(c);
            }
        }
    }
}

static void run_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    chunk c = {.job = work->job, .taps = scratch};
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        run_block(&c, &block);
}

TR_CPU_STEP(grid)(const tr_job *job)
{
    return tr_run_blocks(job, run_blocks);
}
