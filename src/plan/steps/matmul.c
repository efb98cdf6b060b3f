#include "plan/steps/matmul.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"

enum {
    FEW_COLUMNS = 8,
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
    TINY_PRODUCTS = 128, // in a matrix; they take as long as setting up the vector loops
    TINY_BLOCK_MATRICES = 32,
    TINY_COST = 4,

    SHORT_ROW_BYTES = 16 << 10,
    LEAST_SPLIT_BYTES = 768 << 10,
    MOST_DEPTH_PARTS = 8,
};

// The step's views while it is being shaped. An absent one has all strides 0.
typedef struct {
    tr_view view[TR_MATMUL_VIEWS];
    int m, n; // the last two axes
} product;

// `view` with the leading axes of `out` and its own last two.
static tr_view with_batch(const tr_view *view, const tr_view *out)
{
    tr_view shape = *out;
    for (int back = 1; back <= 2; back++)
        shape.shape[out->rank - back] = view->shape[view->rank - back];
    return tr_expand(view, &shape);
}

static const int with_rows[] = {TR_MATMUL_OUT, TR_MATMUL_A, TR_MATMUL_BIAS};

static bool continues_rows(const product *x, int axis)
{
    int64_t rows = x->view[TR_MATMUL_OUT].shape[x->m];
    for (size_t i = 0; i < TR_COUNT_OF(with_rows) && rows > 1; i++) {
        const tr_view *view = &x->view[with_rows[i]];
        int64_t length;
        if (__builtin_mul_overflow(rows, view->stride[x->m], &length) ||
            length != view->stride[axis])
            return false;
    }
    return true;
}

// Matrices that share one b become more rows of one matrix, so that b is read once.
static void fold_batches(product *x)
{
    for (int axis = x->m - 1; axis >= 0; axis--) {
        int64_t count = x->view[TR_MATMUL_OUT].shape[axis];
        int64_t rows = x->view[TR_MATMUL_OUT].shape[x->m];
        if (count == 1 || x->view[TR_MATMUL_B].stride[axis] != 0 ||
            x->view[TR_MATMUL_SCALE].stride[axis] != 0 || !continues_rows(x, axis))
            continue;
        for (size_t i = 0; i < TR_COUNT_OF(with_rows); i++) {
            tr_view *view = &x->view[with_rows[i]];
            view->shape[x->m] = rows * count;
            if (rows == 1)
                view->stride[x->m] = view->stride[axis];
        }
        for (int i = 0; i < TR_MATMUL_VIEWS; i++) {
            x->view[i].shape[axis] = 1;
            x->view[i].stride[axis] = 0;
        }
    }
}

// Kernels stream b and put vectors along the rows of out.
static bool prefers_transpose(const product *x)
{
    const tr_view *out = &x->view[TR_MATMUL_OUT];
    const tr_view *a = &x->view[TR_MATMUL_A];
    int64_t rows = out->shape[x->m];
    int64_t cols = out->shape[x->n];
    if (cols <= FEW_COLUMNS)
        return rows / 2 > cols && (a->shape[x->n] >= TR_MATMUL_SPAN || a->stride[x->m] == 1);
    return rows > TR_MATMUL_FEW_ROWS && out->stride[x->m] == 1;
}

static void transpose(product *x)
{
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        x->view[i] = tr_swap_axes(&x->view[i], x->m, x->n);
    tr_view a = x->view[TR_MATMUL_A];
    x->view[TR_MATMUL_A] = x->view[TR_MATMUL_B];
    x->view[TR_MATMUL_B] = a;
}

static tr_dtype compute_dtype(const product *x, bool is_quantised)
{
    tr_dtype dtype = tr_promote(x->view[TR_MATMUL_OUT].dtype, x->view[TR_MATMUL_A].dtype);
    if (!is_quantised)
        dtype = tr_promote(dtype, x->view[TR_MATMUL_B].dtype);
    if (tr_dtype_in(dtype, TR_INEXACT))
        return tr_compute_dtype(dtype);
    return tr_dtype_size(dtype) == 8 ? TR_U64 : TR_U32;
}

