#include "ops/group_norm.h"

#include "ops/gradient.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

#include <inttypes.h>

enum { CHANNELS = 1U << 2 }; // the axis of a group's channels, as a set

static unsigned plane_axes(const tr_view *split)
{
    return tr_group_axes(split) & ~(unsigned)CHANNELS;
}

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
           in->shape[1] > 1 && in->shape[2] < LONG_RUN &&
           tr_line_length(in, plane_axes(in)) >= LEAST_PLANE;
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
    const unsigned plane = plane_axes(in);
    tr_view variances;
    tr_view means;
    tr_view between;
    tr_view small;
    TR_TRY(temporary_heads(p, in, plane, TR_F64, &variances));
    TR_TRY(temporary_heads(p, in, plane, TR_F64, &means));
    TR_TRY(temporary_heads(p, &means, CHANNELS, TR_F64, &between));
    TR_TRY(temporary_heads(p, &means, CHANNELS, TR_F64, mean));
    TR_TRY(temporary_heads(p, &means, CHANNELS, TR_F64, rstd));
    TR_TRY(tr_scalar(p, TR_F64, tr_real(epsilon), &small));
    tr_reduce_params reduce = {.reduction = TR_REDUCE_VARIANCE, .axes = plane, .dtype = in->dtype};
    TR_TRY(tr_reduce_pair(p, &variances, &means, in, reduce));
    reduce.axes = CHANNELS;
    reduce.dtype = TR_F64;
    TR_TRY(tr_reduce_pair(p, &between, mean, &means, reduce));
    reduce.reduction = TR_REDUCE_MEAN;
    TR_TRY(tr_reduce(p, rstd, &variances, reduce));
    TR_TRY(tr_map(p, TR_FN_add, TR_F64, rstd, TR_INPUTS(rstd, &between)));
    TR_TRY(tr_map(p, TR_FN_add, TR_F64, rstd, TR_INPUTS(rstd, &small)));
    return tr_map(p, TR_FN_rsqrt, TR_F64, rstd, TR_INPUTS(rstd));
}

// Any of the views may be NULL.
static tr_dtype compute_for(const tr_view *const *views, size_t count)
{
    tr_dtype compute = TR_F32;
    for (size_t i = 0; i < count; i++)
        compute = views[i] ? tr_promote(compute, views[i]->dtype) : compute;
    return compute;
}

// Two passes in the order of memory, with the statistics spread over the channels for the second.
static tr_status plan_channels_last(tr_plan *p, tr_row_operands of, tr_affine affine)
{
    const tr_view *all[] = {of.in, of.out, of.center, of.scale, affine.weight, affine.bias};
    const tr_dtype compute = compute_for(all, TR_COUNT_OF(all));
    tr_view mean;
    tr_view rstd;
    tr_view center;
    tr_view factor;
    TR_TRY(measure_groups(p, of.in, affine.epsilon, &mean, &rstd));
    TR_TRY(temporary_heads(p, of.in, plane_axes(of.in), compute, &center));
    TR_TRY(temporary_heads(p, of.in, plane_axes(of.in), compute, &factor));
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

bool tr_suits_plane_sums(const tr_view *split)
{
    enum { LEAST_PLANE = 16, FEWEST_ELEMENTS = 2048 };
    return tr_line_length(split, plane_axes(split)) >= LEAST_PLANE &&
           tr_count(split) >= FEWEST_ELEMENTS;
}

// For each group, the mean of its elements' terms times their weights, from the planes' `sums`;
// then times its scale, and spread over the channels.
static tr_status weighted_mean(tr_plan *p, tr_row_grad_inputs of, const tr_view *sums,
                               tr_view *mean)
{
    tr_view total;
    tr_view share;
    TR_TRY(temporary_heads(p, sums, CHANNELS, sums->dtype, &total));
    TR_TRY(temporary_heads(p, sums, 0, sums->dtype, mean));
    TR_TRY(tr_scalar(p, sums->dtype,
                     tr_real(1 / (double)tr_line_length(of.in, tr_group_axes(of.in))), &share));
    TR_TRY(of.weight ? tr_reduce_dot(p, &total, NULL, (tr_dot_terms){sums, of.weight, NULL, NULL},
                                     CHANNELS)
                     : tr_sum_to_shape(p, &total, sums));
    return tr_map(p, TR_FN_mul_mul, sums->dtype, mean, TR_INPUTS(&total, &share, of.scale));
}

static tr_status add_input_gradient(tr_plan *p, tr_row_grad_inputs of, const tr_view *products,
                                    const tr_view *sums, const tr_view *out)
{
    const tr_dtype compute = sums->dtype;
    tr_view scale = *of.scale;
    tr_view slope;
    tr_view shift;
    TR_TRY(weighted_mean(p, of, sums, &shift));
    TR_TRY(weighted_mean(p, of, products, &slope));
    TR_TRY(tr_map(p, TR_FN_mul, compute, &slope, TR_INPUTS(&slope, of.scale)));
    if (of.weight) {
        TR_TRY(tr_temporary(p, &scale));
        TR_TRY(tr_map(p, TR_FN_mul, compute, &scale, TR_INPUTS(of.scale, of.weight)));
    }
    return tr_map(p, TR_FN_group_gradient, compute, out,
                  TR_INPUTS(of.grad, of.in, of.center, &slope, &shift, &scale));
}

tr_status tr_add_group_gradients(tr_plan *p, tr_row_grad_inputs of, tr_view *gradient[3])
{
    const unsigned plane = plane_axes(of.in);
    const tr_view *all[] = {of.grad,   of.in,       of.center,   of.scale,
                            of.weight, gradient[0], gradient[1], gradient[2]};
    const tr_dtype compute = compute_for(all, TR_COUNT_OF(all));
    tr_view products;
    tr_view sums;
    tr_view spread[2]; // so that the groups and their channels make one loop
    const tr_view **statistic[] = {&of.center, &of.scale};
    for (int i = 0; i < 2; i++) {
        TR_TRY(temporary_heads(p, of.in, plane, compute, &spread[i]));
        TR_TRY(tr_assign(p, &spread[i], *statistic[i]));
        *statistic[i] = &spread[i];
    }
    TR_TRY(temporary_heads(p, of.in, plane, compute, &products));
    TR_TRY(temporary_heads(p, of.in, plane, compute, &sums));
    TR_TRY(tr_reduce_dot(p, &products, &sums, (tr_dot_terms){of.grad, of.in, of.center, of.scale},
                         plane));
    if (gradient[0])
        TR_TRY(add_input_gradient(p, of, &products, &sums, gradient[0]));
    if (gradient[1])
        TR_TRY(tr_sum_to_shape(p, gradient[1], &products));
    return gradient[2] ? tr_sum_to_shape(p, gradient[2], &sums) : TR_OK;
}
