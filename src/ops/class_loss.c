#include "ops/class_loss.h"

#include "ops/arrange.h"
#include "ops/fill.h"
#include "ops/gather.h"
#include "ops/normalise.h"
#include "plan/steps/gather.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"
#include "plan/steps/scatter.h"

#include <inttypes.h>
#include <string.h>

// Temporaries with an element for each sample. An ignored one has class 0 and weight 0.
typedef struct {
    tr_view is_ignored, label, weight;
    tr_view class_weights; // in the compute type, as `weight` is
    int axis;              // of the classes
} samples;

static tr_status weigh_classes(tr_plan *p, const tr_view *weight, const tr_view *form,
                               tr_view *made)
{
    if (!weight)
        return tr_spread_number(p, form, form->dtype, tr_integer(1), made);
    if (tr_count(weight) != form->shape[0] || weight->rank > 1)
        return tr_refuse(p, "weight has shape %s; there are %" PRId64 " classes",
                         tr_shape_text(weight).text, form->shape[0]);
    *made = tr_at_least_1d(weight);
    return TR_OK;
}

static tr_status read_samples(tr_plan *p, const tr_view *scores, tr_classes classes, samples *s)
{
    s->axis = scores->rank > 1;
    tr_view shape = tr_drop_axis(scores, s->axis);
    tr_view target = *classes.target;
    if (shape.rank == 0 && tr_count(&target) == 1)
        target.rank = 0;
    if (!tr_same_shape(&target, &shape))
        return tr_refuse(p, "target has shape %s; %s of shape %s needs %s",
                         tr_shape_text(&target).text, tr_name(p, scores),
                         tr_shape_text(scores).text, tr_shape_text(&shape).text);
    tr_view form = tr_vector_form(tr_compute_dtype(scores->dtype), scores->shape[s->axis]);
    TR_TRY(weigh_classes(p, classes.weight, &form, &s->class_weights));
    TR_TRY(tr_flag_equal(p, &target, classes.ignored, &s->is_ignored));
    TR_TRY(tr_as_dtype(p, &target, TR_I64, &target));
    TR_TRY(tr_temporary_like(p, shape, TR_I64, &s->label));
    TR_TRY(tr_fill_under(p, &s->label, &target, &s->is_ignored, tr_integer(0)));
    TR_TRY(tr_picked_entries(p, &s->class_weights, 0, &s->label, &s->weight));
    TR_TRY(tr_as_dtype(p, &s->weight, form.dtype, &s->weight));
    return tr_fill_under(p, &s->weight, &s->weight, &s->is_ignored, tr_integer(0));
}

// The sums over some axes, which they keep with extent 1, in the compute type.
static tr_status add_along(tr_plan *p, const tr_view *terms, unsigned axes, tr_view *sums)
{
    const tr_view given = *terms;
    tr_view shape = given;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.shape[axis] = axes >> axis & 1 ? 1 : shape.shape[axis];
    TR_TRY(tr_temporary_like(p, shape, tr_compute_dtype(given.dtype), sums));
    return tr_reduce(
        p, sums, &given,
        (tr_reduce_params){.reduction = TR_REDUCE_SUM, .axes = axes, .dtype = sums->dtype});
}

static tr_status add_all(tr_plan *p, const tr_view *terms, tr_view *sum)
{
    tr_view all = tr_at_least_1d(terms);
    TR_TRY(add_along(p, &all, (1U << all.rank) - 1, sum));
    sum->rank = 0;
    return TR_OK;
}

// x *= factor, for a temporary.
static tr_status scale(tr_plan *p, const tr_view *x, double factor)
{
    tr_view scalar;
    TR_TRY(tr_scalar(p, x->dtype, tr_real(factor), &scalar));
    return tr_map(p, TR_FN_mul, x->dtype, x, TR_INPUTS(x, &scalar));
}

// Each sample's weighted score for its own class.
static tr_status own_scores(tr_plan *p, const tr_view *scores, const samples *s, tr_view *terms)
{
    tr_view first_class = tr_drop_axis(scores, s->axis);
    tr_view picked;
    TR_TRY(tr_temporary_like(p, first_class, scores->dtype, &picked));
    TR_TRY(tr_gather(p, &picked, &first_class, &s->label,
                     (tr_gather_params){scores->stride[s->axis], scores->shape[s->axis], false}));
    TR_TRY(tr_temporary_like(p, picked, s->weight.dtype, terms));
    return tr_map(p, TR_FN_mul, terms->dtype, terms, TR_INPUTS(&picked, &s->weight));
}

