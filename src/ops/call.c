#include "ops/call.h"

#include "ops/form.h"
#include "plan/counted.h"

#include <stdatomic.h>
#include <string.h>

enum { RECENT_NAMES = 64 };

tr_status tr_require_op(const char *name, const char *who, const tr_op **op)
{
    // Searching the table costs a tenth of a small call, so the last match is tried first.
    static const tr_op *_Atomic recent[RECENT_NAMES];
    const tr_op *_Atomic *hint =
        &recent[name && *name ? (size_t)(name[0] + 7 * name[1] + strlen(name)) % RECENT_NAMES : 0];
    *op = atomic_load_explicit(hint, memory_order_relaxed);
    if (name && *op && strcmp(name, (*op)->name) == 0)
        return TR_OK;
    *op = name ? tr_find_op(name) : NULL;
    atomic_store_explicit(hint, *op, memory_order_relaxed);
    if (*op)
        return TR_OK;
    if (name)
        tr_fail(ACL_ERROR_OP_NOT_FOUND, who, "there is no operator \"%.128s\"; see `toprope ops`",
                name);
    else
        tr_fail(TR_NULL_ARGUMENT, who, "the operator's name is null");
    return name ? ACL_ERROR_OP_NOT_FOUND : TR_NULL_ARGUMENT;
}

int tr_output_count(const tr_op *op)
{
    int count = 0;
    for (int i = 0; i < op->params; i++)
        count += tr_member_kind(op->param[i].kind) == TR_PARAM_OUT;
    return count;
}

bool tr_gives_output(const tr_op *op, int place)
{
    for (int i = 0; i < op->params; i++)
        if (tr_member_kind(op->param[i].kind) == TR_PARAM_OUT && place-- == 0)
            return !op->param[i].is_unsupported;
    return false;
}

static bool is_on_side(tr_param_kind kind, bool of_outputs)
{
    return of_outputs ? tr_member_kind(kind) == TR_PARAM_OUT : tr_is_input(kind);
}

// Lists share equally what the single tensors leave over. If optional ones are left off the end,
// each list has one tensor.
static int list_length(const tr_op *op, bool are_outputs, int given)
{
    int lists = 0;
    for (int i = 0; i < op->params; i++) {
        if (!is_on_side(op->param[i].kind, are_outputs))
            continue;
        lists += tr_is_list(op->param[i].kind);
        given -= !tr_is_list(op->param[i].kind);
    }
    return lists && given > lists ? given / lists : 1;
}

TR_INLINE tr_status place_tensors(tr_call *call, bool are_outputs, int given)
{
    const tr_op *op = call->op;
    const char *noun = are_outputs ? "output" : "input";
    tr_status mismatch = are_outputs ? ACL_ERROR_OP_OUTPUT_NOT_MATCH : ACL_ERROR_OP_INPUT_NOT_MATCH;
    int most = are_outputs ? TR_MAX_CALL_OUTPUTS : TR_MAX_CALL_INPUTS;
    if (given < 0 || given > most)
        return tr_fail(mismatch, op->name, "it got %d %ss; allowed: 0 to %d", given, noun, most);
    int next = 0;
    for (int i = 0; i < op->params; i++) {
        const tr_param *param = &op->param[i];
        if (!is_on_side(param->kind, are_outputs))
            continue;
        call->first[i] = next;
        if (tr_is_list(param->kind))
            call->list_length[are_outputs] = list_length(op, are_outputs, given);
        int end = next + (tr_is_list(param->kind) ? call->list_length[are_outputs] : 1);
        if (end > given && !param->is_optional)
            return tr_fail(mismatch, op->name, "%s %s is missing", noun, param->name);
        for (; next < end; next++)
            if (next < given)
                (are_outputs ? call->output_param : call->input_param)[next] = param;
    }
    if (given > next)
        return tr_fail(mismatch, op->name, "it got %d %ss, but has only %d", given, noun, next);
    return TR_OK;
}

tr_status tr_begin_call(tr_call *call, const tr_op *op, int inputs, int outputs)
{
    call->op = op;
    call->inputs = inputs;
    call->outputs = outputs;
    TR_TRY(place_tensors(call, false, inputs));
    return place_tensors(call, true, outputs);
}

static tr_status match_attribute(const tr_op *op, const toprope_attr *attr,
                                 const toprope_attr *given[])
{
    for (int i = 0; i < op->params; i++) {
        if (tr_is_attribute(op->param[i].kind) && strcmp(op->param[i].name, attr->name) == 0) {
            given[i] = attr;
            return TR_OK;
        }
    }
    if (attr->name[0] == '_')
        return TR_OK;
    return tr_fail(ACL_ERROR_OP_ATTR_NOT_MATCH, op->name, "it has no attribute \"%.128s\"",
                   attr->name);
}

static const aclTensor *tensor_at(const aclTensor *tensor, int count, int place)
{
    return place < count && !tr_is_absent(&tensor[place]) ? &tensor[place] : NULL;
}

// `member` has a place for each input, and then for each output.
static tr_value bind_tensors(const tr_call *call, int param, const aclTensor *member[],
                             tr_holder *room)
{
    tr_param_kind kind = call->op->param[param].kind;
    bool is_output = !tr_is_input(kind);
    const aclTensor *side = is_output ? call->output : call->input;
    int count = is_output ? call->outputs : call->inputs, first = call->first[param];
    if (!tr_is_list(kind))
        return (tr_value){.tensor = tensor_at(side, count, first)};
    if (call->op->param[param].is_optional && !tensor_at(side, count, first))
        return (tr_value){.list = NULL};
    member += first + (is_output ? TR_MAX_CALL_INPUTS : 0);
    for (int i = 0; i < call->list_length[is_output]; i++)
        member[i] = tensor_at(side, count, first + i);
    room->list = (aclTensorList){member, (uint64_t)call->list_length[is_output]};
    return (tr_value){.list = &room->list};
}

static tr_status bind_and_plan(tr_plan *p, const tr_call *call, const toprope_attr *given[],
                               tr_arena *arena)
{
    const tr_op *op = call->op;
    tr_value value[TR_MAX_PARAMS];
    tr_holder room[TR_MAX_PARAMS];
    const aclTensor *member[TR_MAX_CALL_INPUTS + TR_MAX_CALL_OUTPUTS];
    for (int i = 0; i < op->params; i++) {
        if (tr_is_attribute(op->param[i].kind))
            TR_TRY(tr_bind_attribute(op, &op->param[i], given[i], &room[i], arena, &value[i]));
        else
            value[i] = bind_tensors(call, i, member, &room[i]);
    }
    TR_TRY(tr_plan_op(p, op, value));
    if (!p->counted)
        return TR_OK;
    tr_status status = tr_refuse_counted(p, TR_INVALID, "by name or in a graph");
    tr_plan_release(p);
    return status;
}

tr_status tr_plan_call(tr_plan *p, const tr_call *call, const toprope_attr *attr, int attrs)
{
    const toprope_attr *given[TR_MAX_PARAMS];
    memset(given, 0, (size_t)call->op->params * sizeof(void *));
    for (int i = 0; i < attrs; i++)
        TR_TRY(match_attribute(call->op, &attr[i], given));
    tr_arena arena;
    tr_arena_init(&arena);
    tr_status status = bind_and_plan(p, call, given, &arena);
    tr_arena_release(&arena);
    return status;
}
