// Matrix products.
#include "sample/sample.h"

#include "plan/steps/matmul.h"

// Of the sum of the products' sizes. Blocked sums of terms of one sign stay well inside this.
#define PRODUCT_TOLERANCE .ulps = 32, .terms = TR_TERMS_ABSOLUTE

typedef struct {
    tr_shape batch;
    int64_t rows, depth, cols;
} product;

static product draw_product(tr_sample *s, int least_batch_rank, int most_batch_rank)
{
    tr_scale_budget(s, 32);
    tr_shape all = tr_draw_shape(s, least_batch_rank + 3, most_batch_rank + 3);
    const int64_t *last = &all.extent[all.rank - 3];
    product x = {tr_shape_part(all, 0, all.rank - 3), last[0], last[1], last[2]};
    // Beside an empty axis one may be huge, and each tensor here lacks one of the three.
    if (tr_shape_count(all) == 0) {
        x.batch = tr_shape_count(x.batch) ? tr_shape_part(TR_SHAPE(1, 1, 2, 1, 1), 0, x.batch.rank)
                                          : x.batch;
        x = (product){x.batch, tr_min64(x.rows, 40), tr_min64(x.depth, 40), tr_min64(x.cols, 40)};
    }
    if (tr_chance(s, 3))
        x.rows = tr_min64(x.rows, tr_draw(s, 1, 5));
    return x;
}

