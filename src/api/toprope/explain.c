// Shape inference and tiling with no data.
#include "toprope/explain.h"

#include "backend/cpu/pool.h"
#include "ops/call.h"
#include "ops/form.h"
#include "plan/fuse.h"
#include "plan/summary.h"

static tr_status bind_input(tr_call *call, int i, const toprope_tensor *form)
{
    const char *who = call->op->name;
    const tr_param *param = call->input_param[i];
    aclTensor *tensor = &call->input[i];
    bool is_absent = form->dtype == ACL_DT_UNDEFINED && form->rank == TOPROPE_ANY;
    *tensor = is_absent ? tr_absent() : tr_describe_form(form);
    TR_TRY(tr_check_known(tensor, who, param->name));
    tensor->on_host = param->kind == TR_PARAM_VALUE && form->data;
    if (!tensor->on_host || tensor->rank > TR_MAX_RANK)
        return TR_OK;
    return tr_check_buffer(&tensor->view, form->data, form->bytes, who, "input", param->name);
}

static tr_status bind(tr_call *call, const toprope_call *given, const char *who)
{
    if (!given || (given->input_count && !given->inputs) ||
        (given->output_count && !given->outputs)) {
        tr_fail(TR_NULL_ARGUMENT, who, "call, its inputs or its outputs are null");
        return TR_NULL_ARGUMENT;
    }
    const tr_op *op;
    TR_TRY(tr_require_op(given->op, who, &op));
    TR_TRY(tr_check_attrs(given->attrs, given->attr_count, op->name));
    TR_TRY(tr_begin_call(call, op, given->input_count, given->output_count));
    for (int i = 0; i < given->input_count; i++)
        TR_TRY(bind_input(call, i, &given->inputs[i]));
    for (int i = 0; i < given->output_count; i++) {
        const toprope_tensor *form = &given->outputs[i];
        call->output[i] = tr_describe_form(form);
        call->output[i].is_inferred |= form->dtype == ACL_DT_UNDEFINED;
        if (call->output[i].is_inferred)
            TR_TRY(tr_check_form(form, true, op->name, "output", call->output_param[i]->name));
    }
    return TR_OK;
}

static tr_status complete_outputs(const tr_call *call, toprope_tensor *outputs)
{
    for (int i = 0; i < call->outputs; i++)
        TR_TRY(tr_check_inferred(&call->output[i], &outputs[i], call->op->name,
                                 call->output_param[i]->name));
    for (int i = 0; i < call->outputs; i++) {
        tr_set_form(&outputs[i], &call->output[i].view);
        outputs[i].bytes = tr_dense_bytes(&call->output[i].view);
    }
    return TR_OK;
}

// There is a plan to release only if this succeeds.
static tr_status plan(tr_plan *p, const toprope_call *given, const char *who)
{
    tr_call call;
    TR_TRY(bind(&call, given, who));
    TR_TRY(tr_plan_call(p, &call, given->attrs, given->attr_count));
    tr_status status = complete_outputs(&call, given->outputs);
    if (status != TR_OK)
        tr_plan_release(p);
    return status;
}

aclError toprope_infer(const toprope_call *call)
{
    tr_plan p;
    TR_TRY(plan(&p, call, __func__));
    tr_plan_release(&p);
    return TR_OK;
}

aclError toprope_tile(const toprope_call *call, int cores, toprope_step *steps, int capacity,
                      int *count)
{
    TR_REQUIRE(TR_NULL_ARGUMENT, count);
    *count = 0;
    if (capacity > 0)
        TR_REQUIRE(TR_NULL_ARGUMENT, steps);
    if (cores < 0 || cores > TR_MAX_THREADS)
        return tr_fail(TR_INVALID, __func__, "cores is %d; allowed: 0 to %d", cores,
                       TR_MAX_THREADS);
    tr_plan p;
    TR_TRY(plan(&p, call, __func__));
    tr_status status = tr_fuse_call(&p);
    for (const tr_step *step = p.first; status == TR_OK && step; step = step->next, ++*count)
        if (*count < capacity)
            steps[*count] = tr_summarise(step, cores ? cores : tr_pool_threads());
    tr_plan_release(&p);
    return status;
}