static product product_of(const tr_view *out, const tr_view *a, const tr_view *b,
                          const tr_view *scale, const tr_view *bias)
{
    const tr_view absent = {.rank = out->rank, .slot = TR_NO_SLOT};
    return (product){{*out, with_batch(a, out), with_batch(b, out),
                      scale ? with_batch(scale, out) : absent,
                      bias ? tr_expand(bias, out) : absent},
                     out->rank - 2,
                     out->rank - 1};
}

static const tr_view *if_present(const product *x, int operand)
{
    return x->view[operand].slot == TR_NO_SLOT ? NULL : &x->view[operand];
}

// A `group` of 0 is the whole depth.
static tr_status add_product(tr_plan *p, const product *x, int64_t group)
{
    const int64_t depth = x->view[TR_MATMUL_A].shape[x->n];
    tr_matmul_params matmul = {compute_dtype(x, if_present(x, TR_MATMUL_SCALE)),
                               group ? tr_min64(group, depth) : depth};
    tr_step_spec spec = {.kind = TR_STEP_MATMUL,
                         .outputs = 1,
                         .operands = TR_MATMUL_VIEWS,
                         .in_place = 1U << TR_MATMUL_BIAS,
                         .params = &matmul,
                         .params_size = sizeof matmul};
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        spec.operand[i] = if_present(x, i);
    return tr_add_step(p, &spec);
}

// A few rows against one large matrix of short dense rows take as long as memory takes to bring it.
// Threads that each read a part of every row get two thirds of what they get from whole rows, so
// they share the depth instead. Returns the number of parts, which depends on the shapes alone.
static int64_t parts_of_depth(const product *x)
{
    const tr_view *b = &x->view[TR_MATMUL_B];
    const tr_view *out = &x->view[TR_MATMUL_OUT];
    const int64_t depth = b->shape[x->m];
    const int64_t row_bytes = tr_capped_mul(b->shape[x->n], tr_dtype_size(b->dtype));
    if (b->stride[x->n] != 1 || out->shape[x->m] > TR_MATMUL_TILE_ROWS ||
        row_bytes > SHORT_ROW_BYTES || tr_capped_mul(row_bytes, depth) < LEAST_SPLIT_BYTES ||
        tr_count(out) != out->shape[x->m] * out->shape[x->n] || compute_dtype(x, false) != TR_F32)
        return 1;
    int64_t parts = MOST_DEPTH_PARTS;
    while (depth % parts != 0)
        parts /= 2;
    return parts;
}

static tr_view last_two_axes(tr_view view)
{
    while (view.rank > 2)
        view = tr_drop_axis(&view, 0);
    return view;
}

// The parts of `axis` of a matrix, as a batch of matrices.
static tr_view batch_of_parts(const tr_view *view, int axis, int64_t parts)
{
    tr_view matrix = last_two_axes(*view);
    matrix.shape[axis] /= parts;
    tr_view batch = tr_insert_axis(&matrix, 0, parts);
    batch.stride[0] = matrix.shape[axis] * matrix.stride[axis];
    return batch;
}

// The rows of a matrix, as a batch of matrices of one row.
static tr_view batch_of_rows(const tr_view *view)
{
    const tr_view matrix = last_two_axes(*view);
    return tr_insert_axis(&matrix, 1, 1);
}

// The parts' products are added up by a second one, with a row of ones.
static tr_status add_split_product(tr_plan *p, const product *x, int64_t parts)
{
    const tr_view a = batch_of_parts(&x->view[TR_MATMUL_A], 1, parts);
    const tr_view b = batch_of_parts(&x->view[TR_MATMUL_B], 0, parts);
    tr_view partial = {.shape = {parts, a.shape[1], b.shape[2]}, .rank = 3, .dtype = TR_F32};
    tr_view ones = {.shape = {1, MOST_DEPTH_PARTS}, .rank = 2, .dtype = TR_F32};
    TR_TRY(tr_temporary(p, &partial));
    TR_TRY(tr_constant(p, &ones, (const float[MOST_DEPTH_PARTS]){1, 1, 1, 1, 1, 1, 1, 1}));
    const product first = product_of(&partial, &a, &b, NULL, NULL);
    TR_TRY(add_product(p, &first, 0));

    const tr_view out = batch_of_rows(&x->view[TR_MATMUL_OUT]);
    const tr_view bias = batch_of_rows(&x->view[TR_MATMUL_BIAS]);
    ones.shape[1] = parts;
    partial = tr_swap_axes(&partial, 0, 1);
    const product second =
        product_of(&out, &ones, &partial, NULL, if_present(x, TR_MATMUL_BIAS) ? &bias : NULL);
    return add_product(p, &second, 0);
}

