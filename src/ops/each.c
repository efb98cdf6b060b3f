#include "ops/each.h"

#include <stdio.h>
#include <string.h>

static bool is_written_list(tr_param_kind kind)
{
    return kind == TR_PARAM_OUT_LIST || kind == TR_PARAM_INOUT_LIST;
}

// -1 for an argument that is no list, or is absent.
static int length_of(tr_param_kind kind, const tr_arg *arg)
{
    if (is_written_list(kind))
        return arg->outputs.view ? arg->outputs.count : -1;
    return tr_member_kind(kind) != kind && arg->list.view ? arg->list.count : -1;
}

static tr_status find_length(tr_plan *p, const tr_op *op, const tr_arg *arg, int *members)
{
    const char *first = NULL;
    for (int i = 0; i < op->params; i++) {
        int length = length_of(op->param[i].kind, &arg[i]);
        if (length < 0)
            continue;
        if (first && length != *members)
            return tr_refuse(p, "%s has %d members; it must have %d, as %s has", op->param[i].name,
                             length, *members, first);
        first = first ? first : op->param[i].name;
        *members = length;
    }
    return TR_OK;
}

static tr_arg member_of(tr_param_kind kind, const tr_arg *arg, int member)
{
    if (length_of(kind, arg) < 0)
        return *arg;
    return (tr_arg){.view = is_written_list(kind) ? arg->outputs.view[member]
                                                  : (tr_view *)&arg->list.view[member]};
}

// A member's planner knows the names of the lists, but not its own place in them.
static tr_status blame_member(tr_plan *p, tr_status status, int member)
{
    char cause[256];
    const char *text = strstr(tr_last_cause(), ": ");
    snprintf(cause, sizeof cause, "%s", text ? text + 2 : "");
    return tr_fail(status, p->name, "member %d: %s", member, cause);
}

tr_status tr_plan_each(tr_plan *p, const tr_op *op, const tr_arg *arg)
{
    int members = 0;
    TR_TRY(find_length(p, op, arg, &members));
    tr_arg own[TR_MAX_PARAMS + 2];
    own[op->params + 1].integer = members;
    for (int member = 0; member < members; member++) {
        for (int i = 0; i < op->params; i++)
            own[i] = member_of(op->param[i].kind, &arg[i], member);
        own[op->params].integer = member;
        tr_status status = op->plan(p, own);
        if (status != TR_OK)
            return status == TR_INVALID ? blame_member(p, status, member) : status;
    }
    return TR_OK;
}
