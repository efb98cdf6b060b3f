// Plans each node as a single call would be planned, and joins the plans.
#include "graph/program.h"

#include "ops/form.h"
#include "plan/steps/map.h"
#include "runtime/launch.h"

typedef struct {
    int slot;         // in the draft; it is dense and whole there
    bool is_result;   // that slot is a result's
    const void *host; // its elements, if they are known now
} value;

typedef struct {
    const toprope_graph *g;
    const tr_feed *feed;
    tr_plan *draft, *keeper;
    value *value;
} lowering;

static tr_status add_arguments(const lowering *l)
{
    const toprope_graph *g = l->g;
    for (int i = 0; i < g->inputs; i++)
        TR_TRY(tr_import_slot(
            l->draft, &(tr_slot){.view = l->feed[i].view, .name = g->node[g->input[i]].label}));
    for (int i = 0; i < g->outputs; i++) {
        if (!tr_add_slot(l->draft, g->node[g->output[i].node].label))
            return TR_NO_MEMORY;
        value *v = &l->value[tr_value_index(g, &g->output[i])];
        if (!v->is_result)
            *v = (value){.slot = g->inputs + i, .is_result = true};
    }
    return TR_OK;
}

static tr_status add_known(const lowering *l, value *v, const tr_view *view, const void *data)
{
    *v = (value){.slot = l->draft->slots, .host = data};
    return tr_import_slot(l->draft, &(tr_slot){.view = *view,
                                               .kind = TR_SLOT_CONSTANT,
                                               .name = "a constant",
                                               .data = (void *)data});
}

static void describe_tensors(const lowering *l, const tr_node *node, tr_call *call)
{
    for (int i = 0; i < node->edges; i++) {
        call->input[i] = tr_absent();
        if (!node->edge[i].source)
            continue;
        const value *v = &l->value[tr_value_index(l->g, &node->edge[i])];
        call->input[i] = tr_describe(&l->draft->slot[v->slot]->view, (void *)v->host);
        call->input[i].on_host = call->input_param[i]->kind == TR_PARAM_VALUE;
    }
    for (int i = 0; i < node->outputs; i++)
        call->output[i] = call->output_param[i]->is_unsupported
                              ? tr_absent()
                              : tr_describe_form(&(toprope_tensor)TOPROPE_UNKNOWN);
}

static bool is_output(const tr_node *node, const tr_slot *slot)
{
    return slot->kind == TR_SLOT_ARGUMENT && node->op->param[slot->parameter].kind == TR_PARAM_OUT;
}

// The value that an argument slot of the node's own plan stands for.
static value *value_of(const lowering *l, const tr_node *node, const tr_call *call,
                       const tr_slot *slot)
{
    int place = call->first[slot->parameter] + (slot->member > 0 ? slot->member : 0);
    if (is_output(node, slot))
        return &l->value[node->first_value + place];
    return &l->value[tr_value_index(l->g, &node->edge[place])];
}

// Runs the node now, since later planning needs its outputs.
static tr_status evaluate(const lowering *l, const tr_node *node, const tr_call *call, tr_plan *p)
{
    for (int i = 0; i < p->slots; i++) {
        tr_slot *slot = p->slot[i];
        if (!is_output(node, slot))
            continue;
        if (slot->span.end > TR_MAX_DECIDING_BYTES)
            return tr_refuse(p, "%s has shape %s; a value that decides shapes may have %d bytes",
                             slot->name, tr_shape_text(&slot->view).text, TR_MAX_DECIDING_BYTES);
        slot->data = tr_plan_take(l->keeper, (size_t)slot->span.end);
        if (!slot->data)
            return TR_NO_MEMORY;
        TR_TRY(add_known(l, value_of(l, node, call, slot), &slot->view, slot->data));
    }
    const tr_backend *reference;
    int devices;
    TR_TRY(tr_open_backend("reference", p->name, &reference, &devices));
    return tr_run_plan(reference, p, NULL);
}

