#include "ops/cell.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"
#include "plan/steps/matmul.h"

// The places in `kept`.
enum { INPUT, CANDIDATE, FORGET, OUTPUT, HIDDEN = TR_KEPT_H, MEMORY, SQUASHED, LSTM_KEPT };
enum { RESET, UPDATE, NEW, HIDDEN_NEW, GRU_KEPT = HIDDEN + 1 };

tr_view tr_parts(const tr_view *view, int64_t width, int first, int count)
{
    return tr_slice(view, view->rank - 1, first * width, count * width, 1);
}

tr_status tr_states_before(tr_plan *p, const tr_pass *pass, int state, const tr_view *out)
{
    const int64_t others = out->shape[0] - 1;
    const tr_view head = tr_entry(out, 0, 0), tail = tr_slice(out, 0, 1, others, 1);
    const tr_view earlier = tr_slice(&pass->kept[HIDDEN + state], 0, 0, others, 1);
    TR_TRY(tr_assign(p, &head, &pass->first[state]));
    return tr_assign(p, &tail, &earlier);
}

tr_status tr_product_plus(tr_plan *p, const tr_view *out, const tr_view *a, const tr_view *b,
                          const tr_view *bias)
{
    return tr_matmul(p, out, a, b, &(tr_matmul_extras){.bias = bias});
}

static tr_status apply(tr_plan *p, tr_fn fn, const tr_view *out, const tr_inputs *in)
{
    return tr_map(p, fn, out->dtype, out, in);
}

static void split(const tr_view *view, int64_t width, int count, tr_view part[])
{
    for (int i = 0; i < count; i++)
        part[i] = tr_parts(view, width, i, 1);
}

static void at_time(const tr_view sequence[], int count, int64_t t, tr_view now[])
{
    for (int i = 0; i < count; i++)
        now[i] = tr_entry(&sequence[i], 0, t);
}

tr_view tr_state_before(const tr_pass *pass, int state, int64_t t)
{
    return t ? tr_entry(&pass->kept[HIDDEN + state], 0, t - 1) : pass->first[state];
}

// Multiplies each of the first `count` parts of `rows` by `factor`, which is one part.
static tr_status scale_parts(tr_plan *p, const tr_view *rows, int count, const tr_view *factor)
{
    const int64_t width = factor->shape[1];
    tr_view parts = tr_parts(rows, width, 0, 1);
    parts = tr_insert_axis(&parts, 1, count);
    parts.stride[1] = width * rows->stride[1];
    const tr_view repeated = tr_insert_axis(factor, 1, count);
    return apply(p, TR_FN_mul, &parts, TR_INPUTS(&parts, &repeated));
}

static tr_status lstm_advance(tr_plan *p, const tr_pass *pass, int64_t t)
{
    tr_view now[LSTM_KEPT];
    at_time(pass->kept, LSTM_KEPT, t, now);
    const tr_view h = tr_state_before(pass, 0, t), c = tr_state_before(pass, 1, t);
    const tr_view gates = tr_entry(&pass->gates, 0, t), weight = tr_swap_axes(&pass->weight, 0, 1);
    const tr_view input_and_forget = tr_parts(&gates, pass->width, 0, 2);
    TR_TRY(tr_product_plus(p, &gates, &h, &weight, &gates));
    TR_TRY(apply(p, TR_FN_sigmoid, &input_and_forget, TR_INPUTS(&input_and_forget)));
    TR_TRY(apply(p, TR_FN_tanh, &now[CANDIDATE], TR_INPUTS(&now[CANDIDATE])));
    TR_TRY(apply(p, TR_FN_sigmoid, &now[OUTPUT], TR_INPUTS(&now[OUTPUT])));
    TR_TRY(apply(p, TR_FN_mul_add_mul, &now[MEMORY],
                 TR_INPUTS(&now[FORGET], &c, &now[INPUT], &now[CANDIDATE])));
    TR_TRY(apply(p, TR_FN_tanh, &now[SQUASHED], TR_INPUTS(&now[MEMORY])));
    return apply(p, TR_FN_mul, &now[HIDDEN], TR_INPUTS(&now[OUTPUT], &now[SQUASHED]));
}

