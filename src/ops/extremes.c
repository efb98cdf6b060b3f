#include "ops/extremes.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"

tr_status tr_plan_extreme(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                          bool keeps_dims, tr_view *out)
{
    tr_reduced r;
    TR_TRY(tr_declare_pick(p, self, dims, keeps_dims, out, &r));
    return tr_reduce(p, &r.out, &r.in, (tr_reduce_params){reduction, r.axes, self->dtype, {0}});
}

tr_status tr_plan_both_extremes(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                                tr_view *least, tr_view *most)
{
    tr_reduced low;
    tr_reduced high;
    TR_TRY(tr_declare_pick(p, self, dims, keeps_dims, least, &low));
    TR_TRY(tr_declare_pick(p, self, dims, keeps_dims, most, &high));
    return tr_reduce_pair(p, &low.out, &high.out, &low.in,
                          (tr_reduce_params){TR_REDUCE_RANGE, low.axes, self->dtype, {0}});
}

tr_status tr_plan_extreme_place(tr_plan *p, tr_reduction reduction, const tr_view *self,
                                int64_t dim, bool keeps_dim, tr_view *values, tr_view *places)
{
    tr_reduced r;
    tr_reduced picked;
    if (values)
        TR_TRY(tr_declare_pick(p, self, TR_ONE_DIM(dim), keeps_dim, values, &picked));
    TR_TRY(tr_declare_place(p, self, dim, keeps_dim, places, &r));
    return tr_reduce_pair(p, &r.out, values ? &picked.out : NULL, &r.in,
                          (tr_reduce_params){reduction, r.axes, self->dtype, {0}});
}

tr_status tr_plan_truth(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                        bool keeps_dims, tr_view *out)
{
    tr_reduced r;
    TR_TRY(tr_declare_reduced(p, self, dims, keeps_dims, self->dtype == TR_U8 ? TR_U8 : TR_BOOL,
                              out, &r));
    if (tr_dtype_in(self->dtype, TR_COMPLEX))
        TR_TRY(tr_as_dtype(p, &r.in, TR_BOOL, &r.in));
    return tr_reduce(p, &r.out, &r.in, (tr_reduce_params){reduction, r.axes, TR_BOOL, {0}});
}

// A temporary that says where a equals b.
static tr_status find_matches(tr_plan *p, const tr_view *a, const tr_view *b, tr_view *matches)
{
    tr_view both;
    TR_TRY(tr_broadcast(p, (const tr_view *[]){a, b}, 2, &both));
    tr_view terms[] = {*a, *b};
    for (int i = 0; i < 2 && tr_dtype_in(both.dtype, TR_HALVES); i++)
        TR_TRY(tr_as_dtype(p, &terms[i], both.dtype, &terms[i]));
    TR_TRY(tr_temporary_like(p, both, TR_BOOL, matches));
    return tr_map(p, TR_FN_eq, both.dtype, matches, TR_INPUTS(&terms[0], &terms[1]));
}

tr_status tr_plan_equal(tr_plan *p, const tr_view *self, const tr_view *other, tr_view *out)
{
    TR_TRY(tr_output(p, out, &(tr_view){.rank = 1, .shape = {1}, .dtype = TR_BOOL}, TR_OUT_EXACT));
    if (!tr_same_shape(self, other))
        return tr_fill(p, out, tr_integer(0));
    tr_view matches;
    TR_TRY(find_matches(p, self, other, &matches));
    return tr_plan_truth(p, TR_REDUCE_MIN, &matches, TR_ALL_DIMS, false, out);
}

tr_status tr_plan_is_in(tr_plan *p, const tr_view *element, const tr_view *tests, bool inverts,
                        tr_view *out)
{
    tr_view result = *element;
    result.dtype = TR_BOOL;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    TR_TRY(find_matches(p, element, tests, &result));
    if (tests->rank > 0) {
        tr_view matches = result;
        TR_TRY(tr_temporary_like(p, *element, TR_BOOL, &result));
        TR_TRY(tr_plan_truth(p, TR_REDUCE_MAX, &matches, TR_ALL_DIMS, false, &result));
    }
    tr_view wanted;
    TR_TRY(tr_scalar(p, TR_BOOL, tr_integer(!inverts), &wanted));
    return tr_map(p, TR_FN_eq, TR_BOOL, out, TR_INPUTS(&result, &wanted));
}
