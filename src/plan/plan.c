#include "plan/plan.h"

#include <string.h>

enum { FIRST_SLOTS = 8 };

void tr_plan_init(tr_plan *p, const char *name)
{
    p->name = name;
    p->slots = 0;
    p->first = p->last = NULL;
    p->counted = NULL;
    p->note = NULL;
    tr_arena_init(&p->arena);
    p->slot_capacity = FIRST_SLOTS;
    p->slot = tr_arena_take(&p->arena, FIRST_SLOTS * sizeof(tr_slot *));
}

void tr_plan_release(tr_plan *p)
{
    tr_arena_release(&p->arena);
}

void *tr_plan_take(tr_plan *p, size_t bytes)
{
    void *memory = tr_arena_take(&p->arena, bytes);
    if (!memory)
        tr_fail(TR_NO_MEMORY, p->name, "no host memory for %zu bytes of its plan", bytes);
    return memory;
}

static bool double_slot_table(tr_plan *p)
{
    size_t bytes = (size_t)p->slots * sizeof(tr_slot *);
    tr_slot **larger = tr_plan_take(p, 2 * bytes);
    if (!larger)
        return false;
    p->slot = memcpy(larger, p->slot, bytes);
    p->slot_capacity *= 2;
    return true;
}

tr_slot *tr_add_slot(tr_plan *p, const char *name)
{
    if (p->slots == p->slot_capacity && !double_slot_table(p))
        return NULL;
    tr_slot *slot = tr_plan_take(p, sizeof *slot);
    if (!slot)
        return NULL;
    slot->view.slot = p->slots;
    slot->span = (tr_span){0, 0};
    slot->kind = TR_SLOT_ARGUMENT;
    slot->name = name;
    slot->data = NULL;
    slot->is_read = slot->is_written = false;
    slot->parameter = slot->member = -1;
    return p->slot[p->slots++] = slot;
}

// The short cut for most views: dense, with extents and an offset that cannot overflow anything.
static bool set_dense_view(tr_slot *target, const tr_view *view)
{
    const uint64_t small = 1U << 31;
    uint64_t count = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        uint64_t extent = (uint64_t)view->shape[axis];
        if (extent == 1)
            target->view.stride[axis] = 0;
        else if (extent == 0 || (extent | count) >= small || (uint64_t)view->stride[axis] != count)
            return false;
        count *= extent;
    }
    if ((count | (uint64_t)view->offset) >= small || view->dtype == TR_I4)
        return false;
    int64_t size = tr_dtype_size(view->dtype);
    target->span = (tr_span){view->offset * size, (view->offset + (int64_t)count) * size};
    return true;
}

tr_status tr_set_slot_view(tr_plan *p, int slot, const tr_view *view)
{
    tr_slot *target = p->slot[slot];
    target->view = *view;
    target->view.slot = slot;
    if (set_dense_view(target, view))
        return TR_OK;
    int64_t count;
    if (!tr_checked_count(view, &count))
        return tr_refuse(p, "%s has shape %s; extents must be 0 or more, with a product below 2^63",
                         target->name, tr_shape_text(view).text);
    if (!tr_checked_span(view, &target->span))
        return tr_refuse(p, "%s of shape %s reaches addresses that do not fit in 64 bits",
                         target->name, tr_shape_text(view).text);
    // Clients leave garbage in the strides that address nothing.
    for (int axis = 0; axis < view->rank; axis++)
        if (count == 0 || view->shape[axis] == 1)
            target->view.stride[axis] = 0;
    if (count == 0)
        target->view.offset = 0;
    return TR_OK;
}

tr_status tr_make_constant(tr_plan *p, int slot, const void *data)
{
    tr_slot *target = p->slot[slot];
    size_t bytes = (size_t)(target->span.end - target->span.first);
    if (bytes && !data)
        return tr_fail(TR_NULL_ARGUMENT, p->name, "the data of %s is null", target->name);
    target->kind = TR_SLOT_CONSTANT;
    target->data = tr_plan_take(p, bytes);
    if (!target->data)
        return TR_NO_MEMORY;
    if (bytes)
        memcpy(target->data, (const char *)data + target->span.first, bytes);
    tr_dtype dtype = target->view.dtype;
    if (target->span.first)
        target->view.offset -= target->span.first * (dtype == TR_I4 ? 2 : 1) / tr_dtype_size(dtype);
    target->span = (tr_span){0, (int64_t)bytes};
    return TR_OK;
}

tr_status tr_temporary(tr_plan *p, tr_view *view)
{
    tr_slot *slot = tr_add_slot(p, "an intermediate");
    if (!slot)
        return TR_NO_MEMORY;
    slot->kind = TR_SLOT_TEMPORARY;
    tr_make_dense(view);
    view->is_number = false;
    TR_TRY(tr_set_slot_view(p, p->slots - 1, view));
    *view = slot->view;
    return TR_OK;
}

tr_status tr_constant(tr_plan *p, tr_view *view, const void *data)
{
    TR_TRY(tr_temporary(p, view));
    return tr_make_constant(p, view->slot, data);
}

tr_status tr_scalar(tr_plan *p, tr_dtype dtype, tr_number value, tr_view *view)
{
    char element[TR_MAX_ELEMENT_SIZE];
    tr_write(dtype, element, value);
    *view = (tr_view){.dtype = dtype};
    return tr_constant(p, view, element);
}

tr_number tr_value_of(const tr_plan *p, const tr_view *constant)
{
    const char *data = p->slot[constant->slot]->data;
    return tr_read(constant->dtype, data + constant->offset * tr_dtype_size(constant->dtype));
}

static bool writes_nothing(const tr_step_spec *spec)
{
    for (int i = 0; i < spec->outputs; i++)
        if (spec->operand[i] && tr_count(spec->operand[i]) != 0)
            return false;
    return true;
}

static void add_operand(tr_plan *p, const tr_view *view, bool is_output, tr_view *operand)
{
    if (!view) {
        *operand = (tr_view){.dtype = TR_NO_DTYPE, .slot = TR_NO_SLOT};
        return;
    }
    *operand = *view;
    p->slot[view->slot]->is_written |= is_output;
    p->slot[view->slot]->is_read |= !is_output;
}

tr_status tr_add_step(tr_plan *p, const tr_step_spec *spec)
{
    if (writes_nothing(spec))
        return TR_OK;
    size_t operand_bytes = (size_t)spec->operands * sizeof(tr_view);
    tr_step *step = tr_plan_take(p, sizeof *step + operand_bytes + spec->params_size);
    if (!step)
        return TR_NO_MEMORY;
    tr_view *operand = (tr_view *)(step + 1);
    for (int i = 0; i < spec->operands; i++)
        add_operand(p, spec->operand[i], i < spec->outputs, &operand[i]);
    void *params = operand + spec->operands;
    if (spec->params_size)
        memcpy(params, spec->params, spec->params_size);
    *step = (tr_step){.kind = spec->kind,
                      .outputs = spec->outputs,
                      .operands = spec->operands,
                      .in_place = spec->in_place,
                      .params = params,
                      .params_size = spec->params_size,
                      .operand = operand};
    *(p->last ? &p->last->next : &p->first) = step;
    p->last = step;
    return TR_OK;
}
