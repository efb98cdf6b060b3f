#include "ops/group_norm.h"

#include "ops/axes.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

#include <inttypes.h>

tr_status tr_check_group_norm_sizes(tr_plan *p, const tr_view *self, int64_t batch,
                                    int64_t channels, int64_t plane)
{
    TR_TRY(tr_check_rank(p, self, 2, TR_MAX_RANK));
    if (self->shape[0] == batch && self->shape[1] == channels && tr_line_length(self, ~3U) == plane)
        return TR_OK;
    return tr_refuse(
        p, "N, C and HxW are %" PRId64 ", %" PRId64 " and %" PRId64 ", but %s has shape %s", batch,
        channels, plane, tr_name(p, self), tr_shape_text(self).text);
}

tr_view tr_pad_to_rank(tr_view view, int rank)
{
    while (view.rank < rank)
        view = tr_insert_axis(&view, view.rank, 1);
    return view;
}

tr_status tr_split_groups(tr_plan *p, const tr_view *x, int64_t groups, tr_view *split)
{
    *split = *x;
    if (x->rank == TR_MAX_RANK)
        return tr_refuse(p, "%s has rank %d; the limit is %d, as the groups need an axis too",
                         tr_name(p, x), x->rank, TR_MAX_RANK - 1);
    if (x->shape[1] % groups != 0)
        return tr_refuse(p, "group is %" PRId64 ", which does not divide the %" PRId64 " channels",
                         groups, x->shape[1]);
    *split = tr_split_axis(x, 1, groups);
    int64_t count;
    if (!tr_checked_count(split, &count))
        return tr_refuse(p, "group is %" PRId64 ", which makes too many groups to count", groups);
    return TR_OK;
}

tr_view tr_group_factor(const tr_view *factor, const tr_view *split)
{
    return tr_pad_to_rank(tr_split_axis(factor, 0, split->shape[1]), split->rank - 1);
}

// A group of channels that lie side by side is many short runs, which the row step would gather.
static bool has_channels_last(const tr_view *in)
{
    enum { FEWEST_CHANNELS = 8, LEAST_PLANE = 16, LONG_RUN = 256 };
    const int channel_axis = in->shape[2] > 1 ? 2 : 1;
    return in->stride[channel_axis] == 1 && in->shape[1] * in->shape[2] >= FEWEST_CHANNELS &&
           in->shape[1] > 1 && in->shape[2] < LONG_RUN && tr_line_length(in, ~7U) >= LEAST_PLANE;
}

static tr_status temporary_heads(tr_plan *p, const tr_view *in, unsigned axes, tr_dtype dtype,
                                 tr_view *heads)
{
    *heads = tr_line_heads(in, axes);
    heads->dtype = dtype;
    return tr_temporary(p, heads);
}

// A group's variance is the mean of its channels' variances, plus the variance of their means.
static tr_status measure_groups(tr_plan *p, const tr_view *in, double epsilon, tr_view *mean,
                                tr_view *rstd)
{
    const unsigned channels = 1U << 2;
    const unsigned plane = tr_group_axes(in) & ~channels;
    tr_view variances;
    tr_view means;
    tr_view between;
    tr_view small;
    TR_TRY(temporary_heads(p, in, plane, TR_F64, &variances));
    TR_TRY(temporary_heads(p, in, plane, TR_F64, &means));
    TR_TRY(temporary_heads(p, &means, channels, TR_F64, &between));
    TR_TRY(temporary_heads(p, &means, channels, TR_F64, mean));
    TR_TRY(temporary_heads(p, &means, channels, TR_F64, rstd));
    TR_TRY(tr_scalar(p, TR_F64, tr_real(epsilon), &small));
    tr_reduce_params reduce = {.reduction = TR_REDUCE_VARIANCE, .axes = plane, .dtype = in->dtype};
    TR_TRY(tr_reduce_pair(p, &variances, &means, in, reduce));
    reduce.axes = channels;
    reduce.dtype = TR_F64;
    TR_TRY(tr_reduce_pair(p, &between, mean, &means, reduce));
    reduce.reduction = TR_REDUCE_MEAN;
    TR_TRY(tr_reduce(p, rstd, &variances, reduce));
    TR_TRY(tr_map(p, TR_FN_add, TR_F64, rstd, TR_INPUTS(rstd, &between)));
    TR_TRY(tr_map(p, TR_FN_add, TR_F64, rstd, TR_INPUTS(rstd, &small)));
    return tr_map(p, TR_FN_rsqrt, TR_F64, rstd, TR_INPUTS(rstd));
}

// Two passes in the order of memory, with the statistics spread over the channels for the second.
static tr_status plan_channels_last(tr_plan *p, tr_row_operands of, tr_affine affine)
{
    const tr_view *all[] = {of.in, of.out, of.center, of.scale, affine.weight, affine.bias};
    tr_dtype compute = TR_F32;
    for (size_t i = 0; i < TR_COUNT_OF(all); i++)
        compute = all[i] ? tr_promote(compute, all[i]->dtype) : compute;
    tr_view mean;
    tr_view rstd;
    tr_view center;
    tr_view factor;
    TR_TRY(measure_groups(p, of.in, affine.epsilon, &mean, &rstd));
    TR_TRY(temporary_heads(p, of.in, ~7U, compute, &center));
    TR_TRY(temporary_heads(p, of.in, ~7U, compute, &factor));
    TR_TRY(tr_assign(p, &center, &mean));
    TR_TRY(affine.weight ? tr_map(p, TR_FN_mul, TR_F64, &factor, TR_INPUTS(&rstd, affine.weight))
                         : tr_assign(p, &factor, &rstd));
    TR_TRY(tr_map(p, affine.bias ? TR_FN_sub_mul_add : TR_FN_sub_mul, compute, of.out,
                  TR_INPUTS(of.in, &center, &factor, affine.bias)));
    if (of.center)
        TR_TRY(tr_assign(p, of.center, &mean));
    return of.scale ? tr_assign(p, of.scale, &rstd) : TR_OK;
}

tr_status tr_plan_group_norm(tr_plan *p, const tr_view *self, int64_t groups, tr_affine affine,
                             tr_view *out, tr_view *mean, tr_view *rstd)
{
    tr_view in;
    TR_TRY(tr_split_groups(p, self, groups, &in));
    TR_TRY(tr_check_affine(p, affine, &(tr_view){.shape = {self->shape[1]}, .rank = 1}));
    TR_TRY(tr_output(p, out, self, TR_OUT_ANY_DTYPE));
    tr_view lines = {.shape = {self->shape[0], groups}, .rank = 2, .dtype = self->dtype};
    tr_view to = tr_split_axis(out, 1, groups);

    tr_view *statistic[] = {mean, rstd};
    const tr_view **factor[] = {&affine.weight, &affine.bias};
    tr_view padded[2];
    tr_view split[2];
    for (int i = 0; i < 2; i++) {
        TR_TRY(tr_declare_statistic(p, statistic[i], &lines, 0));
        if (statistic[i]) {
            padded[i] = tr_pad_to_rank(*statistic[i], in.rank);
            statistic[i] = &padded[i];
        }
        if (*factor[i]) {
            split[i] = tr_group_factor(*factor[i], &in);
            *factor[i] = &split[i];
        }
    }
    tr_row_operands of = {.out = &to, .center = statistic[0], .scale = statistic[1], .in = &in};
    return has_channels_last(&in) ? plan_channels_last(p, of, affine)
                                  : tr_add_centered_row(p, of, affine, tr_group_axes(&in));
}