// Weights usually lie transposed.
static void set_weight(tr_sample *s, const char *names, tr_shape shape)
{
    tr_set_shape(s, names, shape);
    if (shape.rank < 2 || tr_shape_count(shape) == 0 || !tr_chance(s, 3))
        return;
    int64_t stride[TR_SPEC_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        stride[axis] = tr_shape_count(tr_shape_part(shape, axis + 1, shape.rank));
    stride[shape.rank - 2] = 1;
    stride[shape.rank - 1] = shape.extent[shape.rank - 2];
    tr_pin_layout(s, names, stride);
}

// The operands' ranks must be at least 1; an operand of rank 1 is a vector.
static void set_operands(tr_sample *s, product x, tr_shape a_batch, bool a_is_vector,
                         tr_shape b_batch, bool b_is_vector)
{
    int64_t b_depth = x.depth + tr_break_rule(s, "the depths differ");
    tr_set_shape(s, "self",
                 a_is_vector ? TR_SHAPE(x.depth)
                             : tr_shape_join(a_batch, TR_SHAPE(x.rows, x.depth)));
    set_weight(s, "mat2|vec",
               b_is_vector ? TR_SHAPE(b_depth) : tr_shape_join(b_batch, TR_SHAPE(b_depth, x.cols)));
    if (tr_compute_dtype(tr_dtype_of(s, "self")) != TR_F32 ||
        tr_compute_dtype(tr_dtype_of(s, "mat2|vec")) != TR_F32)
        tr_mark_extension(s);
}

TR_SAMPLER(matmul, PRODUCT_TOLERANCE)
{
    product x = draw_product(s, 0, tr_chance(s, 4) ? TR_MAX_RANK - 3 : 2);
    tr_shape a_batch = tr_draw_broadcast(s, x.batch);
    tr_shape b_batch = tr_draw_broadcast(s, x.batch);
    bool a_is_vector = tr_chance(s, 8);
    bool b_is_vector = tr_chance(s, 8);
    set_operands(s, x, a_batch, a_is_vector, b_batch, b_is_vector);
}

TR_SAMPLER(mm, PRODUCT_TOLERANCE)
{
    product x = draw_product(s, 0, 0);
    set_operands(s, x, x.batch, tr_break_rule(s, "self is a vector"), x.batch, false);
}

TR_SAMPLER(batch_matmul, PRODUCT_TOLERANCE)
{
    product x = draw_product(s, 1, 1);
    tr_shape a_batch = tr_chance(s, 4) ? TR_SHAPE(1) : x.batch;
    tr_shape b_batch = tr_chance(s, 4) ? TR_SHAPE(1) : x.batch;
    set_operands(s, x, a_batch, false, b_batch, false);
}

TR_SAMPLER(mv, PRODUCT_TOLERANCE)
{
    product x = draw_product(s, 0, 0);
    x.rows *= tr_min64(x.cols, 16);
    set_operands(s, x, x.batch, false, x.batch, true);
}

TR_SAMPLER(dot, PRODUCT_TOLERANCE)
{
    int64_t depth = tr_draw_extent(s);
    tr_set_shape(s, "self", TR_SHAPE(depth));
    tr_set_shape(s, "tensor", TR_SHAPE(depth + tr_break_rule(s, "the lengths differ")));
}

static void set_permuted(tr_sample *s, const char *name, const char *order_name, tr_shape shape)
{
    static const int64_t orders[][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {2, 0, 1}};
    const int64_t *order = orders[tr_draw(s, 0, 3)];
    tr_shape given = shape;
    for (int axis = 0; axis < 3; axis++)
        given.extent[order[axis]] = shape.extent[axis];
    tr_set_shape(s, name, given);
    tr_set_ints(s, order_name, order, 3);
}

TR_SAMPLER(transposed_matmul, PRODUCT_TOLERANCE)
{
    product x = draw_product(s, 1, 1);
    int64_t parts = tr_draw(s, 1, 3);
    int64_t batch = tr_round_up(tr_min64(x.batch.extent[0], 1000), parts);
    set_permuted(s, "x1", "permX1", TR_SHAPE(batch, x.rows, x.depth));
    set_permuted(s, "x2", "permX2", TR_SHAPE(batch, x.depth, x.cols));
    tr_set_ints(s, "permY", (int64_t[]){1, 0, 2 + tr_break_rule(s, "permY is another")}, 3);
    tr_set_int(s, "batchSplitFactor", parts);
    tr_mark_extension(s);
}

TR_SAMPLER(cross, .ulps = 8, .terms = TR_TERMS_LARGEST)
{
    tr_shape self = tr_draw_shape(s, 1, TR_MAX_RANK);
    int axis = tr_draw_axis(s, "dim", self.rank);
    tr_shape other = self;
    other.extent[tr_draw(s, 0, self.rank - 1)] = 1;
    self.extent[axis] = 3;
    other.extent[axis] = 3 + tr_break_rule(s, "a vector has four elements");
    tr_set_shape(s, "self", self);
    tr_set_shape(s, "other", other);
    if (tr_dtype_in(tr_dtype_of(s, "self"), TR_INEXACT) ||
        tr_dtype_in(tr_dtype_of(s, "other"), TR_INEXACT))
        tr_set_range(s, "self|other", -2, 2);
}

// `result` is the shape of the product.
static void set_addend(tr_sample *s, tr_shape result)
{
    tr_set_shape(s, "self", tr_draw_broadcast(s, result));
    tr_set_shape(s, "selfRef", result);
    tr_set_range(s, "beta|alpha", -2, 2);
    if (tr_chance(s, 2))
        tr_set_int(s, "alpha", 1);
    if (tr_chance(s, 2))
        tr_set_int(s, "beta", tr_draw(s, 0, 1));
}

static void set_matrices(tr_sample *s, product x)
{
    int64_t b_depth = x.depth + tr_break_rule(s, "the depths differ");
    tr_set_shape(s, "mat1|batch1|mat", tr_shape_join(x.batch, TR_SHAPE(x.rows, x.depth)));
    set_weight(s, "mat2|batch2", tr_shape_join(x.batch, TR_SHAPE(b_depth, x.cols)));
    tr_set_shape(s, "vec", TR_SHAPE(b_depth));
}

static void draw_addmm(tr_sample *s, int batch_rank, bool keeps_batch)
{
    product x = draw_product(s, batch_rank, batch_rank);
    set_matrices(s, x);
    set_addend(s, tr_shape_join(keeps_batch ? x.batch : (tr_shape){0}, TR_SHAPE(x.rows, x.cols)));
}

TR_SAMPLER(addmm, PRODUCT_TOLERANCE)
{
    draw_addmm(s, 0, false);
}

TR_SAMPLER(baddbmm, PRODUCT_TOLERANCE)
{
    draw_addmm(s, 1, true);
}

TR_SAMPLER(addbmm, PRODUCT_TOLERANCE)
{
    draw_addmm(s, 1, false);
}

TR_SAMPLER(addmv, PRODUCT_TOLERANCE)
{
    product x = draw_product(s, 0, 0);
    set_matrices(s, x);
    set_addend(s, TR_SHAPE(x.rows));
}

TR_SAMPLER(addr, PRODUCT_TOLERANCE)
{
    tr_shape result = tr_draw_shape(s, 2, 2);
    tr_set_shape(s, "vec1", TR_SHAPE(result.extent[0]));
    tr_set_shape(s, "vec2", TR_SHAPE(result.extent[1]));
    set_addend(s, result);
}

TR_SAMPLER(quantised_matmul, PRODUCT_TOLERANCE)
{
    product x = draw_product(s, 0, tr_chance(s, 4));
    if (tr_chance(s, 2))
        x.depth = tr_round_up(x.depth, TR_MATMUL_SPAN);
    int64_t group = tr_draw(s, 0, 3) * TR_MATMUL_SPAN;
    if (tr_chance(s, 2))
        group = TR_MATMUL_SPAN;
    tr_shape weight_batch = tr_draw_broadcast(s, x.batch);
    tr_shape scale =
        group ? tr_shape_join(weight_batch, TR_SHAPE(tr_ceil_div(x.depth, group), x.cols))
              : tr_draw_broadcast(s, TR_SHAPE(1, x.cols));
    tr_set_int(s, "antiquantGroupSize",
               group + tr_break_rule(s, "the group size is no multiple of 32"));
    tr_set_shape(s, "x", tr_shape_join(x.batch, TR_SHAPE(x.rows, x.depth)));
    set_weight(s, "weight", tr_shape_join(weight_batch, TR_SHAPE(x.depth, x.cols)));
    set_weight(s, "antiquantScale", scale);
    tr_set_range(s, "antiquantScale", -1, 1);
    tr_set_shape(s, "bias", tr_draw_broadcast(s, TR_SHAPE(1, x.cols)));
    if (x.batch.rank || !tr_dtype_in(tr_dtype_of(s, "x"), TR_HALVES))
        tr_mark_extension(s);
}

TR_SAMPLER(matmul_weight, .ulps = 0)
{
    bool is_vector = tr_break_rule(s, "the weight is a vector");
    tr_set_shape(s, "mmWeightRef", is_vector ? tr_draw_shape(s, 1, 1) : tr_draw_shape(s, 2, 3));
    tr_mark_extension(s); // the vendor's library rearranges the weight
}
