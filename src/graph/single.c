#include "graph/single.h"

#include "core/recycler.h"
#include "plan/fuse.h"
#include "runtime/fetch.h"
#include "runtime/launch.h"
#include "runtime/regions.h"

#include <inttypes.h>

// A missing buffer is an empty one.
TR_INLINE tr_status find_buffer(const tr_single_tensors *tensors, int i, const char *who,
                                const char *name, aclDataBuffer *buffer)
{
    const aclDataBuffer *given = tensors->buffer ? tensors->buffer[i] : NULL;
    if (given)
        TR_TRY(tr_check_handle(TR_HANDLE_DATA_BUFFER, given, who, name));
    *buffer = given ? *given : (aclDataBuffer){NULL, 0};
    return TR_OK;
}

TR_INLINE tr_status describe(const tr_single_tensors *tensors, int i, const char *who,
                             const char *name, aclTensor *tensor)
{
    const aclTensorDesc *desc = tensors->desc ? tensors->desc[i] : NULL;
    if (!desc) {
        *tensor = tr_absent();
        return TR_OK;
    }
    TR_TRY(tr_check_handle(TR_HANDLE_TENSOR_DESC, desc, who, name));
    *tensor = desc->tensor;
    int64_t count;
    if (desc->stored_count >= 0 && tensor->rank <= TR_MAX_RANK &&
        tr_checked_count(&tensor->view, &count) && count != desc->stored_count)
        return tr_fail(TR_INVALID, who,
                       "%s has shape %s, but its stored shape holds %" PRId64 " elements", name,
                       tr_shape_text(&tensor->view).text, desc->stored_count);
    return TR_OK;
}

// Brings a device tensor of one value into `room`. Planning refuses a tensor of any other shape.
static tr_status fetch_value(const tr_single *s, aclTensor *tensor, const char *who,
                             const char *name, aclScalar *room)
{
    size_t bytes = tr_dense_bytes(&tensor->view);
    bool infers = s->mode == TR_SINGLE_INFER;
    if (bytes != (size_t)tr_dtype_size(tensor->view.dtype))
        return TR_OK;
    tensor->on_host = true;
    // Callers of aclopInferShape have no stream, and often do not mark host memory as such.
    if (infers && !tr_is_known(tensor->data))
        return TR_OK;
    TR_TRY(tr_fetch(room->value, tensor->data, bytes, infers ? NULL : &s->stream, who, name));
    tensor->data = room->value;
    return TR_OK;
}

// Planning reads the data of tensors on the host, so their buffers are checked before it.
static tr_status bind_input(const tr_single *s, tr_call *call, int i, aclScalar *room)
{
    const char *who = call->op->name;
    const tr_param *param = call->input_param[i];
    aclTensor *tensor = &call->input[i];
    TR_TRY(describe(&s->in, i, who, param->name, tensor));
    TR_TRY(tr_check_known(tensor, who, param->name));
    bool is_value = param->kind == TR_PARAM_VALUE;
    if (tensor->view.dtype == TR_NO_DTYPE || tr_is_absent(tensor) || tensor->rank > TR_MAX_RANK ||
        (s->mode == TR_SINGLE_INFER && !is_value))
        return TR_OK;

    const aclTensorDesc *desc = s->in.desc[i];
    aclDataBuffer buffer = {desc->constant, desc->constant_bytes};
    if (!desc->constant)
        TR_TRY(find_buffer(&s->in, i, who, param->name, &buffer));
    TR_TRY(tr_check_buffer(&tensor->view, buffer.data, buffer.size, who, "input", param->name));
    tensor->data = buffer.data;
    tensor->on_host =
        (desc->constant || desc->is_on_host) && tr_member_kind(param->kind) != TR_PARAM_INOUT;
    return is_value && !tensor->on_host ? fetch_value(s, tensor, who, param->name, room) : TR_OK;
}

static tr_status bind_output(const tr_single *s, tr_call *call, int i, aclDataBuffer *buffer)
{
    const char *name = call->output_param[i]->name;
    aclTensor *tensor = &call->output[i];
    TR_TRY(describe(&s->out, i, call->op->name, name, tensor));
    TR_TRY(find_buffer(&s->out, i, call->op->name, name, buffer));
    if (s->mode == TR_SINGLE_INFER && s->out.desc && s->out.desc[i])
        *tensor = tr_describe_form(&(toprope_tensor)TOPROPE_UNKNOWN);
    tensor->data = buffer->data;
    return TR_OK;
}

// Holds an inferred output to what its description did say.
static tr_status check_inferred(const aclTensor *output, const aclTensor *given, const char *who,
                                const char *name)
{
    toprope_tensor form = {.dtype = given->data_type, .rank = (int)given->rank};
    memcpy(form.dims, given->view.shape, sizeof form.dims);
    return tr_check_inferred(output, &form, who, name);
}

static tr_status launch(const tr_single *s, const tr_call *call, const aclDataBuffer *out,
                        tr_plan *p)
{
    for (int i = 0; i < call->outputs; i++) {
        const aclTensor *tensor = &call->output[i];
        const char *name = call->output_param[i]->name;
        if (tr_is_absent(tensor))
            continue;
        if (tensor->is_inferred)
            TR_TRY(check_inferred(tensor, &s->out.desc[i]->tensor, p->name, name));
        TR_TRY(tr_check_buffer(&tensor->view, out[i].data, out[i].size, p->name, "output", name));
    }
    TR_TRY(tr_fuse_call(p));
    return tr_launch(p, NULL, s->stream);
}

static void describe_outputs(const tr_single *s, const tr_call *call)
{
    for (int i = 0; i < call->outputs; i++) {
        const aclTensor *tensor = &call->output[i];
        if (tensor->is_inferred)
            tr_shape_desc((aclTensorDesc *)s->out.desc[i], tensor->data_type, tensor->view.rank,
                          tensor->view.shape);
    }
}

tr_status tr_call_single(const tr_single *s, const char *who)
{
    const tr_op *op;
    TR_TRY(tr_require_op(s->op, who, &op));
    if (s->attr)
        TR_TRY(tr_check_handle(TR_HANDLE_OP_ATTR, s->attr, op->name, "attr"));
    tr_call call;
    TR_TRY(tr_begin_call(&call, op, s->in.count, s->out.count));
    aclScalar fetched[TR_MAX_CALL_INPUTS];
    for (int i = 0; i < call.inputs; i++)
        TR_TRY(bind_input(s, &call, i, &fetched[i]));
    aclDataBuffer out[TR_MAX_CALL_OUTPUTS];
    for (int i = 0; i < call.outputs; i++)
        TR_TRY(bind_output(s, &call, i, &out[i]));

    tr_plan plan;
    TR_TRY(
        tr_plan_call(&plan, &call, s->attr ? s->attr->attr : NULL, s->attr ? s->attr->count : 0));
    tr_status status = s->mode == TR_SINGLE_INFER ? TR_OK : launch(s, &call, out, &plan);
    tr_plan_release(&plan);
    if (status == TR_OK && s->mode != TR_SINGLE_RUN)
        describe_outputs(s, &call);
    return status;
}
