// What operators and copies use: their accesses, the bytes that they need written, their workspace.
#include "check/check.h"
#include "check/nan.h"
#include "check/shadow.h"
#include "check/uses.h"
#include "plan/kinds.h"
#include "plan/steps/bag.h"
#include "plan/steps/compact.h"
#include "plan/steps/segments.h"
#include "runtime/launch.h"
#include "runtime/regions.h"

#include <inttypes.h>

// From phase 2 to the launch that it makes.
static _Thread_local struct {
    const tr_plan *plan;
    void *workspace;
    uint64_t bytes;
} offer;

void tr_check_workspace(const tr_plan *p, void *workspace, uint64_t bytes, uint64_t needed)
{
    tr_span span = {0, (int64_t)needed};
    bool is_inside = workspace && tr_in_bounds(tr_own_range_cache(), workspace, span);
    tr_lock_watch();
    const tr_allocation *block = tr_allocation_at(workspace);
    bool is_usable = is_inside && block->kind != TR_PINNED_MEMORY;
    offer.plan = is_usable ? p : NULL;
    offer.workspace = workspace;
    offer.bytes = needed;
    if (!is_usable || bytes < needed) {
        const char *fault = !workspace                                  ? "is null"
                            : !block || block->kind == TR_PINNED_MEMORY ? "is not device memory"
                            : block->is_freed                           ? "was freed"
                            : !is_inside ? "is too close to the end of its allocation"
                                         : "has too small a workspaceSize";
        tr_site site;
        tr_take_site(&site, p->name, TR_STACK_DEPTH);
        tr_report_finding((tr_finding){TR_FOUND_WORKSPACE, &site, "workspace", .block = block},
                          "%s; %sGetWorkspaceSize asked for %" PRIu64 " bytes", fault, p->name,
                          needed);
    }
    tr_unlock_watch();
}

static void report_unwritten(const tr_use *use, const char *name, const tr_view *view,
                             const char *byte)
{
    const tr_allocation *block = tr_allocation_at(byte);
    tr_report_finding(
        (tr_finding){TR_FOUND_NEVER_WRITTEN, &use->site, name, .view = view, .block = block},
        "is read, but byte %td of its allocation was never written", byte - block->begin);
}

// Whether indices, counts, masks or triangles pick what is read of the operand, which planning
// cannot know.
static bool reads_selectively(const tr_step *step, int64_t operand)
{
    switch (step->kind) {
    case TR_STEP_BAG:
        return operand == TR_BAG_TABLE;
    case TR_STEP_COMPACT:
        return operand == TR_COMPACT_SOURCE && step->operands > TR_COMPACT_KEPT;
    case TR_STEP_SEGMENTS:
        return operand == TR_SEGMENTS_SOURCE;
    default:
        return step->kind == TR_STEP_GATHER || step->kind == TR_STEP_ATTENTION ||
               step->kind == TR_STEP_SOLVE;
    }
}

static void check_input(const tr_use *use, const tr_step *step, const tr_view *operand,
                        const tr_slot *slot, const void *data)
{
    const char *byte = tr_find_unwritten(operand, data);
    if (byte && !(reads_selectively(step, operand - step->operand) &&
                  tr_has_written_byte(&slot->view, data)))
        report_unwritten(use, slot->name, &slot->view, byte);
}

// Only a map is known to write exactly its output operand; any other step marks the whole argument.
static void follow_steps(const tr_use *use, const tr_plan *p, void *const slot_data[])
{
    for (const tr_step *step = p->first; step; step = step->next)
        for (int turn = 0; turn < step->operands; turn++) {
            int i = (step->outputs + turn) % step->operands; // the inputs first
            const tr_view *operand = &step->operand[i];
            const tr_slot *slot = operand->slot == TR_NO_SLOT ? NULL : p->slot[operand->slot];
            if (!slot || slot->kind != TR_SLOT_ARGUMENT)
                continue;
            const void *data = tr_slot_address(p, slot_data, operand->slot);
            if (i >= step->outputs)
                check_input(use, step, operand, slot, data);
            else
                tr_mark_written(step->kind == TR_STEP_MAP ? operand : &slot->view, data);
        }
    for (int i = 0; p->counted && i < use->accesses; i++) // the launch itself fills these outputs
        if (use->access[i].writes)
            tr_mark_written(&use->access[i].view, use->access[i].data);
}

tr_use *tr_check_plan(tr_queue *queue, const tr_plan *p, void *const slot_data[])
{
    tr_use *use = tr_new_use(p->name, p->slots + 1);
    for (int i = 0; i < p->slots; i++) {
        const tr_slot *slot = p->slot[i];
        if (slot->kind != TR_SLOT_ARGUMENT || !tr_is_used(slot))
            continue;
        tr_access *access =
            tr_add_access(use, slot->name, &slot->view, tr_slot_address(p, slot_data, i));
        access->is_tensor = true;
        access->reads = slot->is_read;
        access->writes = slot->is_written;
    }
    if (offer.plan == p && p->first) {
        tr_view bytes = tr_rows_view(1, offer.bytes, 0);
        tr_add_access(use, "workspace", &bytes, offer.workspace)->is_workspace = true;
    }
    offer.plan = NULL;
    tr_begin_use(queue, use);
    follow_steps(use, p, slot_data);
    if (tr_watched.checks_nan)
        tr_judge_inputs(queue, use, p);
    return use;
}

// A copy may carry padding that nothing wrote, so only a source with no written byte is a mistake.
tr_use *tr_check_transfer(tr_queue *queue, const tr_transfer *t, const char *who)
{
    tr_use *use = tr_new_use(who, 2);
    tr_view to = tr_rows_view(t->rows, t->width, t->to_pitch);
    tr_view from = tr_rows_view(t->rows, t->width, t->from_pitch);
    tr_add_access(use, "dst", &to, t->to)->writes = true;
    if (t->from)
        tr_add_access(use, "src", &from, t->from)->reads = true;
    tr_begin_use(queue, use);
    if (t->from && !tr_has_written_byte(&from, t->from))
        report_unwritten(use, "src", NULL, t->from);
    return use;
}
