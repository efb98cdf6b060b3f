// Convolutions of 3 by 3 and their kernels' gradients, in fewer products; see plan/winograd.h.
#include "backend/cpu/kernels/winograd_moves.h"

enum { STRIP = 6 };

typedef struct {
    const tr_job *job;
    const tr_tiling *tiling;
    tr_winograd_layout layout;
    bool *is_finite;
} winograd_work;

typedef struct {
    const winograd_work *work;
    const tr_window_params *window;
    buffers buffers;
    points left, right, sums;
    table patches, squares, kernels;
    tr_region block;
    bool is_finite;
} cursor;

// sums (+)= a * b, where sums and b have a line for each row.
typedef struct {
    char *sums;
    const char *a, *b;
    int64_t depth;
    int64_t a_stride; // from one line of the depth to the next, if it runs along a's lines
    bool accumulates;
} product;

TR_INLINE void add_products(int rows, lane sum[STRIP][2], const char *a, int64_t row_stride,
                            const char *b)
{
    const lane low = (lane)vec_load(b);
    const lane high = (lane)vec_load(b + VEC_BYTES);
#pragma GCC unroll 6
    for (int r = 0; r < rows; r++) {
        const lane x = lane_repeat(TR_F32, a + r * row_stride);
        sum[r][0] = lane_fma(low, x, sum[r][0]);
        sum[r][1] = lane_fma(high, x, sum[r][1]);
    }
}

// a has a line for each row, or else for each step of the depth.
TR_INLINE void multiply_strip(bool by_rows, int rows, const product *p, int64_t row)
{
    lane sum[STRIP][2] = {{{0}}};
    const char *a = p->a + row * (by_rows ? LINE_BYTES : LANE_SIZE);
    const char *end = p->b + p->depth * LINE_BYTES;
    for (const char *b = p->b; b != end; a += by_rows ? p->a_stride : LINE_BYTES) {
        if (!by_rows) {
            add_products(rows, sum, a, LANE_SIZE, b);
            b += LINE_BYTES;
            continue;
        }
#pragma GCC unroll 6
        for (int64_t r = 0; r < rows; r++)
            vec_prefetch(a, (2 * (int64_t)STRIP + r) * LINE_BYTES);
#pragma GCC unroll 4
        for (int64_t k = 0; k < LINE_CHANNELS; k++, b += LINE_BYTES)
            add_products(rows, sum, a + k * LANE_SIZE, LINE_BYTES, b);
    }
    char *to = p->sums + row * LINE_BYTES;
    const bool accumulates = p->accumulates;
#pragma GCC unroll 12
    for (int64_t i = 0; i < 2 * (int64_t)rows; i++) {
        const lane total = sum[i / 2][i % 2];
        vec_store(to + i * VEC_BYTES,
                  (vu8)(accumulates ? total + (lane)vec_load(to + i * VEC_BYTES) : total), false);
    }
}

// `rows` is even. A strip of two cannot keep the core busy, so eight rows go as two fours.
TR_INLINE void multiply(bool by_rows, const product *p, int64_t rows)
{
    int64_t row = 0;
    for (; row + STRIP <= rows && rows - row != 8; row += STRIP)
        multiply_strip(by_rows, STRIP, p, row);
    for (; row + 4 <= rows; row += 4)
        multiply_strip(by_rows, 4, p, row);
    if (row < rows)
        multiply_strip(by_rows, 2, p, row);
}

static points from_line(points matrix, int64_t line)
{
    matrix.data += line * LINE_BYTES;
    return matrix;
}

static product product_at(int64_t point, points sums, points a, points b)
{
    return (product){.sums = sums.data + point * sums.point_stride,
                     .a = a.data + point * a.point_stride,
                     .b = b.data + point * b.point_stride};
}

// The block's group of an operand. Along `channel_axis` it may be narrowed to the block, which
// follows `block_axis` of out there.
static planes planes_of(const cursor *c, int operand, int channel_axis, int image_axis,
                        int block_axis)
{
    const tr_view *view = &c->work->job->step->operand[operand];
    const int64_t size = tr_dtype_size(view->dtype);
    const int rows = view->rank - 2;
    const bool is_whole = block_axis == GROUP;
    const int64_t offset =
        c->block.origin[GROUP] * view->stride[GROUP] +
        (is_whole ? 0 : c->block.origin[block_axis] * view->stride[channel_axis]);
    return (planes){c->work->job->data[operand] + offset * size,
                    view->dtype,
                    is_whole ? view->shape[channel_axis] : c->block.extent[block_axis],
                    view->stride[channel_axis] * size,
                    view->stride[image_axis] * size,
                    view->stride[rows] * size,
                    view->stride[rows + 1] * size,
                    view->shape[rows],
                    view->shape[rows + 1]};
}

static int64_t even_count(const table *t)
{
    return tr_round_up(t->count, 2);
}

// Transforms every group of the planes.
TR_INLINE void transform_groups(side length, const cursor *c, points to, const planes *from,
                                const table *t)
{
    for (int64_t channel = 0; channel < from->channels; channel += LINE_CHANNELS) {
        transfer(&c->buffers, from, &t->inside, channel, false);
        transform(length, to, c->buffers.stage, t->line, even_count(t));
        to = from_line(to, even_count(t));
    }
}

