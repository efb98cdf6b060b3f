#include "ops/addmm.h"

#include "ops/matmul.h"
#include "plan/steps/map.h"
#include "plan/steps/matmul.h"

#include <inttypes.h>
#include <math.h>

static bool equals(tr_number x, double value)
{
    return x.re == value && x.im == 0;
}

// A scalar as the result's compute type. As in PyTorch, integers drop its fraction.
static tr_status take_factor(tr_plan *p, const tr_view *scalar, tr_dtype compute, tr_number *factor)
{
    *factor = tr_value_of(p, scalar);
    if (factor->im != 0 && !tr_dtype_in(compute, TR_COMPLEX))
        return tr_refuse(p, "%s is complex, but the result has dtype %s", tr_name(p, scalar),
                         tr_dtype_name(compute));
    if (tr_dtype_in(compute, TR_INTEGERS) && factor->kind == TR_NUMBER_INEXACT) {
        if (!(fabs(factor->re) < 0x1p63))
            return tr_refuse(p, "%s is %g, but the result has dtype %s; it must be below 2^63",
                             tr_name(p, scalar), factor->re, tr_dtype_name(compute));
        *factor = tr_cast(TR_I64, *factor);
    }
    *factor = tr_cast(compute, *factor);
    return TR_OK;
}

// Replaces `view` by a temporary that holds its product with `factor`.
static tr_status scale(tr_plan *p, tr_view *view, tr_dtype compute, tr_number factor)
{
    const tr_view in = *view;
    tr_view constant;
    view->dtype = compute;
    TR_TRY(tr_temporary(p, view));
    TR_TRY(tr_scalar(p, compute, factor, &constant));
    return tr_map(p, TR_FN_mul, compute, view, TR_INPUTS(&in, &constant));
}

// A product of depth 1 needs no sums. With alpha in the column, it is one pass over the result.
static tr_status add_outer_product(tr_plan *p, const tr_view *bias, tr_number beta, tr_view column,
                                   tr_number alpha, const tr_view *row, tr_dtype compute,
                                   const tr_view *out)
{
    tr_view factor;
    TR_TRY(scale(p, &column, compute, alpha));
    TR_TRY(tr_scalar(p, compute, beta, &factor));
    return bias
               ? tr_map(p, TR_FN_weighted_sum, compute, out, TR_INPUTS(bias, row, &factor, &column))
               : tr_map(p, TR_FN_mul, compute, out, TR_INPUTS(row, &column));
}

// `self` expands to `out`, which has been declared.
static tr_status add_product(tr_plan *p, tr_addend add, tr_view self, const tr_view *a,
                             const tr_view *b, const tr_view *out)
{
    const tr_dtype compute = tr_compute_dtype(
        tr_promote(tr_promote(self.dtype, out->dtype), tr_promote(a->dtype, b->dtype)));
    tr_number beta;
    tr_number alpha;
    TR_TRY(take_factor(p, add.beta, compute, &beta));
    TR_TRY(take_factor(p, add.alpha, compute, &alpha));
    const tr_view *bias = equals(beta, 0) ? NULL : &self;
    if (tr_count(out) == 0)
        return TR_OK;
    if (a->shape[a->rank - 1] == 1 && tr_dtype_in(compute, TR_FLOATS))
        return add_outer_product(p, bias, beta, *a, alpha, b, compute, out);
    const bool scales_product = !equals(alpha, 1) && a->shape[a->rank - 1] > 0;
    const bool weighs_both = scales_product && tr_dtype_in(compute, TR_FLOATS);
    if (bias && !equals(beta, 1) && !weighs_both)
        TR_TRY(scale(p, &self, compute, beta));
    if (!scales_product)
        return tr_matmul(p, out, a, b, &(tr_matmul_extras){.bias = bias});

    tr_view product = *out;
    tr_view factor[2];
    product.dtype = compute;
    TR_TRY(tr_temporary(p, &product));
    TR_TRY(tr_matmul(p, &product, a, b, NULL));
    TR_TRY(tr_scalar(p, compute, alpha, &factor[0]));
    if (!bias)
        return tr_map(p, TR_FN_mul, compute, out, TR_INPUTS(&product, &factor[0]));
    if (!weighs_both || equals(beta, 1))
        return tr_map(p, TR_FN_add_scaled, compute, out, TR_INPUTS(bias, &product, &factor[0]));
    TR_TRY(tr_scalar(p, compute, beta, &factor[1]));
    return tr_map(p, TR_FN_weighted_sum, compute, out,
                  TR_INPUTS(bias, &product, &factor[1], &factor[0]));
}