// The loss from each sample's weighted log likelihood. Makes `total`, the sum of the weights.
static tr_status finish_loss(tr_plan *p, const samples *s, tr_class_reduction reduction,
                             const tr_view *terms, const tr_view *out, tr_view *total)
{
    TR_TRY(scale(p, terms, -1));
    TR_TRY(tr_fill_under(p, terms, terms, &s->is_ignored, tr_integer(0)));
    TR_TRY(add_all(p, &s->weight, total));
    if (reduction == TR_EACH_SAMPLE)
        return tr_assign(p, out, terms);
    tr_view sum;
    TR_TRY(add_all(p, terms, &sum));
    return reduction == TR_WEIGHTED_SUM
               ? tr_assign(p, out, &sum)
               : tr_map(p, TR_FN_div, sum.dtype, out, TR_INPUTS(&sum, total));
}

static tr_view loss_form(const tr_view *scores, tr_class_reduction reduction)
{
    tr_view form = tr_drop_axis(scores, scores->rank > 1);
    form.rank = reduction == TR_EACH_SAMPLE ? form.rank : 0;
    return form;
}

tr_status tr_plan_nll_loss(tr_plan *p, const tr_view *self, tr_classes classes, tr_view *out,
                           tr_view *total_weight)
{
    tr_view result = loss_form(self, classes.reduction);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    TR_TRY(tr_output(p, total_weight, &(tr_view){.dtype = self->dtype}, TR_OUT_EXACT));
    samples s = {0};
    tr_view terms;
    tr_view total;
    TR_TRY(read_samples(p, self, classes, &s));
    TR_TRY(own_scores(p, self, &s, &terms));
    TR_TRY(finish_loss(p, &s, classes.reduction, &terms, out, &total));
    return result.rank > 0 ? tr_fill(p, total_weight, tr_integer(0))
                           : tr_assign(p, total_weight, &total);
}

// How fast the loss grows with each sample's, given the gradient of the former.
static tr_status sample_gradients(tr_plan *p, const tr_view *grad, const samples *s,
                                  tr_class_reduction reduction, const tr_view *total, tr_view *each)
{
    tr_view shape = s->weight;
    shape.rank = reduction == TR_EACH_SAMPLE ? shape.rank : 0;
    if (!tr_expands_to(grad, &shape))
        return tr_refuse(p, "%s has shape %s; the loss has shape %s", tr_name(p, grad),
                         tr_shape_text(grad).text, tr_shape_text(&shape).text);
    TR_TRY(tr_temporary_like(p, s->weight, s->weight.dtype, each));
    return reduction == TR_WEIGHTED_MEAN
               ? tr_map(p, TR_FN_div, each->dtype, each, TR_INPUTS(grad, total))
               : tr_assign(p, each, grad);
}

// Adds -factor * weight to each sample's own class.
static tr_status lower_own_classes(tr_plan *p, const samples *s, const tr_view *factor,
                                   const tr_view *out, tr_scatter_mode mode)
{
    tr_view terms;
    TR_TRY(tr_temporary_like(p, *factor, factor->dtype, &terms));
    TR_TRY(tr_map(p, TR_FN_mul, terms.dtype, &terms, TR_INPUTS(factor, &s->weight)));
    TR_TRY(scale(p, &terms, -1));
    TR_TRY(tr_fill_under(p, &terms, &terms, &s->is_ignored, tr_integer(0)));
    TR_TRY(tr_as_dtype(p, &terms, out->dtype, &terms));
    terms = tr_insert_axis(&terms, s->axis, 1);
    tr_view index = tr_insert_axis(&s->label, s->axis, 1);
    return tr_scatter(p, out, &terms, &index, s->axis, mode);
}

tr_status tr_plan_nll_loss_backward(tr_plan *p, const tr_view *grad, const tr_view *self,
                                    tr_classes classes, const tr_view *total_weight, tr_view *out)
{
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    TR_TRY(tr_check_one_element(p, total_weight));
    samples s = {0};
    tr_view each = {0};
    TR_TRY(read_samples(p, self, classes, &s));
    TR_TRY(sample_gradients(p, grad, &s, classes.reduction, total_weight, &each));
    TR_TRY(tr_fill(p, out, tr_integer(0)));
    return lower_own_classes(p, &s, &each, out, TR_SCATTER_REPLACE);
}

static tr_status read_options(tr_plan *p, const tr_view *scores, tr_entropy_options options,
                              tr_classes *classes)
{
    static const char *const names[] = {"none", "mean", "sum"};
    TR_TRY(tr_check_rank(p, scores, 2, 2));
    if (!(options.smoothing >= 0 && options.smoothing <= 1))
        return tr_refuse(p, "labelSmoothing is %g; allowed: 0 to 1", options.smoothing);
    if (options.z_scale != 0)
        return tr_refuse(p,
                         "lseSquareScaleForZloss is %g; the z loss is not implemented, so it "
                         "must be 0",
                         options.z_scale);
    for (size_t k = 0; k < TR_COUNT_OF(names); k++) {
        classes->reduction = (tr_class_reduction)k;
        if (strcmp(options.reduction, names[k]) == 0)
            return TR_OK;
    }
    return tr_refuse(p, "reduction is \"%.32s\"; allowed: none, mean, sum", options.reduction);
}

