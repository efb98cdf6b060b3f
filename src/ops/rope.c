#include "ops/rope.h"

#include "ops/gradient.h"
#include "plan/steps/map.h"
#include "plan/steps/rope.h"

#include <inttypes.h>
#include <string.h>

// A row, and for the matrix its square, must fit in a thread's scratch. Models use 64 to 512.
enum { MAX_WIDTH = 1 << 16, MAX_MATRIX_WIDTH = 1 << 10 };

static tr_status check_width(tr_plan *p, const tr_view *x, tr_rope_mode mode)
{
    if (x->rank == 0)
        return tr_refuse(p, "%s has rank 0; allowed: 1 to %d", tr_name(p, x), TR_MAX_RANK);
    int64_t width = x->shape[x->rank - 1];
    int multiple = mode == TR_ROPE_QUARTER ? 4 : 2;
    int most = mode == TR_ROPE_MATRIX ? MAX_MATRIX_WIDTH : MAX_WIDTH;
    if (width % multiple != 0 || width > most)
        return tr_refuse(p, "%s has a last axis of %" PRId64 "; allowed: multiples of %d up to %d",
                         tr_name(p, x), width, multiple, most);
    return TR_OK;
}

static tr_status check_tables(tr_plan *p, const tr_view *x, const tr_view *cos, const tr_view *sin)
{
    TR_TRY(tr_check_same_dtype(p, x, cos));
    TR_TRY(tr_check_same_dtype(p, x, sin));
    if (!tr_same_shape(cos, sin))
        return tr_refuse(p, "sin has shape %s; it must have cos's, %s", tr_shape_text(sin).text,
                         tr_shape_text(cos).text);
    if (cos->rank == 0 || cos->rank > x->rank || !tr_expands_to(cos, x) ||
        cos->shape[cos->rank - 1] != x->shape[x->rank - 1])
        return tr_refuse(p,
                         "cos has shape %s; it must have the last axis of %s, %s, and 1 or its "
                         "extent in the others",
                         tr_shape_text(cos).text, tr_name(p, x), tr_shape_text(x).text);
    return TR_OK;
}

static tr_status check_matrix(tr_plan *p, const tr_view *x, const tr_view *rotate)
{
    TR_TRY(tr_check_same_dtype(p, x, rotate));
    int64_t width = x->shape[x->rank - 1];
    tr_view square = {.rank = 2, .shape = {width, width}};
    return tr_check_shape(p, rotate, &square);
}

tr_status tr_plan_rope(tr_plan *p, const tr_view *x, const tr_view *cos, const tr_view *sin,
                       int64_t mode, const tr_view *rotate, tr_view *out)
{
    tr_rope_mode rotation = rotate ? TR_ROPE_MATRIX : (tr_rope_mode)mode;
    TR_TRY(check_width(p, x, rotation));
    TR_TRY(check_tables(p, x, cos, sin));
    if (rotate)
        TR_TRY(check_matrix(p, x, rotate));
    TR_TRY(tr_output(p, out, x, TR_OUT_EXACT));
    return tr_rope(p, rotation, out, x, cos, sin, rotate);
}

tr_status tr_plan_rope_in_place(tr_plan *p, tr_view *query, tr_view *key, const tr_view *cos,
                                const tr_view *sin, const char *mode)
{
    static const char *const names[] = {[TR_ROPE_HALF] = "half",
                                        [TR_ROPE_INTERLEAVE] = "interleave",
                                        [TR_ROPE_QUARTER] = "quarter"};
    for (int64_t i = 0; i < (int64_t)TR_COUNT_OF(names); i++) {
        if (strcmp(mode, names[i]) != 0)
            continue;
        TR_TRY(tr_plan_rope(p, query, cos, sin, i, NULL, query));
        return tr_plan_rope(p, key, cos, sin, i, NULL, key);
    }
    return tr_refuse(p, "rotaryMode is \"%.32s\"; allowed: half, interleave, quarter", mode);
}

