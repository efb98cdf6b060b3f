#include "ops/batch_norm.h"

#include "ops/gradient.h"
#include "ops/sliding.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

#include <inttypes.h>

// Arithmetic on values that have x's rank, and an element for each channel. After a failure, which
// `status` keeps, it does nothing.
typedef struct {
    tr_plan *p;
    tr_status status;
    tr_view shape; // of such a value, in the compute type
    unsigned axes; // all but the channels
    double count;  // of x's elements in a channel
} algebra;

static tr_status begin(tr_plan *p, const tr_view *x, algebra *a)
{
    *a = (algebra){p, TR_OK, *x, ((1U << x->rank) - 1) & ~2U, 1};
    a->shape.dtype = tr_compute_dtype(x->dtype);
    for (int axis = 0; axis < x->rank; axis++) {
        a->count *= axis == 1 ? 1 : (double)x->shape[axis];
        a->shape.shape[axis] = axis == 1 ? x->shape[1] : 1;
    }
    return tr_check_rank(p, x, 2, TR_MAX_RANK);
}

#define ATTEMPT(a, call) ((a)->status = (a)->status == TR_OK ? (call) : (a)->status)

static tr_view number(algebra *a, double value)
{
    tr_view scalar = {0};
    ATTEMPT(a, tr_scalar(a->p, a->shape.dtype, tr_real(value), &scalar));
    return scalar;
}

static tr_view fresh_like(algebra *a, const tr_view *shape)
{
    tr_view value = *shape;
    value.dtype = a->shape.dtype;
    ATTEMPT(a, tr_temporary(a->p, &value));
    return value;
}

static tr_view fresh(algebra *a)
{
    return fresh_like(a, &a->shape);
}

static tr_view evaluate(algebra *a, tr_view out, tr_fn fn, const tr_view *in)
{
    tr_inputs inputs = {{0}};
    for (int i = 0; i < tr_fns[fn].inputs; i++)
        inputs.view[i] = &in[i];
    ATTEMPT(a, tr_map(a->p, fn, a->shape.dtype, &out, &inputs));
    return out;
}

#define WRITE(a, out, fn, ...) evaluate(a, out, TR_FN_##fn, (const tr_view[]){__VA_ARGS__})
#define VALUE(a, fn, ...) WRITE(a, fresh(a), fn, __VA_ARGS__)

static tr_view total(algebra *a, const tr_view *terms, unsigned axes, tr_view out)
{
    const tr_reduce_params sum = {.reduction = TR_REDUCE_SUM, .axes = axes, .dtype = out.dtype};
    ATTEMPT(a, tr_reduce(a->p, &out, terms, sum));
    return out;
}

// A caller's vector as a value, or `otherwise` if it is absent.
static tr_view given(algebra *a, const tr_view *vector, double otherwise)
{
    if (!vector || a->status != TR_OK)
        return number(a, otherwise);
    if (vector->rank != 1 || vector->shape[0] != a->shape.shape[1])
        a->status = tr_refuse(a->p, "%s has shape %s; it must be [%" PRId64 "], as the channels",
                              tr_name(a->p, vector), tr_shape_text(vector).text, a->shape.shape[1]);
    const tr_view row = tr_at_least_1d(vector);
    return row.rank == 1 ? tr_with_rank(tr_insert_axis(&row, 0, 1), a->shape.rank, 2) : row;
}

// Declares an output, which may be NULL, and gives it a value.
static void deliver(algebra *a, tr_view *out, tr_view value)
{
    if (!out)
        return;
    const tr_view vector = {.rank = 1, .shape = {a->shape.shape[1]}, .dtype = a->shape.dtype};
    ATTEMPT(a, tr_output(a->p, out, &vector, TR_OUT_ANY_DTYPE));
    const tr_view target = given(a, out, 0);
    WRITE(a, target, copy, value);
}

typedef struct {
    tr_view mean, invstd;
} statistics;

static statistics from_variance(algebra *a, tr_view mean, tr_view variance, double epsilon)
{
    const tr_view raised = VALUE(a, add, variance, number(a, epsilon));
    return (statistics){mean, VALUE(a, rsqrt, raised)};
}

static void blend(algebra *a, const tr_view *running, tr_view value, double share, double momentum)
{
    if (!running)
        return;
    const tr_view old = given(a, running, 0);
    if (a->count > 0)
        WRITE(a, old, mul_add_mul, value, number(a, share * momentum), old,
              number(a, 1 - momentum));
}

static statistics of_batch(algebra *a, const tr_view *x, const tr_batch_norm *how)
{
    const tr_view mean = fresh(a);
    const tr_view variance = fresh(a);
    ATTEMPT(a, tr_reduce_pair(a->p, &variance, &mean, x,
                              (tr_reduce_params){.reduction = TR_REDUCE_VARIANCE,
                                                 .axes = a->axes,
                                                 .dtype = x->dtype}));
    blend(a, how->running_mean, mean, 1, how->momentum);
    blend(a, how->running_var, variance, a->count / (a->count - 1), how->momentum);
    return from_variance(a, mean, variance, how->epsilon);
}

