// An operator called by name. Tensors go by position, and the other arguments are attributes.
#include "judge/execute.h"
#include "judge/route.h"

typedef struct {
    const aclTensorDesc *desc[TR_MAX_PARAMS];
    aclDataBuffer *buffer[TR_MAX_PARAMS];
    int count;
} side;

static void add_absent(side *to, const tr_param *param)
{
    to->desc[to->count] = param->is_optional ? tr_acl.aclCreateTensorDesc(ACL_DT_UNDEFINED, 0, NULL,
                                                                          ACL_FORMAT_UNDEFINED)
                                             : NULL;
    to->buffer[to->count++] = tr_acl.aclCreateDataBuffer(NULL, 0);
}

static void add_tensor(const tr_attempt *call, side *to, const tr_operand *operand)
{
    const tr_tensor_spec *spec = operand->spec;
    aclTensorDesc *desc = tr_acl.aclCreateTensorDesc(tr_dtype_to_acl(spec->dtype), spec->rank,
                                                     spec->shape, ACL_FORMAT_ND);
    if (desc && spec->rank == 0 && spec->storage == 1)
        tr_acl.aclSetTensorShape(desc, 1, &spec->storage);
    void *data = call->device[operand->storage];
    size_t bytes = (size_t)tr_storage_bytes(call->scene->c, tr_storage_owner(call->scene->c, spec));
    if (desc && tr_is_on_host(call->scene, operand)) {
        data = operand->input;
        tr_acl.aclSetTensorConst(desc, data, bytes);
        tr_acl.aclSetTensorPlaceMent(desc, ACL_MEMTYPE_HOST);
    }
    to->desc[to->count] = desc;
    to->buffer[to->count++] = tr_acl.aclCreateDataBuffer(data, bytes);
}

static void set_attribute(aclopAttr *attr, const tr_attempt *call, int param)
{
    const char *name = call->scene->c->op->param[param].name;
    tr_spec spec;
    tr_param_kind kind = tr_as_attribute(call->scene->c, param, &spec);
    if (kind == TR_PARAM_BOOL)
        tr_acl.aclopSetAttrBool(attr, name, (uint8_t)spec.integer);
    else if (kind == TR_PARAM_REAL)
        tr_acl.aclopSetAttrFloat(attr, name, (float)spec.real);
    else if (kind == TR_PARAM_STRING)
        tr_acl.aclopSetAttrString(attr, name, spec.string);
    else if (kind == TR_PARAM_INTS)
        tr_acl.aclopSetAttrListInt(attr, name, (int)spec.ints.count, spec.ints.value);
    else if (kind == TR_PARAM_FLOATS)
        tr_acl.aclopSetAttrListFloat(attr, name, (int)spec.floats.count, spec.floats.value);
    else
        tr_acl.aclopSetAttrInt(attr, name,
                               kind == TR_PARAM_DTYPE ? call->value[param].integer : spec.integer);
}

static void release(const side *of)
{
    for (int i = 0; i < of->count; i++) {
        if (of->desc[i])
            tr_acl.aclDestroyTensorDesc(of->desc[i]);
        tr_acl.aclDestroyDataBuffer(of->buffer[i]);
    }
}

void tr_call_direct(const tr_attempt *call)
{
    const tr_scene *scene = call->scene;
    const tr_op *op = scene->c->op;
    side in = {0}, out = {0};
    aclopAttr *attr = tr_acl.aclopCreateAttr();
    for (int i = 0; i < op->params; i++) {
        const tr_spec *spec = &scene->c->spec[i];
        side *to = op->param[i].kind == TR_PARAM_OUT ? &out : &in;
        bool is_tensor = tr_is_tensor(op->param[i].kind);
        if (is_tensor && spec->state == TR_GIVEN)
            add_tensor(call, to, &scene->operand[scene->first_operand[i]]);
        else if (is_tensor)
            add_absent(to, &op->param[i]);
        else if (spec->state == TR_GIVEN)
            set_attribute(attr, call, i);
    }
    tr_enter_stage(TR_STAGE_EXECUTION);
    tr_note_status(call, "aclopCompileAndExecute",
                   tr_acl.aclopCompileAndExecute(op->name, in.count, in.desc,
                                                 (const aclDataBuffer *const *)in.buffer, out.count,
                                                 out.desc, out.buffer, attr, ACL_ENGINE_SYS,
                                                 ACL_COMPILE_SYS, NULL, call->stream));
    tr_finish_call(call);
    release(&in);
    release(&out);
    tr_acl.aclopDestroyAttr(attr);
}