// A last axis that is not empty as [blocks, 2, part]: R swaps the two parts of each block.
static tr_view in_parts(const tr_view *view, tr_rope_mode mode)
{
    const int last = view->rank - 1;
    int64_t blocks = mode == TR_ROPE_INTERLEAVE ? view->shape[last] / 2
                     : mode == TR_ROPE_QUARTER  ? 2
                                                : 1;
    const tr_view split = tr_split_axis(view, last, blocks);
    return tr_split_axis(&split, last + 1, 2);
}

// in_parts of x as the rotation sees it.
static tr_view input_in_parts(const tr_view *x, tr_rope_mode mode)
{
    if (mode != TR_ROPE_INTERLEAVE_HALF)
        return in_parts(x, mode);
    const tr_view pairs = in_parts(x, TR_ROPE_INTERLEAVE);
    return tr_swap_axes(&pairs, x->rank - 1, x->rank + 1);
}

// The transpose of R is -R, so dx is the embedding of dy with each sine its partner's, negated.
static tr_status plan_input_gradient(tr_plan *p, const tr_view *dy, const tr_view *cos,
                                     const tr_view *sin, tr_rope_mode mode, const tr_view *dx)
{
    tr_view turned = *sin;
    TR_TRY(tr_temporary(p, &turned));
    const tr_view to = in_parts(&turned, mode);
    const tr_view from = in_parts(sin, mode);
    const tr_view partners = tr_flip(&from, sin->rank);
    TR_TRY(tr_map(p, TR_FN_neg, sin->dtype, &to, TR_INPUTS(&partners)));
    if (mode != TR_ROPE_INTERLEAVE_HALF)
        return tr_rope(p, mode, dx, dy, cos, &turned, NULL);
    tr_view halves = *dy;
    TR_TRY(tr_temporary(p, &halves));
    TR_TRY(tr_rope(p, TR_ROPE_HALF, &halves, dy, cos, &turned, NULL));
    const tr_view pairs = input_in_parts(dx, mode);
    halves = in_parts(&halves, mode);
    return tr_assign(p, &pairs, &halves);
}

// The sum of dy * x, or of dy * R(x), over the axes along which the table broadcasts.
static tr_status plan_table_gradient(tr_plan *p, const tr_view *dy, const tr_view *x,
                                     tr_rope_mode mode, bool rotates, const tr_view *gradient)
{
    if (!x || tr_count(dy) == 0)
        return tr_fill(p, gradient, tr_integer(0));
    const tr_view sums = in_parts(gradient, mode);
    const tr_view grad = in_parts(dy, mode);
    tr_view in = input_in_parts(x, mode);
    tr_view signs = {.shape = {2, 1}, .rank = 2, .dtype = TR_F32};
    if (rotates) {
        in = tr_flip(&in, x->rank);
        TR_TRY(tr_constant(p, &signs, (const float[]){-1, 1}));
    }
    return tr_dot_to_shape(p, &sums, NULL,
                           (tr_dot_terms){&grad, &in, NULL, rotates ? &signs : NULL});
}

tr_status tr_plan_rope_grad(tr_plan *p, const tr_view *dy, const tr_view *cos, const tr_view *sin,
                            const tr_view *x, int64_t mode, tr_view *gradient[3])
{
    enum { OF_X, OF_COS, OF_SIN };
    const tr_rope_mode rotation = (tr_rope_mode)mode;
    TR_TRY(tr_check_rank(p, dy, 1, TR_MAX_RANK - 2));
    TR_TRY(check_width(p, dy, rotation));
    TR_TRY(check_tables(p, dy, cos, sin));
    if (x)
        TR_TRY(tr_check_shape(p, x, dy));
    TR_TRY(tr_output(p, gradient[OF_X], dy, TR_OUT_EXACT));
    for (int i = OF_COS; i <= OF_SIN; i++) {
        if (!gradient[i])
            continue;
        TR_TRY(tr_output(p, gradient[i], cos, TR_OUT_ANY_DTYPE));
        TR_TRY(plan_table_gradient(p, dy, x, rotation, i == OF_SIN, gradient[i]));
    }
    return tr_count(dy) ? plan_input_gradient(p, dy, cos, sin, rotation, gradient[OF_X]) : TR_OK;
}
