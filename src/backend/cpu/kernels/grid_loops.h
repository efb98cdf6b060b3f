// A chunk of the grid step, in vectors that run across its points. Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/grid_taps.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"

enum { VECTORS = TR_GRID_CHUNK / SCALARS, ROWS_AT_ONCE = 4 };

typedef lane row[VECTORS]; // a value for each point

typedef struct {
    row coordinate[TR_GRID_AXES], slope[TR_GRID_AXES];
    row value[TR_GRID_CHANNELS], spare[TR_GRID_CHANNELS];
    int32_t first_tap[VECTORS + 1]; // of each vector
    tap taps[VECTORS * TR_GRID_MOST_TAPS];
} lists;

_Static_assert(sizeof(lists) <= TR_GRID_SCRATCH, "the tiling must ask for enough scratch");

typedef struct {
    const tr_job *job;
    const tr_region *region;
    lists *l;
    int64_t points, vectors;
} chunk;

// Some channels of the image, or of its gradient.
typedef struct {
    char *first;
    int64_t count, stride; // in bytes
} planes;

// Moves the chunk's points of an operand to rows in the scratch, or from them if it is out. The
// rows are the coordinates of an operand like the grid, or else some channels.
static void transfer(const chunk *c, int operand, row *held, int64_t first_row, int64_t rows)
{
    const tr_view *view = &c->job->step->operand[operand];
    const int64_t size = tr_dtype_size(view->dtype);
    const bool is_like_grid = held != c->l->value;
    int64_t extent[1 + TR_GRID_AXES] = {rows};
    int64_t stride[1 + TR_GRID_AXES] = {view->stride[is_like_grid ? view->rank - 1 : 1] * size};
    int64_t held_stride[1 + TR_GRID_AXES] = {sizeof(row)};
    char *own = c->job->data[operand] +
                (c->region->origin[IMAGE] * view->stride[0] * size + first_row * stride[0]);
    for (int i = 1, axis = DEPTH; axis < AXES; i++, axis++) {
        extent[i] = c->region->extent[axis];
        stride[i] = view->stride[i + !is_like_grid] * size;
        held_stride[i] = tr_region_count(c->region, axis + 1) * size;
        own += c->region->origin[axis] * stride[i];
    }
    const tr_box box = {1 + TR_GRID_AXES, extent, size};
    const tr_rows values = {(char *)held, sizeof(row), LANE_DTYPE, false};
    const tr_rows raw = {(char *)(view->dtype == LANE_DTYPE ? held : c->l->spare), sizeof(row),
                         view->dtype, false};
    const bool stores = operand == TR_GRID_OUT;
    if (!stores)
        tr_move_box(&box, raw.data, held_stride, own, stride, false);
    if (raw.data != values.data)
        tr_convert_rows(stores ? &raw : &values, stores ? &values : &raw, rows, c->points, false);
    if (stores)
        tr_move_box(&box, own, stride, raw.data, held_stride, false);
}

TR_INLINE void list_chunk_as(int axes, int count, const chunk *c)
{
#define NUMBERED(i) (i)
    const tr_grid_params grid = *(const tr_grid_params *)c->job->step->params;
    const tr_view *image = tr_grid_image(c->job->step);
    lists *l = c->l;
    ruler rulers[TR_GRID_AXES];
    for (int i = 0, axis = image->rank - 1; i < TR_GRID_AXES; i++, axis--) {
        rulers[i].last = tr_grid_last(image->shape[axis]);
        rulers[i].last_place = lane_constant(rulers[i].last);
        rulers[i].half = lane_constant((rulers[i].last + !grid.aligns_corners) / 2);
        for (int k = 0; k < SCALARS; k++)
            rulers[i].stride[k] = (__typeof__(rulers[i].stride[k]))image->stride[axis];
    }
    tap *end = l->taps;
    l->first_tap[0] = 0;
    for (int64_t v = 0; v < c->vectors; v++) {
        const lane_mask is_point = (lane){EACH_SCALAR(NUMBERED)} < (scalar)(c->points - v * LANES);
        lane coordinate[TR_GRID_AXES];
        for (int i = 0; i < axes; i++)
            coordinate[i] = lane_keep(is_point, l->coordinate[i][v]);
        end = list_taps(&grid, axes, count, rulers, coordinate, is_point, end);
        l->first_tap[v + 1] = (int32_t)(end - l->taps);
    }
}

static void list_chunk(const chunk *c, const tr_grid_params *grid)
{
    const int count = grid->mode == TR_GRID_LINEAR  ? 2
                      : grid->mode == TR_GRID_CUBIC ? CUBIC_TAPS
                                                    : 1;
    if (grid->axes == TR_GRID_AXES)
        list_chunk_as(TR_GRID_AXES, count == 2 ? 2 : 1, c);
    else if (IS_TUNED && count == 2)
        list_chunk_as(2, 2, c);
    else if (IS_TUNED && count == 1)
        list_chunk_as(2, 1, c);
    else
        list_chunk_as(2, count, c);
}

// `rows` channels share the tap's offsets.
TR_INLINE void gather_tap(tr_dtype dtype, int rows, const tap *t, planes x, lane *seen)
{
#define OFFSET_AT(i) t->offset[i]
    const int64_t offset[] = {EACH_SCALAR(OFFSET_AT)};
#pragma GCC unroll 4
    for (int r = 0; r < rows; r++)
        seen[r] = gather_samples(dtype, x.first + r * x.stride, offset);
}