static tr_status declare_result(tr_plan *p, const tr_view *self, const tr_view *a, const tr_view *b,
                                tr_view result, tr_view *out)
{
    TR_TRY(tr_check_expands(p, self, &result));
    result.dtype = tr_promote(self->dtype, tr_promote(a->dtype, b->dtype));
    return tr_output(p, out, &result, TR_OUT_CASTS);
}

static tr_status plan_matrices(tr_plan *p, tr_addend add, const tr_view *a, const tr_view *b,
                               tr_view *out)
{
    tr_view result;
    TR_TRY(tr_product_shape(p, a, b, &result));
    TR_TRY(declare_result(p, add.self, a, b, result, out));
    return add_product(p, add, *add.self, a, b, out);
}

tr_status tr_plan_addmm(tr_plan *p, tr_addend add, const tr_view *a, const tr_view *b, int rank,
                        tr_view *out)
{
    TR_TRY(tr_check_matmul_ranks(p, a, rank, b, rank));
    return plan_matrices(p, add, a, b, out);
}

// Makes `axis` and the next one axis, in a dense copy if their strides do not allow it.
static tr_status join_axes(tr_plan *p, tr_view *view, int axis)
{
    const tr_view in = *view;
    int64_t reach;
    if (in.shape[axis] > 1 &&
        (__builtin_mul_overflow(in.shape[axis + 1], in.stride[axis + 1], &reach) ||
         reach != in.stride[axis])) {
        TR_TRY(tr_temporary(p, view));
        TR_TRY(tr_assign(p, view, &in));
    }
    int64_t extent = in.shape[axis] * in.shape[axis + 1];
    *view = tr_drop_axis(view, in.shape[axis + 1] == 1 ? axis + 1 : axis);
    view->shape[axis] = extent;
    return TR_OK;
}

// The sum of the products is one product, as deep as all of them.
tr_status tr_plan_addbmm(tr_plan *p, tr_addend add, const tr_view *a, const tr_view *b,
                         tr_view *out)
{
    TR_TRY(tr_check_matmul_ranks(p, a, 3, b, 3));
    if (a->shape[0] != b->shape[0])
        return tr_refuse(p, "batch1 has %" PRId64 " matrices, but batch2 has %" PRId64, a->shape[0],
                         b->shape[0]);
    tr_view result;
    TR_TRY(tr_product_shape(p, a, b, &result));
    TR_TRY(declare_result(p, add.self, a, b, tr_drop_axis(&result, 0), out));
    tr_view left = tr_swap_axes(a, 0, 1);
    tr_view right = *b;
    TR_TRY(join_axes(p, &left, 1));
    TR_TRY(join_axes(p, &right, 0));
    return add_product(p, add, *add.self, &left, &right, out);
}

tr_status tr_plan_addmv(tr_plan *p, tr_addend add, const tr_view *matrix, const tr_view *vector,
                        tr_view *out)
{
    TR_TRY(tr_check_matmul_ranks(p, matrix, 2, vector, 1));
    const tr_view column = tr_insert_axis(vector, 1, 1);
    tr_view result;
    TR_TRY(tr_product_shape(p, matrix, &column, &result));
    TR_TRY(declare_result(p, add.self, matrix, vector, tr_drop_axis(&result, 1), out));
    const tr_view self = tr_expand(add.self, out);
    const tr_view sums = tr_insert_axis(out, 1, 1);
    return add_product(p, add, tr_insert_axis(&self, 1, 1), matrix, &column, &sums);
}

tr_status tr_plan_addr(tr_plan *p, tr_addend add, const tr_view *column, const tr_view *row,
                       tr_view *out)
{
    TR_TRY(tr_check_matmul_ranks(p, column, 1, row, 1));
    const tr_view left = tr_insert_axis(column, 1, 1);
    const tr_view right = tr_insert_axis(row, 0, 1);
    return plan_matrices(p, add, &left, &right, out);
}
