// How the CPU cuts a matmul step into blocks, and lays out their scratch.
#include "plan/kinds.h"
#include "plan/steps/matmul.h"

enum {
    // Down columns this deep, adding up each vector's lanes costs little, and more rows count as
    // few.
    DEEP_COLUMN = 512,
    FEW_DEEP_ROWS = 32,
    SMALL_MATRIX_BYTES = 16 << 10, // stays in the first-level cache, so packing gains nothing

    PANEL_CHUNK_BYTES = 2560,
    PANEL_BYTES = 256 << 10, // half of a small second-level cache
    PANEL_BLOCK_ROWS = 1020,
    LEAST_PANEL_ROWS = 48,
    TALL_ROWS = 96, // over which a thread's own packing of b is spread
    LEAST_PANEL_COLUMNS = 48,
    BLOCK_COST_IN_COLUMNS = 4, // of fetching its rows of a
    MOST_BLOCK_COLUMNS = 2048,
    SHALLOW_BYTES =
        256, // rows this short go many to a strip, or its set-up would be most of the work
    SHALLOW_STRIP = 8 * TR_MATMUL_TILE_ROWS,
    TURNED_STRIP = 8 * TR_MATMUL_TILE_ROWS, // of a transposed a: whole cache lines of each column
    STRIP_BYTES = 128 << 10,
    ROWS_CHUNK = 512,
    COLUMN_BLOCK_BYTES = 512 << 10,
    LEAST_STREAMED_COLUMNS = 128, // over which the cost of converting a is spread
    PRODUCTS_PER_BYTE = 3,        // multiply-adds in the time that one byte takes to arrive
    LINE = 64,

    SMALL_PRODUCTS = 2048, // in a matrix; they take as long as setting up a block of its own
    SMALL_BUFFER_ELEMENTS = 4096,
    SMALL_TILE_ROWS = 4,
    MOST_SMALL_COLUMNS = 256, // longer rows of out are best written from end to end
};

typedef struct {
    int64_t rows, cols, depth;
    int64_t size; // of the compute type
    bool is_quantised;
} extents;

static extents extents_of(const tr_step *step)
{
    const tr_matmul_params *matmul = step->params;
    const tr_view *out = &step->operand[TR_MATMUL_OUT];
    int n = out->rank - 1;
    return (extents){out->shape[n - 1], out->shape[n], step->operand[TR_MATMUL_A].shape[n],
                     tr_dtype_size(matmul->compute),
                     step->operand[TR_MATMUL_SCALE].slot != TR_NO_SLOT};
}

// Whether vectors of the compute type can be loaded from b along `axis`.
static bool loads_along(const tr_step *step, int axis)
{
    const tr_matmul_params *matmul = step->params;
    const tr_view *b = &step->operand[TR_MATMUL_B];
    if (b->stride[axis] != 1)
        return false;
    if (b->dtype != TR_I4)
        return tr_compute_dtype(b->dtype) == matmul->compute ||
               step->operand[TR_MATMUL_SCALE].slot != TR_NO_SLOT ||
               (tr_dtype_in(b->dtype, TR_INTEGERS) && tr_dtype_in(matmul->compute, TR_INTEGERS) &&
                tr_dtype_size(b->dtype) == tr_dtype_size(matmul->compute));
    int64_t odd = b->offset | b->shape[axis];
    for (int other = 0; other < b->rank; other++)
        odd |= other == axis ? 0 : b->stride[other];
    return odd % 2 == 0;
}