static tr_status add_output(const lowering *l, value *v, const tr_view *view)
{
    if (v->is_result)
        return tr_set_slot_view(l->draft, v->slot, view);
    tr_view dense = *view;
    TR_TRY(tr_temporary(l->draft, &dense));
    v->slot = dense.slot;
    return TR_OK;
}

// A temporary or a constant of the node's own.
static tr_status add_private(const lowering *l, const tr_slot *slot)
{
    tr_slot copy = *slot;
    if (slot->kind == TR_SLOT_CONSTANT) {
        copy.data = tr_keep_bytes(l->keeper, slot->data, (size_t)slot->span.end);
        if (!copy.data)
            return TR_NO_MEMORY;
    }
    return tr_import_slot(l->draft, &copy);
}

static tr_status join(const lowering *l, const tr_node *node, const tr_call *call, tr_plan *p)
{
    tr_home *home = tr_take_array(p, p->slots, sizeof *home);
    if (!home)
        return TR_NO_MEMORY;
    for (int i = 0; i < p->slots; i++) {
        const tr_slot *slot = p->slot[i];
        if (slot->kind != TR_SLOT_ARGUMENT) {
            home[i].slot = l->draft->slots;
            TR_TRY(add_private(l, slot));
            continue;
        }
        value *v = value_of(l, node, call, slot);
        if (is_output(node, slot))
            TR_TRY(add_output(l, v, &slot->view));
        home[i].slot = v->slot;
    }
    for (const tr_step *step = p->first; step; step = step->next)
        TR_TRY(tr_import_step(l->draft, step, home));
    return TR_OK;
}

static tr_status lower_op(const lowering *l, const tr_node *node)
{
    const tr_op op = tr_labelled_op(node);
    tr_call call;
    TR_TRY(tr_begin_call(&call, &op, node->edges, node->outputs));
    describe_tensors(l, node, &call);
    tr_plan p;
    TR_TRY(tr_plan_call(&p, &call, node->attr, node->attrs));
    tr_status status = (node->decides_shapes ? evaluate : join)(l, node, &call, &p);
    tr_plan_release(&p);
    return status;
}

static tr_status lower_node(const lowering *l, const tr_node *node)
{
    value *v = &l->value[node->first_value];
    if (node->kind == TR_NODE_OP)
        return lower_op(l, node);
    if (node->kind == TR_NODE_INPUT) {
        *v = (value){.slot = node->feed, .host = l->feed[node->feed].value};
        return TR_OK;
    }
    aclTensor constant = tr_describe_form(node->form);
    return add_known(l, v, &constant.view, constant.data);
}

// For results that no step writes where they lie: feeds, constants and repeats of other results.
static tr_status copy_results(const lowering *l)
{
    for (int i = 0; i < l->g->outputs; i++) {
        int to = l->g->inputs + i;
        int from = l->value[tr_value_index(l->g, &l->g->output[i])].slot;
        if (from == to)
            continue;
        TR_TRY(tr_set_slot_view(l->draft, to, &l->draft->slot[from]->view));
        if (l->draft->slot[to]->view.dtype == TR_I4)
            return tr_refuse(l->draft, "output %s has dtype i4, which only weights may have",
                             l->draft->slot[to]->name);
        TR_TRY(tr_assign(l->draft, &l->draft->slot[to]->view, &l->draft->slot[from]->view));
    }
    return TR_OK;
}

tr_status tr_lower(const toprope_graph *g, const tr_feed *feed, tr_plan *draft, tr_plan *keeper)
{
    const lowering l = {g, feed, draft, keeper, tr_take_array(draft, g->values, sizeof(value))};
    if (!l.value)
        return TR_NO_MEMORY;
    TR_TRY(add_arguments(&l));
    for (int k = 0; k < g->needed; k++)
        TR_TRY(lower_node(&l, &g->node[g->order[k]]));
    return copy_results(&l);
}
