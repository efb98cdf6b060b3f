// A plan: the steps of one operator call, over numbered storages called slots. Building one reads
// no device memory. Steps hold no addresses, so a plan can be rebound and run many times.
#pragma once

#include "core/arena.h"
#include "core/diag.h"
#include "core/element.h"
#include "plan/step.h"

typedef enum {
    TR_SLOT_ARGUMENT,  // a caller's tensor
    TR_SLOT_CONSTANT,  // host bytes in the plan, at `data`
    TR_SLOT_TEMPORARY, // span.end bytes that each launch provides, uninitialised
} tr_slot_kind;

typedef struct {
    tr_view view; // all of it; steps may use any part
    tr_span span;
    tr_slot_kind kind;
    const char *name;
    void *data;
    bool is_read, is_written; // by some step
    int parameter, member;    // an argument's place in the signature, and in its list
} tr_slot;

// Must not be moved between tr_plan_init and tr_plan_release.
typedef struct {
    const char *name; // the operator's, for messages
    tr_slot **slot;
    int slots, slot_capacity;
    tr_step *first, *last;      // NULL in an empty plan
    struct tr_counted *counted; // NULL unless data decides an output's extent
    void *note;                 // the watcher's; a copy of the plan keeps it
    tr_arena arena;
} tr_plan;

void tr_plan_init(tr_plan *p, const char *name);
void tr_plan_release(tr_plan *p);

// Reports a caller's mistake and returns TR_INVALID.
#define tr_refuse(p, ...) tr_fail(TR_INVALID, (p)->name, __VA_ARGS__)

// The argument's name for a view of it.
static inline const char *tr_name(const tr_plan *p, const tr_view *view)
{
    return p->slot[view->slot]->name;
}

// Memory that lives as long as the plan. Reports the failure when it returns NULL.
void *tr_plan_take(tr_plan *p, size_t bytes);

// Adds an argument slot with no view yet, as p->slot[p->slots - 1]. NULL as tr_plan_take.
tr_slot *tr_add_slot(tr_plan *p, const char *name);
// Gives a slot its view, refusing one whose size or addresses overflow.
tr_status tr_set_slot_view(tr_plan *p, int slot, const tr_view *view);
// Turns a slot into a constant: a copy of what its view sees at `data`.
tr_status tr_make_constant(tr_plan *p, int slot, const void *data);

// Dense storages with the shape and dtype that `view` has on entry; they fill in the rest of it.
tr_status tr_temporary(tr_plan *p, tr_view *view);
tr_status tr_constant(tr_plan *p, tr_view *view, const void *data);
// A rank-0 constant.
tr_status tr_scalar(tr_plan *p, tr_dtype dtype, tr_number value, tr_view *view);
// The first element of a constant, such as an aclScalar argument.
tr_number tr_value_of(const tr_plan *p, const tr_view *constant);

typedef struct {
    tr_step_kind kind;
    int outputs, operands;
    unsigned in_place;
    const tr_view *operand[TR_MAX_OPERANDS]; // NULL for an absent one
    const void *params;
    size_t params_size;
} tr_step_spec;

// Copies the step into the plan, unless all its outputs are empty. For plan/steps/ only.
tr_status tr_add_step(tr_plan *p, const tr_step_spec *spec);

// The address of a view's element [0, 0, ...], given its slot's. For TR_I4, of the byte that
// holds it. NULL for an absent operand, or an empty one with no storage.
static inline char *tr_operand_address(const tr_view *view, void *const slot_data[])
{
    if (view->slot == TR_NO_SLOT || !slot_data[view->slot])
        return NULL;
    int64_t bytes = view->offset * tr_dtype_size(view->dtype);
    return (char *)slot_data[view->slot] + (view->dtype == TR_I4 ? bytes >> 1 : bytes);
}