static tr_status lstm_prepare(tr_plan *p, tr_pass *pass)
{
    static const int in_weight_order[] = {INPUT, FORGET, CANDIDATE, OUTPUT};
    for (int i = 0; i < 4; i++)
        pass->kept[in_weight_order[i]] = tr_parts(&pass->gates, pass->width, i, 1);
    split(&pass->spare, pass->width, LSTM_KEPT - HIDDEN, &pass->kept[HIDDEN]);
    if (pass->bias)
        TR_TRY(apply(p, TR_FN_add, &pass->gates, TR_INPUTS(&pass->gates, pass->bias)));
    return TR_OK;
}

// For all times at once: what c's gradient is multiplied by to give those of the first three gates,
// and h's to give the output gate's and its own share of c's.
static tr_status lstm_factors(tr_plan *p, const tr_pass *pass)
{
    const tr_view *kept = pass->kept, h_to_c = tr_parts(&pass->spare, pass->width, 0, 1);
    tr_view gate[4];
    split(&pass->gates, pass->width, 4, gate);
    TR_TRY(apply(p, TR_FN_sigmoid_backward, &gate[0], TR_INPUTS(&kept[CANDIDATE], &kept[INPUT])));
    TR_TRY(tr_states_before(p, pass, 1, &gate[1]));
    TR_TRY(apply(p, TR_FN_sigmoid_backward, &gate[1], TR_INPUTS(&gate[1], &kept[FORGET])));
    TR_TRY(apply(p, TR_FN_tanh_backward, &gate[2], TR_INPUTS(&kept[INPUT], &kept[CANDIDATE])));
    TR_TRY(apply(p, TR_FN_sigmoid_backward, &gate[3], TR_INPUTS(&kept[SQUASHED], &kept[OUTPUT])));
    return apply(p, TR_FN_tanh_backward, &h_to_c, TR_INPUTS(&kept[OUTPUT], &kept[SQUASHED]));
}

static tr_status lstm_step_back(tr_plan *p, const tr_pass *pass, int64_t t, const tr_view carried[])
{
    const tr_view *dh = &carried[0], *dc = &carried[1];
    const tr_view gates = tr_entry(&pass->gates, 0, t), spare = tr_entry(&pass->spare, 0, t);
    const tr_view h_to_c = tr_parts(&spare, pass->width, 0, 1);
    const tr_view output_gate = tr_parts(&gates, pass->width, 3, 1);
    const tr_view forget = tr_entry(&pass->kept[FORGET], 0, t);
    TR_TRY(apply(p, TR_FN_mul_add, dc, TR_INPUTS(dh, &h_to_c, dc)));
    TR_TRY(scale_parts(p, &gates, 3, dc));
    TR_TRY(scale_parts(p, &output_gate, 1, dh));
    TR_TRY(apply(p, TR_FN_mul, dc, TR_INPUTS(dc, &forget)));
    return tr_product_plus(p, dh, &gates, &pass->weight, NULL);
}

static tr_status gru_advance(tr_plan *p, const tr_pass *pass, int64_t t)
{
    tr_view now[GRU_KEPT];
    at_time(pass->kept, GRU_KEPT, t, now);
    const tr_view h = tr_state_before(pass, 0, t), weight = tr_swap_axes(&pass->weight, 0, 1);
    const tr_view gates = tr_entry(&pass->gates, 0, t), spare = tr_entry(&pass->spare, 0, t);
    const tr_view hidden = tr_parts(&spare, pass->width, 0, 3);
    const tr_view pair = tr_parts(&gates, pass->width, 0, 2);
    const tr_view hidden_pair = tr_parts(&spare, pass->width, 0, 2);
    TR_TRY(tr_product_plus(p, &hidden, &h, &weight, pass->bias));
    TR_TRY(apply(p, TR_FN_add, &pair, TR_INPUTS(&pair, &hidden_pair)));
    TR_TRY(apply(p, TR_FN_sigmoid, &pair, TR_INPUTS(&pair)));
    TR_TRY(apply(p, TR_FN_mul_add, &now[NEW], TR_INPUTS(&now[RESET], &now[HIDDEN_NEW], &now[NEW])));
    TR_TRY(apply(p, TR_FN_tanh, &now[NEW], TR_INPUTS(&now[NEW])));
    return apply(p, TR_FN_lerp, &now[HIDDEN], TR_INPUTS(&now[NEW], &h, &now[UPDATE]));
}

