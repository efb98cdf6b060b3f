// Gathers map steps of one shape into chains, in one pass over the steps.
#include "plan/fuse.h"

#include "plan/kinds.h"
#include "plan/overlap.h"
#include "plan/steps/chain.h"

#include <string.h>

enum { MAP_OPERANDS = 1 + TR_MAX_INPUTS, MAX_VALUES = TR_MAX_OPERANDS + TR_MAX_LINKS };
_Static_assert(1 + MAP_OPERANDS <= TR_MAX_OPERANDS, "one map step must always make a group");

// Elements that the links of a group name.
typedef struct {
    const tr_view *view;
    int mentions;
    bool is_input; // read before any link writes it
    bool is_written;
} value;

// The steps that are waiting to become a chain.
typedef struct {
    int links, values;
    tr_step *step[TR_MAX_LINKS];
    value value[MAX_VALUES + MAP_OPERANDS];
} group;

typedef struct {
    tr_plan *p;
    int64_t least;
    int *mentions; // of each slot, by the operands of all steps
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

// A transposed operand needs the tiles of a map step of its own.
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

static bool can_be_link(const fusion *f, const tr_step *step)
{
    if (step->kind != TR_STEP_MAP || tr_count(step->operand) < f->least)
        return false;
    const tr_map_params *map = step->params;
    // Moving bits into a view is quickest without a buffer on the way.
    bool scatters = map->fn == TR_FN_copy && step->operand[0].dtype == step->operand[1].dtype &&
                    !tr_is_dense(step->operand);
    if (scatters || tr_divides(map->fn, map->compute))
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

static bool is_temporary(const fusion *f, const tr_view *view)
{
    return f->p->slot[view->slot]->kind == TR_SLOT_TEMPORARY;
}

// g->values if it is new.
static int find_value(const group *g, const tr_view *view)
{
    int i = 0;
    while (i < g->values && !same_elements(g->value[i].view, view))
        i++;
    return i;
}

// Whether the order of this use and one of the group's matters. `except` is a value to leave out.
static bool conflicts(const group *g, const tr_view *view, bool writes, int except)
{
    for (int i = 0; i < g->values; i++) {
        const value *v = &g->value[i];
        if (i != except && v->view->slot == view->slot && (writes || v->is_written) &&
            tr_views_overlap(v->view, NULL, view, NULL) != TR_DISJOINT)
            return true;
    }
    return false;
}

// Whether no step outside the group needs the value, so that a small buffer can hold it.
static bool stays_inside(const fusion *f, const group *g, const value *v)
{
    return !v->is_input && is_temporary(f, v->view) && v->mentions == f->mentions[v->view->slot] &&
           v->view->slot != g->step[g->links - 1]->operand[0].slot;
}

static bool is_output(const fusion *f, const group *g, const value *v)
{
    return v->is_written && !stays_inside(f, g, v);
}

static int count_operands(const fusion *f, const group *g)
{
    int operands = 0;
    for (const value *v = g->value; v < g->value + g->values; v++)
        operands += v->is_input + is_output(f, g, v);
    return operands;
}

// False if the group uses some of the same elements at other indices.
static bool mention(group *g, const tr_view *view, bool writes)
{
    int i = find_value(g, view);
    if (conflicts(g, view, writes, i))
        return false;
    if (i == g->values)
        g->value[g->values++] = (value){.view = view, .is_input = !writes};
    g->value[i].mentions++;
    g->value[i].is_written |= writes;
    return true;
}

// A chain saves memory traffic only for a step that shares a tensor with it, or may come to. The
// members of a list do not.
static bool is_related(const fusion *f, const tr_step *step)
{
    for (const tr_view *view = step->operand; view < step->operand + step->operands; view++)
        if (tr_count(&f->p->slot[view->slot]->view) >= tr_count(view) &&
            find_value(&f->open, view) < f->open.values)
            return true;
    return is_temporary(f, step->operand);
}

// Adds the step to the open group if the two fit in one chain.
static bool try_to_join(fusion *f, tr_step *step)
{
    const group *open = &f->open;
    if (open->links &&
        (open->links == TR_MAX_LINKS || !tr_same_shape(step->operand, open->step[0]->operand) ||
         !is_related(f, step)))
        return false;
    group g = *open;
    g.step[g.links++] = step;
    for (int i = step->operands - 1; i >= 0; i--)
        if (!is_number(f, step, &step->operand[i]) && !mention(&g, &step->operand[i], i == 0))
            return false;
    if (count_operands(f, &g) > TR_MAX_OPERANDS)
        return false;
    f->open = g;
    return true;
}

// Whether the step could run before the group instead of after it. Only a map is known to stay
// within its operands: a gather's source and a scatter's target see one entry of many.
static bool is_independent(const fusion *f, const tr_step *step)
{
    for (int i = 0; i < step->operands; i++) {
        const tr_view *view = &step->operand[i];
        if (view->slot == TR_NO_SLOT)
            continue;
        const tr_view *reached = step->kind == TR_STEP_MAP ? view : &f->p->slot[view->slot]->view;
        if (conflicts(&f->open, reached, i < step->outputs, -1))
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

// A chain as it is put together.
typedef struct {
    const tr_view *operand[TR_MAX_OPERANDS];
    int outputs, operands;
    tr_place now[MAX_VALUES];        // where each value lies, after the links so far
    int output[MAX_VALUES];          // its operand once it is written, or -1 if it goes to a buffer
    int mentions_left[TR_MAX_LINKS]; // of the value in each buffer
    tr_chain_params chain;
} assembly;

static void list_operands(const fusion *f, assembly *a)
{
    const group *g = &f->open;
    for (int i = 0; i < g->values; i++) {
        a->output[i] = is_output(f, g, &g->value[i]) ? a->outputs : -1;
        if (a->output[i] >= 0)
            a->operand[a->outputs++] = g->value[i].view;
    }
    a->operands = a->outputs;
    for (int i = 0; i < g->values; i++) {
        const value *v = &g->value[i];
        a->now[i] = (tr_place){TR_PLACE_OPERAND, a->operands, v->view->dtype, {0}};
        if (v->is_input)
            a->operand[a->operands++] = v->view;
    }
}

// A value that stays inside gets the first free buffer, and its slot needs no memory.
static void give_buffer(const fusion *f, assembly *a, int i)
{
    const value *v = &f->open.value[i];
    int buffer = 0;
    while (a->mentions_left[buffer] > 0)
        buffer++;
    a->mentions_left[buffer] = v->mentions;
    a->chain.buffers = (int)tr_max64(a->chain.buffers, buffer + 1);
    a->now[i].kind = TR_PLACE_BUFFER;
    a->now[i].index = buffer;
    tr_slot *slot = f->p->slot[v->view->slot];
    slot->is_read = slot->is_written = false;
}

static tr_place place_result(const fusion *f, assembly *a, const tr_view *out)
{
    int i = find_value(&f->open, out);
    if (a->output[i] >= 0)
        a->now[i].index = a->output[i];
    else if (a->now[i].kind != TR_PLACE_BUFFER)
        give_buffer(f, a, i);
    return a->now[i];
}

static tr_place place_input(const fusion *f, const assembly *a, const tr_step *step,
                            const tr_view *in)
{
    if (!is_number(f, step, in))
        return a->now[find_value(&f->open, in)];
    tr_place place = {TR_PLACE_NUMBER, 0, in->dtype, {0}};
    memcpy(place.number, f->p->slot[in->slot]->data, (size_t)tr_dtype_size(in->dtype));
    return place;
}

static void add_link(const fusion *f, assembly *a, const tr_step *step)
{
    tr_link *link = &a->chain.link[a->chain.links++];
    link->map = *(const tr_map_params *)step->params;
    for (int i = 1; i < step->operands; i++)
        link->place[i] = place_input(f, a, step, &step->operand[i]);
    link->place[0] = place_result(f, a, step->operand);
    for (int i = 0; i < step->operands; i++)
        if (link->place[i].kind == TR_PLACE_BUFFER)
            a->mentions_left[link->place[i].index]--;
}

static tr_status add_chain(const fusion *f)
{
    assembly a = {0};
    list_operands(f, &a);
    for (int k = 0; k < f->open.links; k++)
        add_link(f, &a, f->open.step[k]);
    return tr_chain(f->p, &a.chain, a.operand, a.outputs, a.operands);
}

static tr_status close_group(fusion *f)
{
    if (f->open.links == 1)
        append(f->p, f->open.step[0]);
    else if (f->open.links > 1)
        TR_TRY(add_chain(f));
    f->open.links = f->open.values = 0;
    return TR_OK;
}

static tr_status take_step(fusion *f, tr_step *step)
{
    bool is_link = can_be_link(f, step);
    if (is_link && try_to_join(f, step))
        return TR_OK;
    // Work on the side, such as a gather or the scaling of a bias, need not cut a chain in two.
    bool starts_chain =
        is_link && f->open.links && tr_count(step->operand) >= tr_count(f->open.step[0]->operand);
    if (starts_chain || !is_independent(f, step)) {
        TR_TRY(close_group(f));
        if (is_link && try_to_join(f, step))
            return TR_OK;
    }
    append(f->p, step);
    return TR_OK;
}

static bool has_two_links(const fusion *f)
{
    int links = 0;
    for (const tr_step *step = f->p->first; step && links < 2; step = step->next)
        links += can_be_link(f, step);
    return links == 2;
}

static tr_status count_mentions(fusion *f)
{
    size_t bytes = (size_t)f->p->slots * sizeof *f->mentions;
    f->mentions = tr_plan_take(f->p, bytes);
    if (!f->mentions)
        return TR_NO_MEMORY;
    memset(f->mentions, 0, bytes);
    for (const tr_step *step = f->p->first; step; step = step->next)
        for (int i = 0; i < step->operands; i++)
            if (step->operand[i].slot != TR_NO_SLOT)
                f->mentions[step->operand[i].slot]++;
    return TR_OK;
}

tr_status tr_fuse(tr_plan *p, int64_t least)
{
    fusion f;
    f.p = p;
    f.least = least;
    f.open.links = f.open.values = 0;
    // The launch of a counted plan reads temporaries that no step does.
    if (p->counted || !has_two_links(&f))
        return TR_OK;
    TR_TRY(count_mentions(&f));
    tr_step *step = p->first;
    p->first = p->last = NULL;
    for (tr_step *next; step; step = next) {
        next = step->next;
        TR_TRY(take_step(&f, step));
    }
    return close_group(&f);
}
