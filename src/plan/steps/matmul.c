#include "plan/steps/matmul.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"

enum {
    DEEP_DOT = 64,
    SHORT_ROW_BYTES = 16 << 10,
    LEAST_SPLIT_BYTES = 768 << 10,
    MOST_SPLIT_SIDE = 128,
    LEAST_SPLIT_PRODUCTS = 256 << 10,
    LEAST_SPLIT_DEPTH = 1024,
    DEPTH_PARTS = 8,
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
    int64_t deep = cols == 1 ? DEEP_DOT : TR_MATMUL_SPAN; // enough to stream a as columns
    if (cols <= TR_MATMUL_FEW_COLUMNS)
        return rows / 2 > cols && (a->shape[x->n] >= deep || a->stride[x->m] == 1);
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

// Whether threads share the depth of one matrix, which depends on the shapes alone.
static bool splits_depth(const product *x)
{
    const tr_view *b = &x->view[TR_MATMUL_B];
    const tr_view *out = &x->view[TR_MATMUL_OUT];
    const int64_t rows = out->shape[x->m];
    const int64_t cols = out->shape[x->n];
    const int64_t depth = b->shape[x->m];
    if (depth < DEPTH_PARTS || tr_count(out) != rows * cols ||
        !tr_dtype_in(compute_dtype(x, false), TR_FLOATS))
        return false;
    // A small result has too few tiles to share, though long dense columns can be dealt out.
    if (b->stride[x->m] == 1 && rows <= TR_MATMUL_FEW_ROWS && cols > TR_MATMUL_TILE_COLUMNS)
        return false;
    if (tr_max64(rows, cols) <= MOST_SPLIT_SIDE && depth >= LEAST_SPLIT_DEPTH)
        return tr_capped_mul(rows * tr_round_up(cols, TR_MATMUL_FEW_COLUMNS), depth) >=
               LEAST_SPLIT_PRODUCTS;
    // A few rows against a large matrix of short dense rows take as long as memory takes to bring
    // it. Threads that each read a part of every row get two thirds of what whole rows give.
    const int64_t row_bytes = tr_capped_mul(cols, tr_dtype_size(b->dtype));
    return b->stride[x->n] == 1 && rows <= TR_MATMUL_TILE_ROWS && row_bytes <= SHORT_ROW_BYTES &&
           tr_capped_mul(row_bytes, depth) >= LEAST_SPLIT_BYTES;
}

static tr_view last_two_axes(tr_view view)
{
    while (view.rank > 2)
        view = tr_drop_axis(&view, 0);
    return view;
}

// `parts` runs of `length` entries of an axis of a matrix, from `first` on, as a batch of matrices.
static tr_view batch_of_parts(const tr_view *view, int axis, int64_t first, int64_t parts,
                              int64_t length)
{
    const tr_view matrix = last_two_axes(*view);
    const tr_view part = tr_slice(&matrix, axis, first, length, 1);
    tr_view batch = tr_insert_axis(&part, 0, parts);
    batch.stride[0] = parts > 1 ? length * matrix.stride[axis] : 0;
    return batch;
}

// The products of such runs of the depth.
static tr_status add_parts(tr_plan *p, const product *x, tr_view out, int64_t first, int64_t length)
{
    const tr_view a = batch_of_parts(&x->view[TR_MATMUL_A], 1, first, out.shape[0], length);
    const tr_view b = batch_of_parts(&x->view[TR_MATMUL_B], 0, first, out.shape[0], length);
    const product parts = product_of(&out, &a, &b, NULL, NULL);
    return add_product(p, &parts, 0);
}

// The rows of a matrix, as a batch of matrices of one row.
static tr_view batch_of_rows(const tr_view *view)
{
    const tr_view matrix = last_two_axes(*view);
    return tr_insert_axis(&matrix, 1, 1);
}

// The parts' products are added up by a second one, with a row of ones.
static tr_status add_split_product(tr_plan *p, const product *x)
{
    const int64_t *shape = x->view[TR_MATMUL_OUT].shape;
    const int64_t depth = x->view[TR_MATMUL_A].shape[x->n];
    const int64_t rest = depth % DEPTH_PARTS;
    tr_view partial = {.shape = {DEPTH_PARTS + (rest > 0), shape[x->m], shape[x->n]},
                       .rank = 3,
                       .dtype = compute_dtype(x, false)};
    tr_view ones = {.shape = {1, partial.shape[0]}, .rank = 2, .dtype = TR_F32};
    TR_TRY(tr_temporary(p, &partial));
    TR_TRY(tr_constant(p, &ones, (const float[DEPTH_PARTS + 1]){1, 1, 1, 1, 1, 1, 1, 1, 1}));
    TR_TRY(add_parts(p, x, tr_slice(&partial, 0, 0, DEPTH_PARTS, 1), 0, depth / DEPTH_PARTS));
    if (rest > 0)
        TR_TRY(add_parts(p, x, tr_slice(&partial, 0, DEPTH_PARTS, 1, 1), depth - rest, rest));

    const tr_view out = batch_of_rows(&x->view[TR_MATMUL_OUT]);
    const tr_view bias = batch_of_rows(&x->view[TR_MATMUL_BIAS]);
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
    return splits_depth(&x) ? add_split_product(p, &x) : add_product(p, &x, 0);
}