static tr_status gru_prepare(tr_plan *p, tr_pass *pass)
{
    (void)p;
    split(&pass->gates, pass->width, 3, pass->kept);
    pass->kept[HIDDEN_NEW] = tr_parts(&pass->spare, pass->width, 2, 1);
    pass->kept[HIDDEN] = tr_parts(&pass->spare, pass->width, 3, 1);
    return TR_OK;
}

// For all times at once: what h's gradient is multiplied by to give those of the gates.
static tr_status gru_factors(tr_plan *p, const tr_pass *pass)
{
    const tr_view *kept = pass->kept, hidden = tr_parts(&pass->spare, pass->width, 0, 3);
    tr_view gate[3], spare[TR_SPARE_PARTS], one;
    split(&pass->gates, pass->width, 3, gate);
    split(&pass->spare, pass->width, TR_SPARE_PARTS, spare);
    TR_TRY(tr_scalar(p, hidden.dtype, tr_integer(1), &one));
    TR_TRY(apply(p, TR_FN_sub, &gate[NEW], TR_INPUTS(&one, &kept[UPDATE])));
    TR_TRY(apply(p, TR_FN_tanh_backward, &gate[NEW], TR_INPUTS(&gate[NEW], &kept[NEW])));
    TR_TRY(apply(p, TR_FN_sub, &gate[UPDATE], TR_INPUTS(&spare[TR_SPARE_PARTS - 1], &kept[NEW])));
    TR_TRY(apply(p, TR_FN_mul, &gate[RESET], TR_INPUTS(&gate[NEW], &kept[HIDDEN_NEW])));
    for (int i = RESET; i <= UPDATE; i++)
        TR_TRY(apply(p, TR_FN_sigmoid_backward, &gate[i], TR_INPUTS(&gate[i], &kept[i])));
    TR_TRY(tr_assign(p, &hidden, &pass->gates));
    return apply(p, TR_FN_mul, &spare[NEW], TR_INPUTS(&spare[NEW], &kept[RESET]));
}

static tr_status gru_step_back(tr_plan *p, const tr_pass *pass, int64_t t, const tr_view carried[])
{
    const tr_view *dh = &carried[0];
    const tr_view gates = tr_entry(&pass->gates, 0, t), spare = tr_entry(&pass->spare, 0, t);
    const tr_view hidden = tr_parts(&spare, pass->width, 0, 3);
    const tr_view update = tr_entry(&pass->kept[UPDATE], 0, t);
    TR_TRY(scale_parts(p, &gates, 3, dh));
    TR_TRY(scale_parts(p, &hidden, 3, dh));
    TR_TRY(apply(p, TR_FN_mul, dh, TR_INPUTS(dh, &update)));
    return tr_product_plus(p, dh, &hidden, &pass->weight, dh);
}

const tr_cell tr_lstm_cell = {.gates = 4,
                              .states = 2,
                              .kept = LSTM_KEPT,
                              .prepare = lstm_prepare,
                              .advance = lstm_advance,
                              .prepare_back = lstm_factors,
                              .step_back = lstm_step_back};
const tr_cell tr_gru_cell = {.gates = 3,
                             .states = 1,
                             .kept = GRU_KEPT,
                             .has_hidden_grads = true,
                             .prepare = gru_prepare,
                             .advance = gru_advance,
                             .prepare_back = gru_factors,
                             .step_back = gru_step_back};
