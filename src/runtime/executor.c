#include "runtime/executor.h"

#include "core/recycler.h"
#include "plan/fuse.h"
#include "runtime/launch.h"
#include "runtime/watch.h"

// A null descriptor passes: whether one is allowed is for planning to say.
static tr_status check_descriptor(tr_handle_kind kind, const void *descriptor, const tr_op *op,
                                  const tr_param *param)
{
    return descriptor ? tr_check_handle(kind, descriptor, op->name, param->name) : TR_OK;
}

static tr_status check_argument(const tr_op *op, const tr_param *param, tr_value value)
{
    if (tr_is_tensor(param->kind))
        return check_descriptor(TR_HANDLE_TENSOR, value.tensor, op, param);
    if (param->kind == TR_PARAM_SCALAR)
        return check_descriptor(TR_HANDLE_SCALAR, value.scalar, op, param);
    if (param->kind == TR_PARAM_INTS)
        return check_descriptor(TR_HANDLE_INT_ARRAY, value.ints, op, param);
    if (param->kind == TR_PARAM_BOOLS)
        return check_descriptor(TR_HANDLE_BOOL_ARRAY, value.bools, op, param);
    if (param->kind == TR_PARAM_FLOATS)
        return check_descriptor(TR_HANDLE_FLOAT_ARRAY, value.floats, op, param);
    if (param->kind == TR_PARAM_SCALARS && value.scalars) {
        TR_TRY(check_descriptor(TR_HANDLE_SCALAR_LIST, value.scalars, op, param));
        for (uint64_t i = 0; i < value.scalars->size; i++)
            TR_TRY(check_descriptor(TR_HANDLE_SCALAR, value.scalars->value[i], op, param));
    }
    if (tr_is_list(param->kind) && value.list) {
        TR_TRY(check_descriptor(TR_HANDLE_TENSOR_LIST, value.list, op, param));
        for (uint64_t i = 0; i < value.list->size; i++)
            TR_TRY(check_descriptor(TR_HANDLE_TENSOR, value.list->value[i], op, param));
    }
    return TR_OK;
}

static void note_counted(aclOpExecutor *executor, const tr_value *value)
{
    const tr_plan *p = &executor->plan;
    for (int k = 0; p->counted && k < p->counted->outputs; k++) {
        const aclTensor *tensor = value[p->slot[p->counted->output[k].out.slot]->parameter].tensor;
        executor->counted[k].tensor = (aclTensor *)tensor;
        executor->counted[k].serial = tr_cell_of(tensor)->serial;
    }
}

// Gives the descriptors of counted outputs their final shapes, but for those that the client has
// since destroyed, or set up for another tensor.
static void report_counted(const aclOpExecutor *executor)
{
    const tr_counted *counted = executor->plan.counted;
    for (int k = 0; counted && k < counted->outputs; k++) {
        aclTensor *tensor = executor->counted[k].tensor;
        if (!tr_is_live(TR_HANDLE_TENSOR, tensor) ||
            tr_cell_of(tensor)->serial != executor->counted[k].serial)
            continue;
        tr_view shrunk = tr_counted_view(counted, k);
        shrunk.slot = TR_NO_SLOT;
        tensor->view = shrunk;
        tensor->rank = (uint64_t)shrunk.rank;
    }
}

// There is a plan to release only if this succeeds.
static tr_status plan_and_fuse(tr_plan *p, const tr_op *op, const tr_value *value)
{
    TR_TRY(tr_plan_op(p, op, value));
    tr_status status = tr_fuse_call(p);
    if (status != TR_OK)
        tr_plan_release(p);
    return status;
}