TR_INLINE void sample_rows(tr_dtype dtype, int rows, const chunk *c, planes x, row *value)
{
    const lists *l = c->l;
    for (int64_t v = 0; v < c->vectors; v++) {
        lane sum[ROWS_AT_ONCE] = {{0}};
        for (const tap *t = l->taps + l->first_tap[v]; t != l->taps + l->first_tap[v + 1]; t++) {
            lane seen[ROWS_AT_ONCE];
            gather_tap(dtype, rows, t, x, seen);
#pragma GCC unroll 4
            for (int r = 0; r < rows; r++)
                sum[r] = lane_fma(lane_keep(t->is_seen, seen[r]), t->weight[0], sum[r]);
        }
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            value[r][v] = sum[r];
    }
}

TR_INLINE void add_slopes(tr_dtype dtype, int rows, const chunk *c, planes x, row *gradient)
{
    lists *l = c->l;
    for (int64_t v = 0; v < c->vectors; v++) {
        lane sum[TR_GRID_AXES] = {{0}};
        for (const tap *t = l->taps + l->first_tap[v]; t != l->taps + l->first_tap[v + 1]; t++) {
            lane seen[ROWS_AT_ONCE];
            gather_tap(dtype, rows, t, x, seen);
            lane product = {0};
#pragma GCC unroll 4
            for (int r = 0; r < rows; r++)
                product = lane_fma(seen[r], gradient[r][v], product);
            for (int i = 0; i < TR_GRID_AXES; i++)
                sum[i] = lane_fma(lane_keep(t->is_seen, product), t->weight[i], sum[i]);
        }
        for (int i = 0; i < TR_GRID_AXES; i++)
            l->slope[i][v] += sum[i];
    }
}

// The dtype is f32 or f64. A tap that is not seen adds 0 to the plane's first element.
TR_INLINE void spread_rows(tr_dtype dtype, int rows, const chunk *c, planes sums, row *gradient)
{
    const lists *l = c->l;
    for (int64_t v = 0; v < c->vectors; v++) {
        const tap *end = l->taps + l->first_tap[v + 1];
        for (const tap *t = l->taps + l->first_tap[v]; t != end; t++) {
            scalar term[ROWS_AT_ONCE][SCALARS];
#pragma GCC unroll 4
            for (int r = 0; r < rows; r++)
                vec_store(term[r], (vu8)lane_keep(t->is_seen, t->weight[0] * gradient[r][v]),
                          false);
#pragma GCC unroll 8
            for (int i = 0; i < SCALARS; i++) {
                char *to = sums.first + t->offset[i] * tr_dtype_size(dtype);
#pragma GCC unroll 4
                for (int r = 0; r < rows; r++)
                    scalar_store(dtype, to + r * sums.stride,
                                 scalar_load(dtype, to + r * sums.stride) + term[r][i]);
            }
        }
    }
}

TR_INLINE void visit_rows(tr_dtype dtype, tr_grid_kind kind, int rows, const chunk *c, planes x,
                          row *value)
{
    if (kind == TR_GRID_SAMPLE)
        sample_rows(dtype, rows, c, x, value);
    else if (kind == TR_GRID_SLOPES)
        add_slopes(dtype, rows, c, x, value);
    else if (!tr_dtype_in(dtype, TR_HALVES))
        spread_rows(dtype, rows, c, x, value);
}

TR_INLINE void visit_planes(tr_dtype dtype, tr_grid_kind kind, const chunk *c, planes x)
{
    int64_t r = 0;
    for (; IS_TUNED && r + ROWS_AT_ONCE <= x.count; r += ROWS_AT_ONCE)
        visit_rows(dtype, kind, ROWS_AT_ONCE, c, (planes){x.first + r * x.stride, 0, x.stride},
                   c->l->value + r);
    for (; r < x.count; r++)
        visit_rows(dtype, kind, 1, c, (planes){x.first + r * x.stride, 0, 0}, c->l->value + r);
}

static void visit_channels(const chunk *c, tr_grid_kind kind)
{
    const int operand = kind == TR_GRID_SPREAD ? TR_GRID_OUT : TR_GRID_IMAGE;
    const tr_view *image = &c->job->step->operand[operand];
    const int64_t size = tr_dtype_size(image->dtype);
    const int64_t end = c->region->origin[CHANNEL] + c->region->extent[CHANNEL];
    for (int64_t first = c->region->origin[CHANNEL]; first < end; first += TR_GRID_CHANNELS) {
        const planes x = {
            c->job->data[operand] +
                (c->region->origin[IMAGE] * image->stride[0] + first * image->stride[1]) * size,
            tr_min64(end - first, TR_GRID_CHANNELS), image->stride[1] * size};
        if (kind != TR_GRID_SAMPLE)
            transfer(c, TR_GRID_GRADIENT, c->l->value, first, x.count);
        WITH_FLOAT(image->dtype, visit_planes, kind, c, x);
        if (kind == TR_GRID_SAMPLE)
            transfer(c, TR_GRID_OUT, c->l->value, first, x.count);
    }
}

static void run_chunk(const tr_job *job, const tr_region *region, lists *l)
{
    const tr_grid_params *grid = job->step->params;
    chunk c = {job, region, l, .points = tr_region_count(region, DEPTH)};
    c.vectors = tr_ceil_div(c.points, LANES);
    transfer(&c, TR_GRID_POINTS, l->coordinate, 0, grid->axes);
    list_chunk(&c, grid);
    if (grid->kind == TR_GRID_SLOPES)
        memset(l->slope, 0, sizeof l->slope);
    visit_channels(&c, grid->kind);
    if (grid->kind == TR_GRID_SLOPES)
        transfer(&c, TR_GRID_OUT, l->slope, 0, grid->axes);
}
