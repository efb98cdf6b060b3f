#include "ops/gated.h"

#include "ops/activation.h"

static tr_status cut_in_two(tr_plan *p, const tr_view *self, int64_t dim, tr_view half[2])
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    int64_t extent = tr_at_least_1d(self).shape[axis];
    if (extent % 2)
        return tr_refuse(p, "self has shape %s; axis %d must have an even extent",
                         tr_shape_text(self).text, axis);
    for (int k = 0; k < 2; k++)
        half[k] = tr_slice(self, axis, k * (extent / 2), extent / 2, 1);
    return TR_OK;
}

static tr_status plan_of_halves(tr_plan *p, tr_fn fn, const tr_view *self, int64_t dim,
                                tr_view *out)
{
    tr_view half[2];
    TR_TRY(cut_in_two(p, self, dim, half));
    return tr_plan_map(p, fn, out, TR_INPUTS(&half[0], &half[1]));
}

tr_status tr_plan_glu(tr_plan *p, const tr_view *self, int64_t dim, tr_view *out)
{
    return plan_of_halves(p, TR_FN_glu, self, dim, out);
}

tr_status tr_plan_swiglu(tr_plan *p, const tr_view *self, int64_t dim, tr_view *out)
{
    return plan_of_halves(p, TR_FN_swiglu, self, dim, out);
}

tr_status tr_plan_gelu_mul(tr_plan *p, const tr_view *self, const char *approximate, tr_view *out)
{
    bool by_tanh;
    TR_TRY(tr_gelu_is_by_tanh(p, approximate, &by_tanh));
    return plan_of_halves(p, by_tanh ? TR_FN_geglu_tanh : TR_FN_geglu, self, -1, out);
}

tr_status tr_plan_geglu(tr_plan *p, const tr_view *self, int64_t dim, bool by_tanh,
                        bool activates_first, tr_view *out, tr_view *activated)
{
    tr_view half[2];
    TR_TRY(cut_in_two(p, self, dim, half));
    const tr_view *gate = &half[!activates_first];
    const tr_view *other = &half[activates_first];
    TR_TRY(tr_output(p, out, gate, TR_OUT_CASTS));
    TR_TRY(tr_output(p, activated, gate, TR_OUT_CASTS));
    tr_dtype compute = tr_compute_dtype(self->dtype);
    TR_TRY(tr_map(p, by_tanh ? TR_FN_gelu_tanh : TR_FN_gelu, compute, activated, TR_INPUTS(gate)));
    // The activation is read back only if storing it did not round it.
    if (activated->dtype == compute)
        return tr_map(p, TR_FN_mul, compute, out, TR_INPUTS(activated, other));
    return tr_map(p, by_tanh ? TR_FN_geglu_tanh : TR_FN_geglu, compute, out,
                  TR_INPUTS(gate, other));
}

tr_status tr_plan_clipped_swiglu(tr_plan *p, const tr_view *self, int64_t dim, double alpha,
                                 double limit, double bias, bool is_interleaved, tr_view *out)
{
    TR_TRY(tr_check_not_negative(p, "limit", limit));
    tr_view half[2];
    int axis;
    TR_TRY(cut_in_two(p, self, dim, half));
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    for (int k = 0; is_interleaved && k < 2; k++)
        half[k] = tr_slice(self, axis, k, half[k].shape[axis], 2);
    return tr_plan_map_with(p, TR_FN_clipped_swiglu, out, TR_INPUTS(&half[0], &half[1]),
                            TR_CONSTANTS(alpha, limit, bias));
}

// The two halves of the input, and where their gradients go.
typedef struct {
    tr_view gate, other;
    tr_view of_gate, of_other;
} halves;

// Declares the output, writes the gate's gradient with `fn`, and leaves the other to the caller.
static tr_status plan_gate_gradient(tr_plan *p, tr_fn fn, const tr_view *gradient,
                                    const tr_view *self, int64_t dim, bool gates_first,
                                    tr_view *out, halves *h)
{
    tr_view in[2];
    tr_view to[2];
    TR_TRY(cut_in_two(p, self, dim, in));
    if (!tr_same_shape(gradient, &in[0]))
        return tr_refuse(p, "%s has shape %s; it must be %s, as half of self is",
                         tr_name(p, gradient), tr_shape_text(gradient).text,
                         tr_shape_text(&in[0]).text);
    TR_TRY(tr_output(p, out, self, TR_OUT_CASTS));
    TR_TRY(cut_in_two(p, out, dim, to));
    *h = (halves){in[!gates_first], in[gates_first], to[!gates_first], to[gates_first]};
    return tr_plan_map(p, fn, &h->of_gate, TR_INPUTS(gradient, &h->gate, &h->other));
}

tr_status tr_plan_glu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                               int64_t dim, tr_view *out)
{
    halves h;
    TR_TRY(plan_gate_gradient(p, TR_FN_glu_backward, gradient, self, dim, false, out, &h));
    return tr_plan_map(p, TR_FN_glu, &h.of_other, TR_INPUTS(gradient, &h.gate));
}

tr_status tr_plan_swiglu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                  int64_t dim, tr_view *out)
{
    halves h;
    TR_TRY(plan_gate_gradient(p, TR_FN_swiglu_backward, gradient, self, dim, true, out, &h));
    return tr_plan_map(p, TR_FN_swiglu, &h.of_other, TR_INPUTS(&h.gate, gradient));
}

tr_status tr_plan_geglu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                 const tr_view *activated, int64_t dim, bool by_tanh,
                                 bool activates_first, tr_view *out)
{
    TR_TRY(tr_check_same_shape(p, gradient, activated));
    halves h;
    TR_TRY(plan_gate_gradient(p, by_tanh ? TR_FN_geglu_tanh_backward : TR_FN_geglu_backward,
                              gradient, self, dim, activates_first, out, &h));
    return tr_plan_map(p, TR_FN_mul, &h.of_other, TR_INPUTS(gradient, activated));
}