// `squares` counts them, but has the first one's place as its origin.
static void transform_patches(cursor *c, points to, const planes *x, tr_region squares)
{
    for (int axis = HEIGHT; axis < AXES; axis++) {
        const int64_t before = c->window->axis[axis].before;
        squares.origin[axis] -=
            c->window->kind == TR_WINDOW_TRANSPOSED ? KERNEL - 1 - before : before;
    }
    list_places(&c->patches, x, &squares, PATCH, ZEROS);
    transform_groups(PATCH, c, to, x, &c->patches);
}

static tr_region some_kernels(int64_t first, int64_t end)
{
    return (tr_region){{[IMAGE] = first},
                       {1, 1, tr_min64(end - first, TR_WINOGRAD_KERNELS), 1, KERNEL, KERNEL}};
}

// Kernels come in short runs that lie far apart, which the processor does not foresee.
static void prefetch_kernels(const planes *own, int64_t first, int64_t channel)
{
    for (int64_t i = first; i < first + TR_WINOGRAD_KERNELS; i++) {
#pragma GCC unroll 16
        for (int64_t k = channel; k < channel + LINE_CHANNELS; k++)
            vec_prefetch(own->data, i * own->image_stride + k * own->channel_stride);
    }
}

// Those of the input channels [first, end), and zeros to fill their last line.
static void transform_kernels(const cursor *c, const planes *weights, int64_t channel,
                              int64_t first, int64_t end)
{
    for (int64_t next = first; next < end; next += TR_WINOGRAD_KERNELS) {
        const tr_region kernels = some_kernels(next, end);
        const int64_t count = kernels.extent[IMAGE];
        const int64_t padded = tr_round_up(count, LINE_CHANNELS);
        const int64_t bytes = (int64_t)KERNEL * KERNEL * LINE_BYTES;
        transfer(&c->buffers, weights, &kernels, channel, false);
        prefetch_kernels(weights, next + count, channel);
        memset(c->buffers.stage + STAGED + count * bytes, 0, (size_t)((padded - count) * bytes));
        transform(KERNEL, from_line(c->right, next - first), c->buffers.stage, c->kernels.line,
                  padded);
    }
}

static void multiply_by_kernels(const cursor *c, const planes *weights, int64_t channel,
                                int64_t inputs)
{
    const int64_t squares = even_count(&c->squares);
    for (int64_t first = 0; first < inputs; first += TR_WINOGRAD_DEPTH) {
        const int64_t end = tr_min64(first + TR_WINOGRAD_DEPTH, inputs);
        transform_kernels(c, weights, channel, first, end);
        for (int point = 0; point < POINTS; point++) {
            product p = product_at(point, c->sums,
                                   from_line(c->left, first / LINE_CHANNELS * squares), c->right);
            p.depth = tr_round_up(end - first, LINE_CHANNELS);
            p.a_stride = squares * LINE_BYTES;
            p.accumulates = first > 0;
            multiply(true, &p, squares);
        }
    }
}

static void fetch_biases(const cursor *c, int64_t channel, lane bias[2])
{
    const bool has_bias = c->work->job->step->operand[TR_WINDOW_BIAS].slot != TR_NO_SLOT;
    if (has_bias) {
        const planes biases = planes_of(c, TR_WINDOW_BIAS, CHANNEL, IMAGE, CHANNEL);
        transfer(&c->buffers, &biases, &(tr_region){{0}, {1, 1, 1, 1, 1, 1}}, channel, false);
    }
    memcpy(bias, c->buffers.stage + (has_bias ? STAGED : ZEROS), LINE_BYTES);
}

static void convolve_block(cursor *c)
{
    const planes x = planes_of(c, TR_WINDOW_X, CHANNEL, IMAGE, GROUP);
    const planes weights = planes_of(c, TR_WINDOW_WEIGHTS, CHANNEL, CHANNEL + 1, CHANNEL);
    const planes out = planes_of(c, TR_WINDOW_OUT, CHANNEL, IMAGE, CHANNEL);
    tr_region squares = c->block;
    for (int axis = HEIGHT; axis < AXES; axis++)
        squares.extent[axis] = tr_ceil_div(squares.extent[axis], SQUARE);
    list_places(&c->squares, &out, &squares, SQUARE, SINK);
    transform_patches(c, c->left, &x, squares);
    for (int64_t channel = 0; channel < out.channels; channel += LINE_CHANNELS) {
        lane bias[2];
        multiply_by_kernels(c, &weights, channel, x.channels);
        fetch_biases(c, channel, bias);
        c->is_finite &=
            restore(SQUARE, c->buffers.stage, c->squares.line, c->sums, c->squares.count, bias);
        transfer(&c->buffers, &out, &c->squares.inside, channel, true);
    }
}

