// The functions of toprope/types.h.
#include "toprope/types.h"

#include "ops/call.h"
#include "ops/form.h"

#include <string.h>

aclError toprope_measure(toprope_tensor *tensor)
{
    TR_REQUIRE(TR_NULL_ARGUMENT, tensor);
    TR_TRY(tr_check_form(tensor, false, __func__, "the", "tensor"));
    aclTensor described = tr_describe_form(tensor);
    tensor->bytes = tr_dense_bytes(&described.view);
    return TR_OK;
}

static tr_status find_tensor(const char *op_name, const char *name, bool is_output, int *index,
                             const char *who)
{
    const tr_op *op;
    TR_TRY(tr_require_op(op_name, who, &op));
    if (!name || !index)
        return tr_fail(TR_NULL_ARGUMENT, who, "%s is null", name ? "index" : "name");
    *index = 0;
    for (const tr_param *param = op->param; param < op->param + op->params; param++) {
        if (is_output ? tr_member_kind(param->kind) != TR_PARAM_OUT : !tr_is_input(param->kind))
            continue;
        if (strcmp(param->name, name) == 0)
            return TR_OK;
        ++*index;
    }
    return tr_fail(is_output ? ACL_ERROR_OP_OUTPUT_NOT_MATCH : ACL_ERROR_OP_INPUT_NOT_MATCH,
                   op->name, "it has no %s \"%.128s\"", is_output ? "output" : "input", name);
}

aclError toprope_input_index(const char *op, const char *name, int *index)
{
    return find_tensor(op, name, false, index, __func__);
}

aclError toprope_output_index(const char *op, const char *name, int *index)
{
    return find_tensor(op, name, true, index, __func__);
}

const char *toprope_recent_error(void)
{
    return tr_take_error();
}

aclError toprope_report_error(aclError status, const char *who, const char *text)
{
    return tr_fail(status, who ? who : __func__, "%s", text ? text : "");
}
