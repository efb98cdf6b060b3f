// Convolutions as matrix products: patches of the stage are packed for the loops of product.h.
#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/window_landing.h"

enum { STRIP = TR_MATMUL_TILE_ROWS, MOST_MOVES = TR_MATMUL_TILE_COLUMNS };

// The vectors that make up a row of a panel. Each may overrun what it has to move: a later one, or
// a later row, writes over that.
typedef struct {
    int count;
    int64_t from[MOST_MOVES], to[MOST_MOVES];
} moves;

static moves plan_moves(const int32_t *column, int64_t columns, int64_t size)
{
    moves m = {0};
    for (int64_t first = 0, end; first < columns; first = end) {
        for (end = first + 1; end < columns && (end - first) * size < VEC_BYTES; end++)
            if (column[end] != column[end - 1] + size)
                break;
        m.from[m.count] = column[first];
        m.to[m.count++] = first * size;
    }
    return m;
}

TR_INLINE void pack_panel(const tr_window_cursor *c, moves m, int count, char *panel, int64_t depth)
{
    const char *stage = c->scratch + c->layout->stage;
    const int32_t *tap_offset = c->tap_offset;
    for (int64_t k = 0; k < depth; k++, panel += TR_PANEL_ROW_BYTES) {
        const char *from = stage + tap_offset[k];
        for (int i = 0; i < count; i++)
            vec_store(panel + m.to[i], vec_load(from + m.from[i]), false);
    }
}

// With one place in each image, as for the gradient of a kernel of 1 by 1, only the taps make runs.
static bool packs_by_transposing(const tr_window_cursor *c, const tr_region *places)
{
    for (int axis = DEPTH; axis < AXES; axis++)
        if (places->extent[axis] > 1 || c->layout->stage_axis[axis].phases > 1)
            return false;
    return true;
}

static tr_panels transpose_stage(const tr_window_cursor *c, int64_t images, const tr_region *taps)
{
    const tr_stage_axis *stage = c->layout->stage_axis;
    const tr_panels panels = {c->scratch + c->layout->panels,
                              tr_region_count(taps, CHANNEL) * TR_PANEL_ROW_BYTES};
    // The images take the place of the groups' axis, and of the taps' own there is one.
    tr_region box = *taps;
    int64_t to[AXES] = {c->size};
    int64_t from[AXES] = {stage[IMAGE].place_stride * c->size};
    for (int axis = CHANNEL; axis < AXES; axis++) {
        to[axis] = tr_region_count(taps, axis + 1) * TR_PANEL_ROW_BYTES;
        from[axis] = stage[axis].shift * stage[axis].place_stride * c->size;
    }
    const int64_t width = TR_PANEL_ROW_BYTES / c->size;
    for (int64_t first = 0; first < images; first += width) {
        char *panel = panels.data + first / width * panels.stride;
        box.extent[GROUP] = tr_min64(width, images - first);
        if (box.extent[GROUP] < width)
            memset(panel, 0, (size_t)panels.stride);
        tr_move_box(&(tr_box){AXES, box.extent, c->size}, panel, to,
                    c->scratch + c->layout->stage + first * from[GROUP], from, false);
    }
    return panels;
}

// Packs `depth` taps of each staged place.
static tr_panels pack_stage(const tr_window_cursor *c, const tr_region *places, int64_t depth)
{
    const tr_panels panels = {c->scratch + c->layout->panels, depth * TR_PANEL_ROW_BYTES};
    const int64_t columns = tr_region_count(places, IMAGE);
    const int64_t width = TR_PANEL_ROW_BYTES / c->size;
    int32_t *column = (int32_t *)(c->scratch + c->layout->columns);
    tr_list_offsets(c, places->extent, false, column);
    char *panel = panels.data;
    for (int64_t first = 0; first < columns; first += width, panel += panels.stride) {
        const moves m = plan_moves(column + first, tr_min64(width, columns - first), c->size);
        if (m.count == 2)
            pack_panel(c, m, 2, panel, depth);
        else if (m.count == 3)
            pack_panel(c, m, 3, panel, depth);
        else
            pack_panel(c, m, m.count, panel, depth);
    }
    return panels;
}

// Whether the loops can use a region of a view where it lies, as one dense row. `stride` is that of
// the region's axes, from `first` on.
static bool is_ready(const tr_window_cursor *c, int operand, const int64_t *stride,
                     const tr_region *region, int first)
{
    int64_t run = 1;
    for (int axis = WIDTH; axis >= first; run *= region->extent[axis--])
        if (region->extent[axis] > 1 && stride[axis] != run)
            return false;
    return c->view[operand].dtype == c->window->compute;
}