static statistics given_pair(algebra *a, const tr_view *mean, const tr_view *spread,
                             const char *names)
{
    if (!mean || !spread)
        ATTEMPT(a, tr_fail(TR_NULL_ARGUMENT, a->p->name, "%s must not be null", names));
    const tr_view center = given(a, mean, 0);
    return (statistics){center, given(a, spread, 0)};
}

static statistics of_running(algebra *a, const tr_batch_norm *how)
{
    const statistics s = given_pair(a, how->running_mean, how->running_var,
                                    "unless training, runningMean and runningVar");
    return from_variance(a, s.mean, s.invstd, how->epsilon);
}

// In the compute type, in which the passes over x are fastest.
static statistics of_saved(algebra *a, const tr_batch_norm *how)
{
    const statistics s =
        given_pair(a, how->mean, how->invstd, "in training, saveMean and saveInvstd");
    const tr_view mean = VALUE(a, copy, s.mean);
    return (statistics){mean, VALUE(a, copy, s.invstd)};
}

static tr_view scale_of(algebra *a, statistics s, const tr_batch_norm *how)
{
    return how->weight ? VALUE(a, mul, s.invstd, given(a, how->weight, 1)) : s.invstd;
}

static void normalise(algebra *a, const tr_view *x, statistics s, const tr_batch_norm *how,
                      tr_view *out)
{
    const tr_view scale = scale_of(a, s, how);
    const tr_view bias = given(a, how->bias, 0);
    ATTEMPT(a, tr_output(a->p, out, x, TR_OUT_EXACT));
    WRITE(a, *out, sub_mul_add, *x, s.mean, scale, bias);
}

tr_status tr_plan_batch_norm(tr_plan *p, const tr_view *x, tr_batch_norm how, tr_view *out,
                             tr_view *mean, tr_view *invstd)
{
    algebra a;
    TR_TRY(begin(p, x, &a));
    const statistics s = how.trains ? of_batch(&a, x, &how) : of_running(&a, &how);
    normalise(&a, x, s, &how, out);
    deliver(&a, mean, s.mean);
    deliver(&a, invstd, s.invstd);
    return a.status;
}

tr_status tr_plan_batch_statistics(tr_plan *p, const tr_view *x, double epsilon, tr_view *mean,
                                   tr_view *invstd)
{
    algebra a;
    TR_TRY(begin(p, x, &a));
    const statistics s = of_batch(&a, x, &(tr_batch_norm){.epsilon = epsilon});
    deliver(&a, mean, s.mean);
    deliver(&a, invstd, s.invstd);
    return a.status;
}

tr_status tr_plan_batch_apply(tr_plan *p, const tr_view *x, tr_batch_norm how, tr_view *out)
{
    algebra a;
    TR_TRY(begin(p, x, &a));
    normalise(&a, x, of_saved(&a, &how), &how, out);
    return a.status;
}

typedef struct {
    tr_view plain, products;
} sums;

static sums sum_products(algebra *a, tr_dot_terms terms)
{
    const tr_view plain = fresh(a);
    const tr_view products = fresh(a);
    ATTEMPT(a, tr_reduce_dot(a->p, &products, &plain, terms, a->axes));
    return (sums){plain, products};
}

tr_status tr_plan_batch_sums(tr_plan *p, const tr_view *x, tr_view *sum, tr_view *squares)
{
    algebra a;
    TR_TRY(begin(p, x, &a));
    const sums of = sum_products(&a, (tr_dot_terms){x, x, NULL, NULL});
    deliver(&a, sum, of.plain);
    deliver(&a, squares, of.products);
    return a.status;
}

// The products are those of the gradient with x - mean.
static void write_gradient(algebra *a, const tr_view *gradient, const tr_view *x, statistics s,
                           tr_view scale, sums of, tr_view count, const tr_view *out)
{
    const tr_view shift = VALUE(a, div, of.plain, count);
    const tr_view mean_product = VALUE(a, div, of.products, count);
    const tr_view slope = VALUE(a, mul_mul, mean_product, s.invstd, s.invstd);
    WRITE(a, *out, norm_gradient, *gradient, *x, s.mean, slope, shift, scale);
}

static tr_status begin_backward(tr_plan *p, const tr_view *gradient, const tr_view *x, tr_view *out,
                                algebra *a)
{
    TR_TRY(begin(p, x, a));
    TR_TRY(tr_check_shape(p, gradient, x));
    return out ? tr_output(p, out, x, TR_OUT_EXACT) : TR_OK;
}

