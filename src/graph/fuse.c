// Gathers map steps of one shape into chains, in one pass over the steps.
#include "graph/program.h"

#include "plan/kinds.h"
#include "plan/steps/chain.h"

#include <string.h>

_Static_assert(1 + TR_MAX_INPUTS <= TR_MAX_OPERANDS, "one map step must always make a group");

typedef struct {
    int reads, writes;
} usage;

// The steps that are waiting to become a chain.
typedef struct {
    int links, inputs;
    tr_step *step[TR_MAX_LINKS];
    int unread[TR_MAX_LINKS]; // reads of each one's result by steps outside the group
    const tr_view *input[TR_MAX_OPERANDS + TR_MAX_INPUTS];
} group;

typedef struct {
    tr_plan *p;
    usage *usage; // of each slot
    group open;
} fusion;

static bool same_elements(const tr_view *a, const tr_view *b)
{
    if (a->slot != b->slot || a->dtype != b->dtype || a->offset != b->offset)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->stride[axis] != b->stride[axis])
            return false;
    return true;
}

// A transposed input needs the tiles of a map step of its own.
static bool is_row_major(const tr_view *view)
{
    int64_t outer = INT64_MAX;
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] == 1 || view->stride[axis] == 0)
            continue;
        if (tr_abs64(view->stride[axis]) > outer)
            return false;
        outer = tr_abs64(view->stride[axis]);
    }
    return true;
}

// A map that needs no conversion pass, and is all that ever writes its result's slot.
static bool can_be_link(const fusion *f, const tr_step *step)
{
    const tr_view *out = &step->operand[0];
    if (step->kind != TR_STEP_MAP || f->usage[out->slot].writes != 1 || !tr_is_dense(out))
        return false;
    const tr_map_params *map = step->params;
    if (tr_divides(map->fn, map->compute))
        return false;
    for (int i = 0; i < step->operands; i++)
        if (tr_map_converts(map, step->operand[i].dtype) || !is_row_major(&step->operand[i]))
            return false;
    return true;
}

static bool is_number(const fusion *f, const tr_step *step, const tr_view *input)
{
    const tr_slot *slot = f->p->slot[input->slot];
    return slot->kind == TR_SLOT_CONSTANT && slot->span.end == tr_dtype_size(input->dtype) &&
           ((const tr_map_params *)step->params)->fn != TR_FN_copy;
}

// The link that writes the slot, or -1.
static int find_writer(const group *g, int slot)
{
    int k = g->links - 1;
    while (k >= 0 && g->step[k]->operand[0].slot != slot)
        k--;
    return k;
}

// g->inputs if it is new.
static int find_input(const group *g, const tr_view *view)
{
    int i = 0;
    while (i < g->inputs && !same_elements(g->input[i], view))
        i++;
    return i;
}

static bool is_output(const fusion *f, const group *g, int k)
{
    return g->unread[k] > 0 || k == g->links - 1 ||
           f->p->slot[g->step[k]->operand[0].slot]->kind == TR_SLOT_ARGUMENT;
}

static int count_outputs(const fusion *f, const group *g)
{
    int outputs = 0;
    for (int k = 0; k < g->links; k++)
        outputs += is_output(f, g, k);
    return outputs;
}

// Adds the step to the open group if the two fit in one chain. An empty group takes any link.
static bool try_to_join(fusion *f, tr_step *step)
{
    group g = f->open;
    if (g.links == TR_MAX_LINKS || (g.links && !tr_same_shape(step->operand, g.step[0]->operand)))
        return false;
    for (const tr_view *in = step->operand + 1; in < step->operand + step->operands; in++) {
        int writer = find_writer(&g, in->slot);
        if (writer >= 0 && !same_elements(in, g.step[writer]->operand))
            return false;
        if (writer >= 0)
            g.unread[writer]--;
        else if (!is_number(f, step, in) && find_input(&g, in) == g.inputs)
            g.input[g.inputs++] = in;
    }
    g.unread[g.links] = f->usage[step->operand[0].slot].reads;
    g.step[g.links++] = step;
    if (count_outputs(f, &g) + g.inputs > TR_MAX_OPERANDS)
        return false;
    f->open = g;
    return true;
}

// Whether the step could run before the group instead of after it.
static bool is_independent(const group *g, const tr_step *step)
{
    for (int i = 0; i < step->operands; i++) {
        if (find_writer(g, step->operand[i].slot) >= 0)
            return false;
        for (int k = 0; i < step->outputs && k < g->inputs; k++)
            if (g->input[k]->slot == step->operand[i].slot)
                return false;
    }
    return true;
}