static tr_rows rows_at(const tr_window_cursor *c, char *base, int64_t offset, int64_t stride)
{
    return (tr_rows){base + offset * c->size, stride * c->size, c->window->compute, false};
}

static tr_rows strip_of_weights(const tr_window_cursor *c, const tr_region *taps, int64_t row,
                                int64_t rows)
{
    const int64_t *own = c->view[TR_WINDOW_WEIGHTS].stride;
    if (is_ready(c, TR_WINDOW_WEIGHTS, own + 1, taps, CHANNEL))
        return rows_at(c, c->job->data[TR_WINDOW_WEIGHTS],
                       c->block.origin[GROUP] * own[0] + (c->block.origin[CHANNEL] + row) * own[1] +
                           tr_offset_of(taps->origin, own + 1),
                       own[1]);
    int64_t stride[AXES + 1] = {0};
    for (int axis = CHANNEL; axis <= AXES; axis++)
        stride[axis] = tr_region_count(taps, axis);
    tr_fetch_weights(c, taps, row, rows, stride);
    return rows_at(c, c->scratch + c->layout->weights, 0, stride[CHANNEL]);
}

// After the product, which hides the wait for out's cache lines.
static void add_biases(const tr_window_cursor *c, const tr_product *product, int64_t row)
{
    tr_rows biases = rows_at(c, c->scratch + c->layout->bias, row, 1);
    biases.repeats = true;
    tr_map_rows(TR_FN_add, c->window->compute, (tr_rows[]){product->sums, product->sums, biases},
                product->rows, product->cols, false);
}

void TR_KERNEL(multiply_patches)(tr_window_cursor *c)
{
    const tr_window_layout *layout = c->layout;
    const int64_t *stride = c->view[TR_WINDOW_OUT].stride;
    const bool is_direct = is_ready(c, TR_WINDOW_OUT, stride, &c->block, IMAGE);
    const tr_rows sums =
        is_direct ? rows_at(c, c->job->data[TR_WINDOW_OUT], tr_offset_of(c->block.origin, stride),
                            stride[CHANNEL])
                  : rows_at(c, c->scratch + layout->sums, 0, layout->sums_stride[CHANNEL]);
    const bool has_bias = c->view[TR_WINDOW_BIAS].slot != TR_NO_SLOT;
    if (has_bias)
        tr_fetch_biases(c, 1);
    tr_product product = {.cols = tr_region_count(&c->block, IMAGE)};
    tr_region taps = tr_first_part(&c->all_taps, layout->chunk);
    do {
        product.depth = tr_region_count(&taps, CHANNEL);
        tr_stage(c, c->window->axis, &c->block, &taps);
        const tr_panels panels = packs_by_transposing(c, &c->block)
                                     ? transpose_stage(c, c->block.extent[IMAGE], &taps)
                                     : pack_stage(c, &c->block, product.depth);
        for (int64_t row = 0; row < c->block.extent[CHANNEL]; row += STRIP) {
            product.rows = tr_min64(STRIP, c->block.extent[CHANNEL] - row);
            product.sums = tr_rows_from(sums, row);
            product.a = strip_of_weights(c, &taps, row, product.rows);
            tr_product_loops_of(c->window->compute)->by_panels(&product, &panels);
            if (has_bias && !product.accumulates)
                add_biases(c, &product, row);
        }
        product.accumulates = true;
    } while (tr_next_part(&c->all_taps, layout->chunk, &taps));
    if (!is_direct)
        tr_store_sums(c);
}

static void scatter_tap(const tr_window_cursor *c, const landing *l, tr_product product,
                        const tr_panels *panels)
{
    const int64_t sums_stride = c->layout->sums_stride[CHANNEL] * c->size;
    for (int64_t row = 0; row < c->block.extent[CHANNEL]; row += STRIP) {
        product.rows = tr_min64(STRIP, c->block.extent[CHANNEL] - row);
        tr_product_loops_of(c->window->compute)->by_panels(&product, panels);
        for (int64_t i = 0; i < product.rows; i++) {
            char *to = c->scratch + c->layout->sums + (row + i) * sums_stride;
            const char *from = tr_rows_from(product.sums, i).data;
            if (c->size == 4)
                add_landing(TR_F32, l, to, from);
            else
                add_landing(TR_F64, l, to, from);
        }
        product.a = tr_rows_from(product.a, STRIP);
    }
}