tr_status tr_plan_batch_norm_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                      tr_batch_norm how, tr_bools mask, tr_view *out[3])
{
    algebra a;
    TR_TRY(tr_pick_gradients(p, mask, out));
    TR_TRY(begin_backward(p, gradient, x, out[0], &a));
    const statistics s = how.trains ? of_saved(&a, &how) : of_running(&a, &how);
    const tr_view scale = scale_of(&a, s, &how);
    if (how.trains || out[1] || out[2]) {
        const sums of = sum_products(&a, (tr_dot_terms){gradient, x, &s.mean, NULL});
        if (how.trains && out[0])
            write_gradient(&a, gradient, x, s, scale, of, number(&a, a.count), out[0]);
        deliver(&a, out[1], VALUE(&a, mul, of.products, s.invstd));
        deliver(&a, out[2], of.plain);
    }
    if (!how.trains && out[0])
        WRITE(&a, *out[0], mul, *gradient, scale);
    return a.status;
}

tr_status tr_plan_batch_gradient_sums(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                      tr_batch_norm how, tr_bools mask, tr_view *out[4])
{
    algebra a;
    TR_TRY(tr_pick_gradients(p, mask, out));
    TR_TRY(begin_backward(p, gradient, x, NULL, &a));
    const statistics s = of_saved(&a, &how);
    const sums of = sum_products(&a, (tr_dot_terms){gradient, x, &s.mean, NULL});
    deliver(&a, out[0], of.plain);
    deliver(&a, out[1], of.products);
    deliver(&a, out[2], VALUE(&a, mul, of.products, s.invstd));
    deliver(&a, out[3], of.plain);
    return a.status;
}

static tr_view total_count(algebra *a, const tr_view *counts)
{
    ATTEMPT(a, tr_check_rank(a->p, counts, 0, 2));
    const tr_view matrix = tr_with_rank(*counts, 2, 0);
    return total(a, &matrix, 3, fresh_like(a, &(tr_view){.rank = 2, .shape = {1, 1}}));
}

tr_status tr_plan_batch_gradient(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                 tr_batch_norm how, const tr_view *const totals[2],
                                 const tr_view *counts, tr_view *out)
{
    algebra a;
    TR_TRY(begin_backward(p, gradient, x, out, &a));
    const statistics s = of_saved(&a, &how);
    const tr_view scale = scale_of(&a, s, &how);
    const sums of = {given(&a, totals[0], 0), given(&a, totals[1], 0)};
    write_gradient(&a, gradient, x, s, scale, of, total_count(&a, counts), out);
    return a.status;
}

// The mean over the devices of `terms`, which are sums.
static tr_view pooled(algebra *a, tr_view terms, tr_view count)
{
    const tr_view sum = total(a, &terms, a->axes, fresh(a));
    return VALUE(a, div, sum, count);
}

// The variance of the whole: that within each device's part, and that of their means.
static tr_view pool_variances(algebra *a, const tr_view *const parts[2], tr_view counts,
                              tr_view count, tr_view mean, double epsilon)
{
    const tr_view each[2] = {fresh_like(a, parts[0]), fresh_like(a, parts[0])};
    WRITE(a, each[0], inverse_square, *parts[1]);
    WRITE(a, each[0], sub, each[0], number(a, epsilon));
    WRITE(a, each[1], squared_difference, *parts[0], mean);
    return pooled(a, WRITE(a, each[0], mul_add_mul, each[0], counts, each[1], counts), count);
}

tr_status tr_plan_batch_gather(tr_plan *p, const tr_view *const parts[2], bool are_sums,
                               const tr_view *counts, tr_batch_norm how, tr_view *mean,
                               tr_view *invstd)
{
    algebra a;
    TR_TRY(tr_check_rank(p, parts[0], 2, 2));
    TR_TRY(begin(p, parts[0], &a));
    if (!tr_same_shape(parts[0], parts[1]) || counts->rank != 1 ||
        counts->shape[0] != parts[0]->shape[0])
        return tr_refuse(
            p, "%s, %s and %s have shapes %s, %s and %s; they must be [R,C], [R,C] and [R]",
            tr_name(p, parts[0]), tr_name(p, parts[1]), tr_name(p, counts),
            tr_shape_text(parts[0]).text, tr_shape_text(parts[1]).text, tr_shape_text(counts).text);
    const tr_view count = total_count(&a, counts);
    const tr_view column = tr_insert_axis(counts, 1, 1);
    tr_view center;
    tr_view variance;
    tr_view tracked; // the estimate that the running variance follows
    if (are_sums) {
        center = pooled(&a, *parts[0], count);
        const tr_view square = VALUE(&a, mul, center, center);
        tracked = variance = WRITE(&a, square, sub, pooled(&a, *parts[1], count), square);
    } else {
        center = pooled(&a, WRITE(&a, fresh_like(&a, parts[0]), mul, *parts[0], column), count);
        variance = pool_variances(&a, parts, column, count, center, how.epsilon);
        const tr_view freedom = VALUE(&a, sub, count, number(&a, 1));
        tracked = WRITE(&a, freedom, div, VALUE(&a, mul, variance, count), freedom);
    }
    const statistics s = from_variance(&a, center, variance, how.epsilon);
    blend(&a, how.running_mean, center, 1, how.momentum);
    blend(&a, how.running_var, tracked, 1, how.momentum);
    deliver(&a, mean, s.mean);
    deliver(&a, invstd, s.invstd);
    return a.status;
}