// terms = (1 - smoothing) * terms + smoothing * the mean of the weighted scores of all classes.
static tr_status smooth_terms(tr_plan *p, const tr_view *log_prob, const samples *s,
                              bool is_weighted, double smoothing, const tr_view *terms)
{
    tr_view all = *log_prob;
    if (is_weighted) {
        TR_TRY(tr_temporary_like(p, *log_prob, terms->dtype, &all));
        TR_TRY(tr_map(p, TR_FN_mul, all.dtype, &all, TR_INPUTS(log_prob, &s->class_weights)));
    }
    TR_TRY(add_along(p, &all, 2, &all));
    all = tr_drop_axis(&all, 1);
    TR_TRY(scale(p, &all, smoothing / (double)log_prob->shape[1]));
    TR_TRY(scale(p, terms, 1 - smoothing));
    return tr_map(p, TR_FN_add, terms->dtype, terms, TR_INPUTS(terms, &all));
}

tr_status tr_plan_class_entropy(tr_plan *p, const tr_view *x, tr_classes classes,
                                tr_entropy_options options, tr_view *loss, tr_view *log_prob)
{
    TR_TRY(read_options(p, x, options, &classes));
    tr_view result = loss_form(x, classes.reduction);
    result = tr_at_least_1d(&result);
    TR_TRY(tr_output(p, loss, &result, TR_OUT_EXACT));
    TR_TRY(tr_output(p, log_prob, x, TR_OUT_EXACT));
    samples s = {0};
    tr_view terms;
    tr_view total;
    TR_TRY(read_samples(p, x, classes, &s));
    TR_TRY(tr_plan_softmax(p, TR_ROW_LOG_SOFTMAX, x, 1, log_prob));
    TR_TRY(own_scores(p, log_prob, &s, &terms));
    if (options.smoothing > 0)
        TR_TRY(smooth_terms(p, log_prob, &s, classes.weight, options.smoothing, &terms));
    return finish_loss(p, &s, classes.reduction, &terms, loss, &total);
}

tr_status tr_plan_no_z_loss(tr_plan *p, const tr_view *loss, bool is_wanted, tr_view *z_loss,
                            tr_view *log_sum)
{
    tr_view empty = tr_vector_form(loss->dtype, 0);
    TR_TRY(tr_output(p, log_sum, &empty, TR_OUT_EXACT));
    TR_TRY(tr_output(p, z_loss, is_wanted ? loss : &empty, TR_OUT_EXACT));
    return tr_fill(p, z_loss, tr_integer(0));
}

// With g a sample's gradient and q its smoothed, weighted target, a row is g * (sum(q) * p - q).
tr_status tr_plan_class_entropy_backward(tr_plan *p, const tr_view *grad, const tr_view *log_prob,
                                         tr_classes classes, tr_entropy_options options,
                                         tr_view *out)
{
    TR_TRY(read_options(p, log_prob, options, &classes));
    TR_TRY(tr_output(p, out, log_prob, TR_OUT_CASTS));
    samples s = {0};
    tr_view total;
    tr_view each = {0};
    TR_TRY(read_samples(p, log_prob, classes, &s));
    TR_TRY(add_all(p, &s.weight, &total));
    TR_TRY(sample_gradients(p, grad, &s, classes.reduction, &total, &each));
    TR_TRY(tr_fill_under(p, &each, &each, &s.is_ignored, tr_integer(0)));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_dtype compute = each.dtype;
    tr_view share;
    tr_view mass;
    TR_TRY(tr_temporary_like(p, s.class_weights, compute, &share));
    TR_TRY(tr_assign(p, &share, &s.class_weights));
    TR_TRY(scale(p, &share, options.smoothing / (double)out->shape[1]));
    TR_TRY(add_all(p, &share, &total));
    TR_TRY(scale(p, &s.weight, 1 - options.smoothing));
    TR_TRY(tr_temporary_like(p, each, compute, &mass));
    TR_TRY(tr_map(p, TR_FN_add, compute, &mass, TR_INPUTS(&s.weight, &total)));
    TR_TRY(tr_map(p, TR_FN_mul, compute, &mass, TR_INPUTS(&mass, &each)));

    tr_view wide = *out;
    if (out->dtype != compute)
        TR_TRY(tr_temporary_like(p, *out, compute, &wide));
    mass = tr_spread(&mass, 0, out);
    TR_TRY(tr_map(p, TR_FN_mul_exp, compute, &wide, TR_INPUTS(&mass, log_prob)));
    if (options.smoothing > 0) {
        tr_view column = tr_spread(&each, 0, out);
        TR_TRY(scale(p, &share, -1));
        TR_TRY(tr_map(p, TR_FN_mul_add, compute, &wide, TR_INPUTS(&column, &share, &wide)));
    }
    TR_TRY(lower_own_classes(p, &s, &each, &wide, TR_SCATTER_ADD));
    return wide.slot == out->slot ? TR_OK : tr_assign(p, out, &wide);
}
