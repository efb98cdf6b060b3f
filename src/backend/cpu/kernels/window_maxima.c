// Max pooling with a stride of 2 along dense rows. A maximum is separable, so x is read where it
// lies: the rows under each window become one row of a band, and the windows then slide along that.
#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/window.h"

#define EVEN_PLACE(i) (2 * (i))
#define PADDING lane_of(-INFINITY)

// Some columns of one plane of out. The strides count bytes.
typedef struct {
    const char *x;
    char *out;
    int64_t x_pitch, out_pitch, x_rows, x_cols;
    tr_window_axis down, along;
    int64_t cols;
    int64_t start, end; // the columns of x that they see, padding included
    float *band;        // column `start` of its first row
} piece;

// The last vector steps back to stay inside x, perhaps into the margin before the band's row.
TR_INLINE void merge_rows(tr_dtype dtype, const piece *p, float *to, const char *x, int64_t taps)
{
    const int64_t size = stored_size(dtype);
    const int64_t apart = p->down.dilation * p->x_pitch;
    for (int64_t next = tr_max64(p->start, 0); next < tr_min64(p->end, p->x_cols); next += LANES) {
        const int64_t col = tr_min64(next, p->x_cols - LANES);
        lane most = taps > 0 ? lane_load(dtype, x + col * size) : PADDING;
        for (int64_t tap = 1; tap < taps; tap++)
            most = lane_maximum(lane_load(dtype, x + tap * apart + col * size), most);
        lane_store(TR_F32, (char *)(to + col - p->start), most, false);
    }
}

TR_INLINE lane largest_of_taps(const piece *p, const float *first, int64_t taps)
{
    lane most = (lane)vec_load(first);
    for (int64_t tap = 1; tap < taps; tap++)
        most = lane_maximum((lane)vec_load(first + tap * p->along.dilation), most);
    return most;
}

TR_INLINE void slide(tr_dtype dtype, const piece *p, char *to, const float *row, int64_t taps)
{
    const int64_t size = stored_size(dtype);
    lane short_row;
    char *target = p->cols < LANES ? (char *)&short_row : to;
    for (int64_t next = 0; next < p->cols; next += LANES) {
        const int64_t col = tr_max64(tr_min64(next, p->cols - LANES), 0);
        const lane low = largest_of_taps(p, row + 2 * col, taps);
        const lane high = largest_of_taps(p, row + 2 * col + LANES, taps);
        lane_store(dtype, target + col * size, LANE_SHUFFLE(low, high, EVEN_PLACE), false);
    }
    if (p->cols < LANES)
        memcpy(to, target, (size_t)(p->cols * size));
}

// Runs `call(..., taps)` with the usual numbers of taps as constants.
#define WITH_TAPS(taps, call, ...)   \
    do {                             \
        if ((taps) == 2)             \
            call(__VA_ARGS__, 2);    \
        else if ((taps) == 3)        \
            call(__VA_ARGS__, 3);    \
        else                         \
            call(__VA_ARGS__, taps); \
    } while (0)

TR_INLINE void pool_band(tr_dtype dtype, const piece *shared, int64_t first, int64_t rows)
{
    const piece p = *shared; // a copy, which no store can change
    for (int64_t row = 0; row < rows; row++) {
        const int64_t top = (first + row) * p.down.stride - p.down.before;
        const tr_run inside = tr_run_inside(top, p.down.dilation, p.down.taps, p.x_rows);
        const int64_t taps = inside.end - inside.first;
        const char *x = p.x + (taps > 0 ? top + inside.first * p.down.dilation : 0) * p.x_pitch;
        WITH_TAPS(taps, merge_rows, dtype, &p, p.band + row * TR_WINDOW_BAND_PITCH, x);
    }
    for (int64_t row = 0; row < rows; row++)
        WITH_TAPS(p.along.taps, slide, dtype, &p, p.out + (first + row) * p.out_pitch,
                  p.band + row * TR_WINDOW_BAND_PITCH);
}

static void pool_plane(tr_dtype dtype, const piece *p, int64_t first, int64_t end)
{
    for (; first < end; first += TR_WINDOW_BAND_ROWS) {
        const int64_t rows = tr_min64(TR_WINDOW_BAND_ROWS, end - first);
        if (dtype == TR_F32)
            pool_band(TR_F32, p, first, rows);
        else if (dtype == TR_F16)
            pool_band(TR_F16, p, first, rows);
        else
            pool_band(TR_BF16, p, first, rows);
    }
}

// Aims at some columns of out, and pads the band for them.
static piece start_piece(const tr_window_cursor *c, int64_t col, int64_t cols)
{
    const tr_view *x = &c->view[TR_WINDOW_X];
    const int64_t size = tr_dtype_size(x->dtype);
    piece p = {.x_pitch = x->stride[HEIGHT] * size,
               .out_pitch = c->view[TR_WINDOW_OUT].stride[HEIGHT] * size,
               .x_rows = x->shape[HEIGHT],
               .x_cols = x->shape[WIDTH],
               .down = c->window->axis[HEIGHT],
               .along = c->window->axis[WIDTH],
               .cols = cols,
               .band = (float *)(c->scratch + c->layout->stage) + TR_WINDOW_BAND_MARGIN};
    p.start = 2 * col - p.along.before;
    p.end = p.start + 2 * (cols - 1) + (p.along.taps - 1) * p.along.dilation + 1;
    for (int64_t row = 0; row < TR_WINDOW_BAND_ROWS; row++)
        for (int64_t at = 0; at < p.end - p.start; at += LANES)
            vec_store(p.band + row * TR_WINDOW_BAND_PITCH + at, (vu8)PADDING, false);
    return p;
}

void TR_KERNEL(pool_maxima)(tr_window_cursor *c)
{
    const tr_view *x = &c->view[TR_WINDOW_X];
    const tr_view *out = &c->view[TR_WINDOW_OUT];
    const int64_t size = tr_dtype_size(x->dtype);
    const int64_t *first = c->block.origin;
    const int64_t *extent = c->block.extent;
    piece p = start_piece(c, first[WIDTH], extent[WIDTH]);
    for (int64_t image = first[IMAGE]; image < first[IMAGE] + extent[IMAGE]; image++) {
        for (int64_t group = first[GROUP]; group < first[GROUP] + extent[GROUP]; group++) {
            p.x = c->job->data[TR_WINDOW_X] +
                  (image * x->stride[IMAGE] + group * x->stride[GROUP]) * size;
            p.out = c->job->data[TR_WINDOW_OUT] +
                    (image * out->stride[IMAGE] + group * out->stride[GROUP] + first[WIDTH]) * size;
            pool_plane(x->dtype, &p, first[HEIGHT], first[HEIGHT] + extent[HEIGHT]);
        }
    }
}