static tr_matmul_variant choose_variant(const tr_step *step, extents e)
{
    const tr_matmul_params *matmul = step->params;
    int n = step->operand[TR_MATMUL_B].rank - 1;
    int64_t few_rows = e.is_quantised           ? TR_MATMUL_TILE_ROWS
                       : e.depth >= DEEP_COLUMN ? FEW_DEEP_ROWS
                                                : TR_MATMUL_FEW_ROWS;
    if (e.rows <= few_rows && e.depth >= TR_MATMUL_SPAN &&
        tr_dtype_in(matmul->compute, TR_FLOATS) && loads_along(step, n - 1))
        return TR_MATMUL_COLUMNS;
    bool stays_near = !e.is_quantised && e.cols >= TR_MATMUL_TILE_COLUMNS &&
                      tr_capped_mul(e.depth, e.cols) <= SMALL_MATRIX_BYTES / e.size;
    if ((e.rows <= tr_min64(few_rows, TR_MATMUL_FEW_ROWS) || stays_near) && loads_along(step, n))
        return TR_MATMUL_ROWS;
    return TR_MATMUL_PANELS;
}

static int64_t chunk_of(int variant, extents e)
{
    int64_t most = variant == TR_MATMUL_PANELS ? PANEL_CHUNK_BYTES / e.size
                   : variant == TR_MATMUL_ROWS ? ROWS_CHUNK
                                               : STRIP_BYTES / (e.size * e.rows);
    return tr_even_part(e.depth, most, TR_MATMUL_SPAN);
}

// Blocks of packed panels are long, so their number should suit the threads.
static int64_t panel_columns(extents e, int64_t most, int64_t others, int threads)
{
    int64_t best = tr_even_part(e.cols, most, TR_MATMUL_TILE_COLUMNS);
    int64_t least_time = INT64_MAX;
    for (int64_t cols = best; threads > 1 && cols >= LEAST_PANEL_COLUMNS;
         cols -= TR_MATMUL_TILE_COLUMNS) {
        int64_t rounds = tr_ceil_div(others * tr_ceil_div(e.cols, cols), threads);
        int64_t time = tr_capped_mul(rounds, cols + BLOCK_COST_IN_COLUMNS);
        if (time < least_time) {
            least_time = time;
            best = cols;
        }
    }
    return best;
}

// The widest tile that gives each of `parts` threads the same number. Blocks are few, since each
// starts its streams cold.
static int64_t shared_columns(extents e, int64_t most, int64_t parts)
{
    return tr_even_part(tr_ceil_div(e.cols, parts), most, TR_MATMUL_TILE_COLUMNS);
}

static void choose_tile(const tr_step *step, extents e, int64_t matrices, tr_tiling *tiling)
{
    int64_t chunk = chunk_of(tiling->variant, e);
    int64_t parts = tr_ceil_div(tiling->threads, matrices); // of a matrix, to occupy the threads
    int64_t row_parts = tr_ceil_div(e.rows, PANEL_BLOCK_ROWS);
    int64_t cols;
    if (tiling->variant == TR_MATMUL_PANELS) {
        int64_t most = tr_min64(PANEL_BYTES / (chunk * e.size), MOST_BLOCK_COLUMNS);
        // Of a tall product each thread takes rows, as it does in the steps before and after.
        if (e.rows >= e.cols && e.rows / parts >= TALL_ROWS)
            row_parts = tr_round_up(row_parts, parts);
        cols = panel_columns(e, most, matrices * row_parts, tiling->threads);
    } else if (tiling->variant == TR_MATMUL_COLUMNS) {
        int64_t column_bytes = chunk * tr_dtype_size(step->operand[TR_MATMUL_B].dtype);
        int64_t most = tr_min64(COLUMN_BLOCK_BYTES / column_bytes, MOST_BLOCK_COLUMNS);
        cols = shared_columns(e, tr_max64(most, LEAST_STREAMED_COLUMNS), parts);
    } else {
        int64_t most = e.rows == 1 ? 2 * MOST_BLOCK_COLUMNS : MOST_BLOCK_COLUMNS;
        cols = shared_columns(e, most, tr_ceil_div(parts, row_parts));
    }
    int64_t wanted = tr_ceil_div(parts, tr_ceil_div(e.cols, cols));
    row_parts = tr_max64(row_parts, tr_min64(wanted, e.rows / LEAST_PANEL_ROWS));
    int64_t rows = tr_round_up(tr_ceil_div(e.rows, row_parts), TR_MATMUL_TILE_ROWS);
    tiling->tile[tiling->nest.rank - 2] = tr_min64(rows, e.rows);
    tiling->tile[tiling->nest.rank - 1] = tr_min64(cols, e.cols);
}