tr_status tr_matmul(tr_plan *p, const tr_view *out, const tr_view *a, const tr_view *b,
                    const tr_matmul_extras *extras)
{
    const tr_view *scale = extras ? extras->scale : NULL;
    const tr_view *bias = extras ? extras->bias : NULL;
    if (a->shape[a->rank - 1] == 0 || tr_count(out) == 0)
        return bias ? tr_assign(p, out, bias) : tr_fill(p, out, tr_integer(0));

    product x = product_of(out, a, b, scale, bias);
    fold_batches(&x);
    if (scale)
        return add_product(p, &x, extras->group);
    if (prefers_transpose(&x)) {
        transpose(&x);
        fold_batches(&x);
    }
    const int64_t parts = parts_of_depth(&x);
    return parts > 1 ? add_split_product(p, &x, parts) : add_product(p, &x, 0);
}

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
    bool is_small = !e.is_quantised && e.cols >= TR_MATMUL_TILE_COLUMNS &&
                    tr_capped_mul(e.depth, e.cols) <= SMALL_MATRIX_BYTES / e.size;
    if ((e.rows <= tr_min64(few_rows, TR_MATMUL_FEW_ROWS) || is_small) && loads_along(step, n))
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

static bool is_batch_of_tiny(const tr_step *step, extents e, int64_t matrices)
{
    const tr_matmul_params *matmul = step->params;
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        if (step->operand[i].dtype != (i <= TR_MATMUL_B ? matmul->compute : TR_NO_DTYPE))
            return false;
    return matrices > 1 && tr_dtype_in(matmul->compute, TR_FLOATS) &&
           tr_capped_mul(e.rows * e.cols, e.depth) <= TINY_PRODUCTS;
}

static void tile_tiny(extents e, int cores, tr_tiling *tiling)
{
    int n = tiling->nest.rank - 1;
    tr_nest_bring_longest(&tiling->nest, n - 2);
    tr_tiling_begin(tiling, cores,
                    tr_capped_mul(tr_nest_count(&tiling->nest), e.depth * TINY_COST));
    tiling->variant = TR_MATMUL_TINY;
    tiling->kernel = "tiny matrices";
    tr_grow_tile(tiling, n, n - 2, e.rows * e.cols * TINY_BLOCK_MATRICES);
    tr_tiling_end(tiling);
}

void tr_tile_matmul(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"packed panels", "streamed columns", "streamed rows"};
    extents e = extents_of(step);
    build_nest(step, &tiling->nest);
    int64_t points = tr_nest_count(&tiling->nest);
    int64_t matrices = points / (e.rows * e.cols);
    if (is_batch_of_tiny(step, e, matrices)) {
        tile_tiny(e, cores, tiling);
        return;
    }
    int64_t weights = tr_capped_mul(matrices * e.cols, e.depth);
    tr_tiling_begin(
        tiling, cores,
        tr_max64(tr_capped_mul(points, e.depth / PRODUCTS_PER_BYTE + e.size),
                 tr_capped_mul(weights, tr_dtype_size(step->operand[TR_MATMUL_B].dtype))));
    tiling->variant = choose_variant(step, e);
    tiling->kernel = names[tiling->variant];
    tiling->packed = tiling->variant == TR_MATMUL_PANELS ? 1U << TR_MATMUL_B : 0;
    choose_tile(step, e, matrices, tiling);
    tr_matmul_layout layout;
    tr_matmul_lay_out(step, tiling, &layout);
    tiling->scratch = layout.bytes;
    tr_tiling_end(tiling);
}