// The extra line keeps the rows of a strip out of each other's cache sets. Each tap has one, so
// that dense weights arrive as a single transpose.
static int64_t tap_stride(const tr_window_cursor *c, const tr_region *taps)
{
    return taps->extent[CHANNEL] + CACHE_LINE / c->size;
}

// The weights of the taps lie as [out's channel][tap][x's channel], `row_stride` to a channel.
static void scatter_piece(tr_window_cursor *c, const tr_region *piece, const tr_region *taps,
                          int64_t row_stride)
{
    tr_window_axis unmoved[AXES];
    tr_region channels = {.origin[CHANNEL] = taps->origin[CHANNEL]};
    for (int axis = 0; axis < AXES; axis++) {
        unmoved[axis] = (tr_window_axis){.stride = 1, .dilation = 1};
        channels.extent[axis] = axis == CHANNEL ? taps->extent[CHANNEL] : 1;
    }
    tr_product product = {.cols = tr_region_count(piece, IMAGE), .depth = taps->extent[CHANNEL]};
    product.sums = rows_at(c, c->scratch + c->layout->products, 0,
                           tr_round_up(product.cols, TR_MATMUL_TILE_COLUMNS));
    product.a = rows_at(c, c->scratch + c->layout->weights, 0, row_stride);
    tr_stage(c, unmoved, piece, &channels);
    const tr_panels panels = pack_stage(c, piece, product.depth);
    // The last panel is computed whole, since there is room for it.
    product.cols = tr_round_up(product.cols, TR_PANEL_ROW_BYTES / c->size);
    tr_region tap = tr_first_part(taps, channels.extent);
    landing l = {0};
    for (int axis = IMAGE; axis < AXES; axis++)
        l.from_stride[axis] = tr_region_count(piece, axis + 1);
    do {
        if (find_landing(c, piece, tap.origin, &l))
            scatter_tap(c, &l, product, &panels);
        product.a.data += tap_stride(c, taps) * c->size;
    } while (tr_next_part(taps, channels.extent, &tap));
}

// The inputs that reach the block through some of these taps. False if there are none.
static bool find_inputs(const tr_window_cursor *c, const tr_region *taps, tr_region *inputs)
{
    *inputs = (tr_region){{c->block.origin[GROUP]}, {1, 1}};
    for (int axis = IMAGE; axis < AXES; axis++) {
        const tr_window_axis *a = &c->window->axis[axis];
        int64_t spread = (taps->extent[axis] - 1) * a->dilation;
        int64_t last_tap = taps->origin[axis] * a->dilation + spread - a->before;
        tr_run run =
            tr_run_inside(last_tap - c->block.origin[axis], a->stride,
                          c->view[TR_WINDOW_X].shape[axis], c->block.extent[axis] + spread);
        if (run.first >= run.end)
            return false;
        inputs->origin[axis] = run.first;
        inputs->extent[axis] = run.end - run.first;
    }
    return true;
}

static void scatter_chunk(tr_window_cursor *c, const tr_region *taps)
{
    tr_region inputs;
    if (!find_inputs(c, taps, &inputs))
        return;
    int64_t stride[AXES + 1] = {0, tap_stride(c, taps) * tr_region_count(taps, IMAGE), 1};
    for (int axis = IMAGE; axis < AXES; axis++)
        stride[axis + 1] = tap_stride(c, taps) * tr_region_count(taps, axis + 1);
    tr_fetch_weights(c, taps, 0, c->block.extent[CHANNEL], stride);
    tr_region piece = tr_first_part(&inputs, c->layout->piece);
    do
        scatter_piece(c, &piece, taps, stride[CHANNEL]);
    while (tr_next_part(&inputs, c->layout->piece, &piece));
}

void TR_KERNEL(scatter_products)(tr_window_cursor *c)
{
    const int64_t stride = c->layout->sums_stride[CHANNEL];
    const char *bias = tr_fetch_biases(c, 1);
    for (int64_t row = 0; row < c->block.extent[CHANNEL]; row++)
        tr_repeat_element(c->scratch + c->layout->sums + row * stride * c->size,
                          bias + row * c->size, stride, c->size);
    tr_region taps = tr_first_part(&c->all_taps, c->layout->chunk);
    do
        scatter_chunk(c, &taps);
    while (tr_next_part(&c->all_taps, c->layout->chunk, &taps));
    tr_store_sums(c);
}