// One row of 16-bit floats meets i4 columns in integers, faster than a tile of rows does in floats.
static bool takes_rows_singly(const tr_step *step, int variant, extents e)
{
    return variant == TR_MATMUL_COLUMNS && step->operand[TR_MATMUL_B].dtype == TR_I4 &&
           tr_dtype_in(step->operand[TR_MATMUL_A].dtype, TR_HALVES) &&
           e.depth % TR_MATMUL_SPAN == 0;
}

static bool is_a_turned(const tr_step *step)
{
    const tr_view *a = &step->operand[TR_MATMUL_A];
    return a->stride[a->rank - 2] == 1 && a->stride[a->rank - 1] != 1;
}

void tr_matmul_lay_out(const tr_step *step, const tr_tiling *tiling, tr_matmul_layout *layout)
{
    extents e = extents_of(step);
    int64_t rows = tiling->tile[tiling->nest.rank - 2];
    int64_t cols = tr_round_up(tiling->tile[tiling->nest.rank - 1], TR_MATMUL_TILE_COLUMNS);
    layout->chunk = chunk_of(tiling->variant, e);
    bool is_shallow = layout->chunk * e.size <= SHALLOW_BYTES && cols * e.size <= SHALLOW_BYTES;
    layout->strip = rows <= FEW_DEEP_ROWS ? rows : is_shallow ? SHALLOW_STRIP : TR_MATMUL_TILE_ROWS;
    if (tiling->variant == TR_MATMUL_PANELS && is_a_turned(step))
        layout->strip = tr_min64(rows, TURNED_STRIP);
    if (takes_rows_singly(step, tiling->variant, e))
        layout->strip = 1;
    int64_t depth = layout->chunk + TR_MATMUL_SPAN;
    int64_t spans = e.is_quantised ? depth / TR_MATMUL_SPAN : 0;
    layout->a_stride = depth * e.size;
    layout->sums_stride = cols * e.size + LINE; // so that the rows do not share cache sets
    layout->revisits_sums = tiling->variant == TR_MATMUL_ROWS && e.depth > SHALLOW_BYTES / e.size;
    layout->a = 0;
    layout->sums = layout->strip * layout->a_stride;
    layout->scales =
        layout->sums + (layout->chunk < e.depth ? rows : layout->strip) * layout->sums_stride;
    layout->groups = layout->scales + spans * cols * e.size;
    layout->packed = layout->groups + tr_round_up(spans * (int64_t)sizeof(int32_t), LINE);
    layout->bytes = layout->packed + (tiling->variant == TR_MATMUL_PANELS
                                          ? depth * cols * e.size
                                          : (spans + 2) * TR_MATMUL_SPAN * TR_MATMUL_FIXED_BYTES);
}

static void build_nest(const tr_step *step, tr_nest *nest)
{
    int n = step->operand[TR_MATMUL_OUT].rank - 1;
    tr_nest_of(nest, step->operand, TR_MATMUL_VIEWS, 3U << (n - 1));
    tr_nest_insert(nest, nest->rank, step->operand, n - 1);
    tr_nest_insert(nest, nest->rank, step->operand, n);
    nest->stride[TR_MATMUL_A][nest->rank - 1] = 0;
    nest->stride[TR_MATMUL_B][nest->rank - 2] = nest->stride[TR_MATMUL_SCALE][nest->rank - 2] = 0;
}