tr_status tr_prepare(const tr_op *op, const tr_value *value, uint64_t *workspace_size,
                     aclOpExecutor **executor)
{
    if (!workspace_size || !executor)
        return tr_fail(TR_NULL_ARGUMENT, op->name, "%s is null",
                       workspace_size ? "executor" : "workspaceSize");
    for (int i = 0; i < op->params; i++)
        TR_TRY(check_argument(op, &op->param[i], value[i]));

    aclOpExecutor *made = tr_new_handle(TR_HANDLE_EXECUTOR, sizeof *made, op->name);
    if (!made)
        return TR_NO_MEMORY;
    tr_status status = plan_and_fuse(&made->plan, op, value);
    if (status != TR_OK) {
        tr_free_handle(TR_HANDLE_EXECUTOR, made);
        return status;
    }
    made->op = op;
    made->is_repeatable = false;
    note_counted(made, value);
    *workspace_size = tr_watching ? tr_watching->workspace_bytes : 0;
    *executor = made;
    return TR_OK;
}

tr_status tr_execute(void *workspace, uint64_t workspace_size, aclOpExecutor *executor,
                     aclrtStream stream, const tr_op *op)
{
    TR_TRY(tr_check_handle(TR_HANDLE_EXECUTOR, executor, op->name, "executor"));
    if (executor->op != op)
        return tr_fail(TR_INVALID, op->name, "executor was made by %sGetWorkspaceSize",
                       executor->op->name);
    if (tr_watching)
        tr_watching->offered(&executor->plan, workspace, workspace_size);
    tr_status status = tr_launch(&executor->plan, NULL, stream);
    if (status == TR_OK)
        report_counted(executor);
    if (!executor->is_repeatable)
        tr_destroy_executor(executor);
    return status;
}

void tr_destroy_executor(aclOpExecutor *executor)
{
    tr_plan_release(&executor->plan);
    tr_free_handle(TR_HANDLE_EXECUTOR, executor);
}

static bool is_in_group(tr_param_kind kind, tr_tensor_group group)
{
    if (group == TR_OUTPUT_TENSORS)
        return kind == TR_PARAM_OUT || kind == TR_PARAM_INOUT;
    if (kind == TR_PARAM_OUT)
        return group == TR_ALL_TENSORS;
    return tr_is_tensor(kind);
}

// The parameter that is the group's tensor `index`, or -1.
static int find_parameter(const tr_op *op, tr_tensor_group group, size_t index)
{
    for (int i = 0; i < op->params; i++)
        if (is_in_group(tr_member_kind(op->param[i].kind), group) && index-- == 0)
            return i;
    return -1;
}

// A plan's slots are those of its arguments, in order, and then others with no parameter.
static tr_slot *find_slot(const tr_plan *p, int parameter, size_t member)
{
    int first = 0;
    for (int end = p->slots; first < end;) {
        int middle = first + (end - first) / 2;
        if (p->slot[middle]->parameter >= 0 && p->slot[middle]->parameter < parameter)
            first = middle + 1;
        else
            end = middle;
    }
    tr_slot *slot = member < (size_t)(p->slots - first) ? p->slot[first + member] : NULL;
    return slot && slot->kind == TR_SLOT_ARGUMENT && slot->parameter == parameter ? slot : NULL;
}

tr_status tr_rebind(aclOpExecutor *executor, tr_tensor_group group, size_t index,
                    const size_t *member, void *data, const char *who)
{
    static const char *const group_names[] = {"tensor", "input", "output"};
    const tr_op *op = executor->op;
    int parameter = find_parameter(op, group, index);
    if (parameter < 0)
        return tr_fail(TR_INVALID, who, "%s has no %s %zu", op->name, group_names[group], index);
    const char *name = op->param[parameter].name;
    if (tr_is_list(op->param[parameter].kind) != (member != NULL))
        return tr_fail(TR_INVALID, who, "%s of %s is %s list", name, op->name,
                       member ? "not a" : "a");

    tr_slot *slot = find_slot(&executor->plan, parameter, member ? *member : 0);
    if (slot) {
        slot->data = data;
        return TR_OK;
    }
    if (member)
        return tr_fail(TR_INVALID, who, "%s of %s has no member %zu", name, op->name, *member);
    return data ? tr_fail(TR_INVALID, who, "%s of %s was absent, so it takes no address", name,
                          op->name)
                : TR_OK;
}
