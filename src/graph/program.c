#include "graph/program.h"

#include "ops/form.h"
#include "plan/fuse.h"

#include <stdlib.h>
#include <string.h>

void *tr_keep_bytes(tr_plan *p, const void *data, size_t bytes)
{
    void *copy = tr_plan_take(p, bytes);
    return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

void *tr_take_array(tr_plan *p, int count, size_t size)
{
    void *items = tr_plan_take(p, (size_t)count * size);
    return items ? memset(items, 0, (size_t)count * size) : NULL;
}

tr_status tr_import_slot(tr_plan *p, const tr_slot *slot)
{
    tr_slot *copy = tr_add_slot(p, slot->name);
    if (!copy)
        return TR_NO_MEMORY;
    copy->kind = slot->kind;
    copy->data = slot->data;
    return tr_set_slot_view(p, p->slots - 1, &slot->view);
}

tr_status tr_import_step(tr_plan *p, const tr_step *step, const tr_home *home)
{
    tr_step_spec spec = {step->kind, step->outputs, step->operands,   step->in_place,
                         {NULL},     step->params,  step->params_size};
    tr_view moved[TR_MAX_OPERANDS];
    for (int i = 0; i < step->operands; i++) {
        moved[i] = step->operand[i];
        if (moved[i].slot == TR_NO_SLOT)
            continue;
        const tr_home *to = &home[moved[i].slot];
        moved[i].slot = to->slot;
        moved[i].offset +=
            to->bytes / tr_dtype_size(moved[i].dtype) * (moved[i].dtype == TR_I4 ? 2 : 1);
        spec.operand[i] = &moved[i];
    }
    return tr_add_step(p, &spec);
}

static tr_status keep_feeds(tr_program *program, const tr_feed *feed, int feeds)
{
    program->feed = tr_keep_bytes(&program->plan, feed, (size_t)feeds * sizeof *feed);
    if (!program->feed)
        return TR_NO_MEMORY;
    for (tr_feed *kept = program->feed; kept < program->feed + feeds; kept++) {
        if (!kept->value)
            continue;
        kept->value = tr_keep_bytes(&program->plan, kept->value, tr_dense_bytes(&kept->view));
        if (!kept->value)
            return TR_NO_MEMORY;
    }
    return TR_OK;
}

static tr_status run_passes(const toprope_graph *g, const tr_feed *feed, tr_plan *draft,
                            tr_program *program)
{
    TR_TRY(keep_feeds(program, feed, g->inputs));
    TR_TRY(tr_lower(g, program->feed, draft, &program->plan));
    TR_TRY(tr_fuse(draft, 1));
    return tr_place_values(draft, program);
}

tr_status tr_compile(const toprope_graph *g, const tr_feed *feed, tr_program **program)
{
    tr_program *made = calloc(1, sizeof *made);
    if (!made)
        return tr_graph_lacks_memory(g);
    made->users = 1;
    tr_plan_init(&made->plan, g->label);
    tr_plan draft;
    tr_plan_init(&draft, g->label);
    tr_status status = run_passes(g, feed, &draft, made);
    tr_plan_release(&draft);
    if (status == TR_OK)
        *program = made;
    else
        tr_free_program(made);
    return status;
}

void tr_free_program(tr_program *program)
{
    tr_plan_release(&program->plan);
    free(program);
}

bool tr_program_suits(const tr_program *program, const tr_feed *feed, int feeds)
{
    for (int i = 0; i < feeds; i++) {
        const tr_view *view = &feed[i].view;
        const tr_feed *kept = &program->feed[i];
        if (view->dtype != kept->view.dtype || !tr_same_shape(view, &kept->view) ||
            (kept->value && memcmp(feed[i].value, kept->value, tr_dense_bytes(view)) != 0))
            return false;
    }
    return true;
}