static bool is_small(const tr_step *step, extents e, int64_t matrices, tr_matmul_variant otherwise)
{
    if (e.is_quantised)
        return false;
    if (matrices > 1 && tr_capped_mul(e.rows * e.cols, e.depth) <= SMALL_PRODUCTS)
        return true;
    if (otherwise == TR_MATMUL_COLUMNS)
        return e.cols == 1;
    if (e.cols <= TR_MATMUL_FEW_COLUMNS)
        return true;
    if (otherwise == TR_MATMUL_ROWS && e.rows <= 2 && e.cols >= LEAST_PANEL_COLUMNS)
        return false;
    // Only f32 has wider tiles. They pay if b is fetched once for all the rows.
    return ((const tr_matmul_params *)step->params)->compute == TR_F32 &&
           e.cols <= MOST_SMALL_COLUMNS &&
           (tr_capped_mul(e.depth, e.cols) <= SMALL_BUFFER_ELEMENTS ||
            (e.cols < TR_MATMUL_TILE_COLUMNS && e.rows <= TR_MATMUL_FEW_ROWS));
}

int64_t tr_matmul_small_chunk(const tr_step *step)
{
    const extents e = extents_of(step);
    return tr_min64(e.depth, SMALL_BUFFER_ELEMENTS /
                                 tr_max64(e.cols, tr_min64(e.rows, TR_MATMUL_FEW_COLUMNS)));
}

static void tile_small(const tr_step *step, extents e, tr_tiling *tiling)
{
    const int n = tiling->nest.rank - 1;
    const int64_t chunk = tr_matmul_small_chunk(step);
    const int64_t most = SMALL_BUFFER_ELEMENTS / tr_max64(chunk, e.cols);
    const int64_t unit = most < SMALL_TILE_ROWS ? 1 : SMALL_TILE_ROWS;
    const int64_t rows = most >= e.rows ? e.rows : tr_even_part(e.rows, most - most % unit, unit);
    const int64_t elements = tr_max64(rows * tr_max64(chunk, e.cols), chunk * e.cols);
    tr_nest_bring_longest(&tiling->nest, n - 2);
    tiling->tile[n] = e.cols;
    tiling->tile[n - 1] = rows;
    tiling->tile[n - 2] = tr_min64(SMALL_BUFFER_ELEMENTS / elements, tiling->nest.shape[n - 2]);
    int64_t size = e.size; // an operand may be wider than the compute type
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        size = tr_max64(size, tr_dtype_size(step->operand[i].dtype));
    tiling->scratch =
        TR_MATMUL_SMALL_BUFFERS * (tr_round_up(tiling->tile[n - 2] * elements * size, LINE) + LINE);
}

void tr_tile_matmul(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"packed panels", "streamed columns", "streamed rows",
                                        "small matrices"};
    extents e = extents_of(step);
    build_nest(step, &tiling->nest);
    int64_t points = tr_nest_count(&tiling->nest);
    int64_t matrices = points / (e.rows * e.cols);
    int64_t weights = tr_capped_mul(matrices * e.cols, e.depth);
    // A narrow row takes as long as a vector.
    int64_t lanes = tr_capped_mul(matrices * e.rows, tr_max64(e.cols, TR_MATMUL_FEW_COLUMNS));
    tr_tiling_begin(
        tiling, cores,
        tr_max64(tr_capped_mul(lanes, e.depth / PRODUCTS_PER_BYTE + e.size),
                 tr_capped_mul(weights, tr_dtype_size(step->operand[TR_MATMUL_B].dtype))));
    const tr_matmul_variant variant = choose_variant(step, e);
    tiling->variant = is_small(step, e, matrices, variant) ? TR_MATMUL_SMALL : (int)variant;
    tiling->kernel = names[tiling->variant];
    tiling->packed = tiling->variant == TR_MATMUL_PANELS ? 1U << TR_MATMUL_B : 0;
    if (tiling->variant == TR_MATMUL_SMALL) {
        tile_small(step, e, tiling);
    } else {
        tr_matmul_layout layout;
        choose_tile(step, e, matrices, tiling);
        tr_matmul_lay_out(step, tiling, &layout);
        tiling->scratch = layout.bytes;
    }
    tr_tiling_end(tiling);
}