// The sums have a line for each of out's channels, for one group of its images after another.
static void add_squares(const cursor *c, bool accumulates)
{
    const int64_t squares = even_count(&c->squares);
    const int64_t rows = tr_round_up(c->block.extent[CHANNEL], LINE_CHANNELS);
    for (int point = 0; point < POINTS; point++) {
        for (int64_t group = 0; group * LINE_CHANNELS < c->block.extent[IMAGE]; group++) {
            for (int64_t row = 0; row < rows; row += LINE_CHANNELS) {
                product p = product_at(point, from_line(c->sums, group * rows + row),
                                       from_line(c->left, row / LINE_CHANNELS * squares),
                                       from_line(c->right, group * squares));
                p.depth = c->squares.count;
                p.accumulates = accumulates;
                multiply(false, &p, LINE_CHANNELS);
            }
        }
    }
}

static void store_kernels(cursor *c)
{
    const planes out = planes_of(c, TR_WINDOW_OUT, IMAGE, CHANNEL, IMAGE);
    const int64_t first = c->block.origin[CHANNEL];
    const int64_t end = first + c->block.extent[CHANNEL];
    const int64_t rows = tr_round_up(end - first, LINE_CHANNELS);
    const lane no_bias[2] = {{0}};
    for (int64_t next = first; next < end; next += TR_WINOGRAD_KERNELS) {
        const tr_region kernels = some_kernels(next, end);
        for (int64_t channel = 0; channel < out.channels; channel += LINE_CHANNELS) {
            prefetch_kernels(&out, next, channel);
            const points sums = from_line(c->sums, channel / LINE_CHANNELS * rows + next - first);
            c->is_finite &= restore(KERNEL, c->buffers.stage, c->kernels.line, sums,
                                    kernels.extent[IMAGE], no_bias);
            transfer(&c->buffers, &out, &kernels, channel, true);
        }
    }
}

// The step's weights are the gradient of a convolution's result, and its channels that one's
// images.
static void sum_squares(cursor *c)
{
    const planes x = planes_of(c, TR_WINDOW_X, IMAGE, CHANNEL, IMAGE);
    const planes gradient = planes_of(c, TR_WINDOW_WEIGHTS, CHANNEL, CHANNEL + 1, CHANNEL);
    const tr_region all = {{0},
                           {1, 1, c->window->axis[CHANNEL].taps, 1,
                            tr_ceil_div(gradient.rows, SQUARE),
                            tr_ceil_div(gradient.cols, SQUARE)}};
    tr_region piece = tr_first_part(&all, c->work->layout.piece);
    bool accumulates = false;
    do {
        tr_region squares = piece;
        for (int axis = HEIGHT; axis < AXES; axis++)
            squares.origin[axis] *= SQUARE;
        list_places(&c->squares, &gradient, &squares, SQUARE, ZEROS);
        transform_groups(SQUARE, c, c->left, &gradient, &c->squares);
        transform_patches(c, c->right, &x, squares);
        add_squares(c, accumulates);
        accumulates = true;
    } while (tr_next_part(&all, c->work->layout.piece, &piece));
    store_kernels(c);
}

static cursor start_cursor(const winograd_work *work, char *scratch)
{
    const tr_winograd_layout *layout = &work->layout;
    cursor c = {.work = work,
                .window = work->job->step->params,
                .buffers = {scratch + layout->stage, scratch + layout->raw},
                .left = {scratch + layout->left.offset, layout->left.point_stride},
                .right = {scratch + layout->right.offset, layout->right.point_stride},
                .sums = {scratch + layout->sums.offset, layout->sums.point_stride},
                .patches.line = (int32_t *)(scratch + layout->tables),
                .squares.line = (int32_t *)(scratch + layout->tables + layout->table_bytes),
                .kernels.line = (int32_t *)(scratch + layout->tables + 2 * layout->table_bytes),
                .is_finite = true};
    memset(c.buffers.stage + ZEROS, 0, LINE_BYTES);
    // A transposed convolution is a plain one with each kernel flipped.
    const int taps = KERNEL * KERNEL;
    for (int i = 0; i < TR_WINOGRAD_KERNELS * taps; i++) {
        const int place =
            c.window->kind == TR_WINDOW_TRANSPOSED ? i + taps - 1 - 2 * (i % taps) : i;
        c.kernels.line[i] = STAGED + place * LINE_BYTES;
    }
    return c;
}

static void run_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const winograd_work *work = context;
    cursor c = start_cursor(work, scratch);
    tr_block block;
    tr_block_at(work->tiling, begin, &block);
    for (int64_t index = begin; index < end && c.is_finite;
         index++, tr_block_next(work->tiling, &block)) {
        c.block = tr_region_of(work->tiling, &block);
        if (work->tiling->variant == TR_WINDOW_SQUARES)
            convolve_block(&c);
        else
            sum_squares(&c);
    }
    if (!c.is_finite)
        __atomic_store_n(work->is_finite, false, __ATOMIC_RELAXED);
}

tr_status tr_run_winograd(const tr_job *job, const tr_tiling *tiling, bool *is_finite)
{
    winograd_work work = {.job = job, .tiling = tiling, .is_finite = is_finite};
    *is_finite = true;
    tr_winograd_lay_out(job->step, tiling, &work.layout);
    return tr_parallel(tiling->blocks, tiling->threads, (size_t)tiling->scratch, run_blocks, &work);
}
