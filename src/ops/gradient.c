#include "ops/gradient.h"

// Returns the axes along which `out` expands to `in`, and gives it in's rank as `sums`.
static unsigned summed_axes(const tr_view *out, const tr_view *in, tr_view *sums)
{
    unsigned axes = 0;
    for (int axis = 0; axis < in->rank; axis++) {
        int own = axis + out->rank - in->rank;
        if (own < 0 || out->shape[own] == 1)
            axes |= 1U << axis;
    }
    const tr_view wide = tr_expand(out, in);
    *sums = tr_line_heads(&wide, axes);
    return axes;
}

tr_status tr_sum_to_shape(tr_plan *p, const tr_view *out, const tr_view *in)
{
    tr_view sums;
    unsigned axes = summed_axes(out, in, &sums);
    return tr_reduce(
        p, &sums, in,
        (tr_reduce_params){.reduction = TR_REDUCE_SUM, .axes = axes, .dtype = in->dtype});
}

tr_status tr_dot_to_shape(tr_plan *p, const tr_view *out, const tr_view *sum_of_in,
                          tr_dot_terms terms)
{
    if (!out && !sum_of_in)
        return TR_OK;
    tr_view dots;
    tr_view sums;
    unsigned axes = out ? summed_axes(out, terms.in, &dots) : 0;
    if (sum_of_in)
        axes = summed_axes(sum_of_in, terms.in, &sums);
    return tr_reduce_dot(p, out ? &dots : NULL, sum_of_in ? &sums : NULL, terms, axes);
}

tr_status tr_declare_empty(tr_plan *p, tr_view *out)
{
    return out ? tr_output(p, out, &(tr_view){.rank = 1, .dtype = TR_F32}, TR_OUT_ANY_DTYPE)
               : TR_OK;
}

tr_status tr_pick_gradients(tr_plan *p, tr_bools mask, tr_view *gradient[])
{
    for (int i = 0; i < mask.count; i++) {
        if (mask.value[i] && !gradient[i])
            return tr_fail(TR_NULL_ARGUMENT, p->name,
                           "outputMask[%d] is true, but its output is null", i);
        if (!mask.value[i] && gradient[i] && gradient[i]->rank == TR_INFERRED)
            TR_TRY(tr_declare_empty(p, gradient[i]));
        if (!mask.value[i])
            gradient[i] = NULL;
    }
    return TR_OK;
}