static void append(tr_plan *p, tr_step *step)
{
    step->next = NULL;
    *(p->last ? &p->last->next : &p->first) = step;
    p->last = step;
}

// Where an input of a link lies, once the links before it have their places.
static tr_place place_input(const fusion *f, const tr_chain_params *chain, const tr_step *step,
                            const tr_view *in, int outputs)
{
    int writer = find_writer(&f->open, in->slot);
    if (writer >= 0)
        return chain->link[writer].place[0];
    if (!is_number(f, step, in))
        return (tr_place){TR_PLACE_OPERAND, outputs + find_input(&f->open, in), in->dtype, {0}};
    tr_place place = {TR_PLACE_NUMBER, 0, in->dtype, {0}};
    memcpy(place.number, f->p->slot[in->slot]->data, (size_t)tr_dtype_size(in->dtype));
    return place;
}

// Gives each result that stays in the chain the first buffer whose value has no readers left.
static void fill_links(const fusion *f, tr_chain_params *chain, const tr_view *operand[],
                       int outputs)
{
    const group *g = &f->open;
    int readers_left[TR_MAX_LINKS] = {0}; // of each buffer
    for (int k = 0, output = 0; k < g->links; k++) {
        const tr_step *step = g->step[k];
        tr_link *link = &chain->link[k];
        *link = (tr_link){.map = *(const tr_map_params *)step->params};
        tr_place *result = &link->place[0];
        *result = (tr_place){TR_PLACE_BUFFER, 0, step->operand[0].dtype, {0}};
        if (is_output(f, g, k)) {
            result->kind = TR_PLACE_OPERAND;
            result->index = output;
            operand[output++] = &step->operand[0];
        } else {
            while (readers_left[result->index] > 0)
                result->index++;
            readers_left[result->index] = f->usage[step->operand[0].slot].reads;
            chain->buffers = (int)tr_max64(chain->buffers, result->index + 1);
        }
        for (int i = 1; i < step->operands; i++) {
            link->place[i] = place_input(f, chain, step, &step->operand[i], outputs);
            if (link->place[i].kind == TR_PLACE_BUFFER)
                readers_left[link->place[i].index]--;
        }
    }
}

static tr_status add_chain(const fusion *f)
{
    const group *g = &f->open;
    int outputs = count_outputs(f, g);
    const tr_view *operand[TR_MAX_OPERANDS];
    for (int i = 0; i < g->inputs; i++)
        operand[outputs + i] = g->input[i];
    tr_chain_params chain = {.links = g->links};
    fill_links(f, &chain, operand, outputs);
    return tr_chain(f->p, &chain, operand, outputs, outputs + g->inputs);
}

static tr_status close_group(fusion *f)
{
    if (f->open.links == 1)
        append(f->p, f->open.step[0]);
    else if (f->open.links > 1)
        TR_TRY(add_chain(f));
    f->open.links = f->open.inputs = 0;
    return TR_OK;
}

static tr_status take_step(fusion *f, tr_step *step)
{
    bool is_link = can_be_link(f, step);
    if (is_link && try_to_join(f, step))
        return TR_OK;
    // Work on the side, such as a gather or the scaling of a bias, need not cut a chain in two.
    bool starts_chain = is_link && tr_count(step->operand) >= tr_count(f->open.step[0]->operand);
    if (starts_chain || !is_independent(&f->open, step)) {
        TR_TRY(close_group(f));
        if (is_link && try_to_join(f, step))
            return TR_OK;
    }
    append(f->p, step);
    return TR_OK;
}

tr_status tr_fuse(tr_plan *draft)
{
    fusion f = {.p = draft, .usage = tr_take_array(draft, draft->slots, sizeof(usage))};
    if (!f.usage)
        return TR_NO_MEMORY;
    for (const tr_step *step = draft->first; step; step = step->next) {
        for (int i = 0; i < step->operands; i++) {
            int slot = step->operand[i].slot;
            if (slot != TR_NO_SLOT)
                ++*(i < step->outputs ? &f.usage[slot].writes : &f.usage[slot].reads);
        }
    }
    tr_step *step = draft->first;
    draft->first = draft->last = NULL;
    for (tr_step *next; step; step = next) {
        next = step->next;
        TR_TRY(take_step(&f, step));
    }
    return close_group(&f);
}
