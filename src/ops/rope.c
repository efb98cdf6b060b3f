#include "ops/rope.h"

#include "plan/steps/rope.h"

#include <inttypes.h>

// A row, and for the matrix its square, must fit in a thread's scratch. Models use 64 to 512.
enum { MAX_WIDTH = 1 << 16, MAX_MATRIX_WIDTH = 1 << 10 };

static tr_status check_width(tr_plan *p, const tr_view *x, tr_rope_mode mode)
{
    if (x->rank == 0)
        return tr_refuse(p, "x has rank 0; allowed: 1 to %d", TR_MAX_RANK);
    int64_t width = x->shape[x->rank - 1];
    int multiple = mode == TR_ROPE_QUARTER ? 4 : 2;
    int most = mode == TR_ROPE_MATRIX ? MAX_MATRIX_WIDTH : MAX_WIDTH;
    if (width % multiple != 0 || width > most)
        return tr_refuse(p, "x has a last axis of %" PRId64 "; allowed: multiples of %d up to %d",
                         width, multiple, most);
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
                         "cos has shape %s; it must have the last axis of x, %s, and 1 or x's "
                         "extent in the others",
                         tr_shape_text(cos).text, tr_shape_text(x).text);
    return TR_OK;
}

static tr_status check_matrix(tr_plan *p, const tr_view *x, const tr_view *rotate)
{
    TR_TRY(tr_check_same_dtype(p, x, rotate));
    int64_t width = x->shape[x->rank - 1];
    tr_view square = {.rank = 2, .shape = {width, width}};
    if (!tr_same_shape(rotate, &square))
        return tr_refuse(p, "rotate has shape %s; it must be %s", tr_shape_text(rotate).text,
                         tr_shape_text(&square).text);
    return TR_OK;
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
