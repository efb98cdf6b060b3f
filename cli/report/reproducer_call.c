// The call itself in a reproducer, on each route.
#include "report/finding.h"

#include "judge/route.h"

#include <inttypes.h>
#include <math.h>

void tr_write_c_string(FILE *file, const char *text)
{
    fputc('"', file);
    // '*' and '?' would let text end a comment or make a trigraph.
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at == '"' || *at == '\\' || *at == '*' || *at == '?')
            fprintf(file, "\\%03o", *at);
        else
            fputc(*at, file);
    fputc('"', file);
}

void tr_write_c_real(FILE *file, double value)
{
    if (isfinite(value))
        fprintf(file, "%.17g", value);
    else
        fputs(isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY", file);
}

const char *tr_c_dtype(tr_dtype dtype)
{
    static const char *const names[TR_DTYPE_COUNT] = {
        [TR_BOOL] = "ACL_BOOL",   [TR_U8] = "ACL_UINT8",      [TR_I8] = "ACL_INT8",
        [TR_U16] = "ACL_UINT16",  [TR_I16] = "ACL_INT16",     [TR_U32] = "ACL_UINT32",
        [TR_I32] = "ACL_INT32",   [TR_U64] = "ACL_UINT64",    [TR_I64] = "ACL_INT64",
        [TR_F16] = "ACL_FLOAT16", [TR_BF16] = "ACL_BF16",     [TR_F32] = "ACL_FLOAT",
        [TR_F64] = "ACL_DOUBLE",  [TR_C64] = "ACL_COMPLEX64", [TR_C128] = "ACL_COMPLEX128",
        [TR_I4] = "ACL_INT4",
    };
    return names[dtype];
}

static void write_integer(FILE *file, int64_t value)
{
    if (value == INT64_MIN)
        fputs("INT64_MIN", file);
    else
        fprintf(file, "%" PRId64, value);
}

static void write_array(FILE *file, const int64_t *value, int64_t count)
{
    fputs("(int64_t[]){", file);
    for (int64_t i = 0; i < tr_max64(count, 1); i++) {
        fputs(i ? ", " : "", file);
        write_integer(file, count ? value[i] : 0);
    }
    fputc('}', file);
}

static int64_t length_of(const tr_spec *array)
{
    return array->ints.count + array->floats.count;
}

// The items of any array parameter.
static void write_items(FILE *file, tr_param_kind kind, const tr_spec *spec)
{
    if (kind == TR_PARAM_INTS) {
        write_array(file, spec->ints.value, spec->ints.count);
        return;
    }
    fputs(kind == TR_PARAM_BOOLS ? "(bool[]){" : "(float[]){", file);
    for (int64_t i = 0; i < length_of(spec); i++) {
        fputs(i ? ", " : "", file);
        tr_write_c_real(file, kind == TR_PARAM_BOOLS ? (double)spec->ints.value[i]
                                                     : spec->floats.value[i]);
    }
    fputs(length_of(spec) ? "}" : "0}", file);
}

static void write_tensor(FILE *file, const tr_scene *scene, const tr_operand *operand)
{
    const tr_tensor_spec *spec = operand->spec;
    int64_t stride[TR_SPEC_RANK], storage[TR_SPEC_RANK];
    tr_spec_strides(spec, stride);
    int storage_rank = tr_storage_shape(scene->c, spec, storage);
    fputs("aclCreateTensor(", file);
    write_array(file, spec->shape, spec->rank);
    fprintf(file, ", %d, %s,\n            ", spec->rank, tr_c_dtype(spec->dtype));
    write_array(file, stride, spec->rank);
    fputs(", ", file);
    write_integer(file, spec->offset);
    fputs(", ACL_FORMAT_ND, ", file);
    write_array(file, storage, storage_rank);
    fprintf(file, ", %d, storages[%d].data)", storage_rank, operand->storage);
}

static void write_scalar(FILE *file, const tr_tensor_spec *scalar)
{
    uint64_t words[TR_MAX_ELEMENT_SIZE / sizeof(uint64_t)] = {0};
    tr_write(scalar->dtype, words, scalar->data.value[0]);
    fprintf(file, "aclCreateScalar((uint64_t[]){0x%" PRIx64 ", 0x%" PRIx64 "}, %s)", words[0],
            words[1], tr_c_dtype(scalar->dtype));
}

static void write_attribute(FILE *file, tr_param_kind kind, const tr_spec *spec)
{
    if (kind == TR_PARAM_REAL)
        tr_write_c_real(file, spec->real);
    else if (kind == TR_PARAM_DTYPE)
        fputs(tr_c_dtype((tr_dtype)spec->integer), file);
    else if (kind == TR_PARAM_STRING)
        tr_write_c_string(file, spec->string);
    else
        write_integer(file, spec->integer);
}

static void write_argument(FILE *file, const tr_scene *scene, int param)
{
    const tr_spec *spec = &scene->c->spec[param];
    const tr_operand *operand = &scene->operand[scene->first_operand[param]];
    tr_param_kind kind = scene->c->op->param[param].kind;
    if (spec->state != TR_GIVEN) {
        fputs("NULL", file);
    } else if (tr_is_tensor(kind)) {
        write_tensor(file, scene, operand);
    } else if (tr_member_kind(kind) != kind) {
        const char *type = tr_is_list(kind) ? "Tensor" : "Scalar";
        fprintf(file, "aclCreate%sList((const acl%s *[]){", type, type);
        for (int i = 0; i < spec->tensors; i++) {
            if (tr_is_list(kind))
                write_tensor(file, scene, operand + i);
            else
                write_scalar(file, &spec->tensor[i]);
            fputs(",\n            ", file);
        }
        fprintf(file, "NULL}, %d)", spec->tensors);
    } else if (kind == TR_PARAM_SCALAR) {
        write_scalar(file, spec->tensor);
    } else if (tr_is_array(kind)) {
        fprintf(file, "aclCreate%sArray(",
                kind == TR_PARAM_INTS    ? "Int"
                : kind == TR_PARAM_BOOLS ? "Bool"
                                         : "Float");
        write_items(file, kind, spec);
        fprintf(file, ", %" PRId64 ")", length_of(spec));
    } else {
        write_attribute(file, kind, spec);
    }
}

static void write_aclnn_call(FILE *file, const tr_scene *scene)
{
    const tr_op *op = scene->c->op;
    fprintf(file,
            "    uint64_t workspace_size = 0;\n    aclOpExecutor *executor = NULL;\n"
            "    void *workspace = NULL;\n    aclError status = %sGetWorkspaceSize(\n",
            op->name);
    for (int i = 0; i < op->params; i++) {
        fprintf(file, "        /* %s */ ", op->param[i].name);
        write_argument(file, scene, i);
        fputs(",\n", file);
    }
    fprintf(file,
            "        &workspace_size, &executor);\n    if (status == 0 && workspace_size)\n"
            "        NEED(aclrtMalloc(&workspace, workspace_size, ACL_MEM_MALLOC_HUGE_FIRST));\n"
            "    if (status == 0)\n"
            "        status = %s(workspace, workspace_size, executor, stream);\n",
            op->name);
}

static void write_direct_tensor(FILE *file, const tr_scene *scene, int param)
{
    const tr_operand *operand = &scene->operand[scene->first_operand[param]];
    const char *side = scene->c->op->param[param].kind == TR_PARAM_OUT ? "out" : "in";
    if (scene->c->spec[param].state != TR_GIVEN) {
        fprintf(file, "    %s[%ss] = %s;\n    %s_data[%ss++] = aclCreateDataBuffer(NULL, 0);\n",
                side, side,
                scene->c->op->param[param].is_optional
                    ? "aclCreateTensorDesc(ACL_DT_UNDEFINED, 0, NULL, ACL_FORMAT_UNDEFINED)"
                    : "NULL",
                side, side);
        return;
    }
    const tr_tensor_spec *spec = operand->spec;
    int at = operand->storage;
    bool is_on_host = tr_is_on_host(scene, operand);
    fprintf(file, "    %s[%ss] = aclCreateTensorDesc(%s, %d, ", side, side, tr_c_dtype(spec->dtype),
            spec->rank);
    write_array(file, spec->shape, spec->rank);
    fputs(", ACL_FORMAT_ND);\n", file);
    if (spec->rank == 0 && spec->storage == 1)
        fprintf(file, "    aclSetTensorShape(%s[%ss], 1, (int64_t[]){1});\n", side, side);
    if (is_on_host)
        fprintf(file,
                "    aclSetTensorConst(in[ins], (void *)storages[%d].before, storages[%d].size);\n"
                "    aclSetTensorPlaceMent(in[ins], ACL_MEMTYPE_HOST);\n",
                at, at);
    fprintf(
        file,
        "    %s_data[%ss++] = aclCreateDataBuffer((void *)storages[%d].%s, storages[%d].size);\n",
        side, side, at, is_on_host ? "before" : "data", at);
}

static void write_attribute_value(FILE *file, tr_param_kind kind, const tr_spec *spec)
{
    if (!tr_is_array(kind)) {
        write_attribute(file, kind, spec);
        return;
    }
    fprintf(file, "%" PRId64 ", ", length_of(spec));
    write_items(file, kind, spec);
}

static void write_direct_call(FILE *file, const tr_scene *scene)
{
    static const char *const setters[] = {
        [TR_PARAM_INTS] = "ListInt", [TR_PARAM_FLOATS] = "ListFloat", [TR_PARAM_INT] = "Int",
        [TR_PARAM_BOOL] = "Bool",    [TR_PARAM_REAL] = "Float",       [TR_PARAM_DTYPE] = "Int",
        [TR_PARAM_STRING] = "String"};
    const tr_op *op = scene->c->op;
    fprintf(file,
            "    aclTensorDesc *in[%d], *out[%d];\n    aclDataBuffer *in_data[%d], *out_data[%d];\n"
            "    int ins = 0, outs = 0;\n    aclopAttr *attr = aclopCreateAttr();\n",
            op->params, op->params, op->params, op->params);
    for (int i = 0; i < op->params; i++) {
        fprintf(file, "    /* %s */\n", op->param[i].name);
        if (tr_is_tensor(op->param[i].kind)) {
            write_direct_tensor(file, scene, i);
        } else if (scene->c->spec[i].state == TR_GIVEN) {
            tr_spec spec;
            tr_param_kind kind = tr_as_attribute(scene->c, i, &spec);
            fprintf(file, "    aclopSetAttr%s(attr, \"%s\", ", setters[kind], op->param[i].name);
            write_attribute_value(file, kind, &spec);
            fputs(");\n", file);
        }
    }
    fprintf(
        file,
        "    aclError status = aclopCompileAndExecute(\n        \"%s\", ins, (const aclTensorDesc "
        "*const *)in, (const aclDataBuffer *const *)in_data,\n        outs, (const aclTensorDesc "
        "*const *)out, out_data, attr, ACL_ENGINE_SYS, ACL_COMPILE_SYS,\n        NULL, stream);\n",
        op->name);
}

static void write_graph_tensor(FILE *file, const tr_scene *scene, int param)
{
    const tr_operand *operand = &scene->operand[scene->first_operand[param]];
    const char *name = scene->c->op->param[param].name;
    bool is_on_host = tr_is_on_host(scene, operand);
    fprintf(file, "    tensor = (toprope_tensor){%s, %d, {", tr_c_dtype(operand->spec->dtype),
            operand->spec->rank);
    for (int axis = 0; axis < tr_min64(tr_max64(operand->spec->rank, 1), TR_MAX_RANK); axis++)
        fprintf(file, "%s%" PRId64, axis ? ", " : "", operand->spec->shape[axis]);
    fprintf(file, "}, (void *)storages[%d].%s, %" PRId64 "};\n", operand->storage,
            is_on_host ? "before" : "data", operand->bytes);
    if (operand->kind == TR_PARAM_OUT)
        fprintf(file,
                "    result[results++] = tensor;\n"
                "    status = status ? status : toprope_graph_add_output(graph, \"node:%d\");\n",
                tr_output_place(scene->c->op, param));
    else
        fprintf(file,
                "%s    source[sources++] = \"%s\";\n"
                "    status = status ? status : toprope_graph_add_%s(graph, \"%s\", &tensor);\n",
                is_on_host ? "" : "    feed[feeds++] = tensor;\n", name,
                is_on_host ? "constant" : "input", name);
}

static void write_graph_attribute(FILE *file, const tr_case *c, int param)
{
    tr_spec spec;
    tr_param_kind kind = tr_as_attribute(c, param, &spec);
    const char *field = kind == TR_PARAM_REAL     ? "REAL, .real"
                        : kind == TR_PARAM_STRING ? "STRING, .string"
                                                  : "INT, .integer";
    fprintf(file, "    attr[attrs++] = (toprope_attr){\"%s\", TOPROPE_ATTR_",
            c->op->param[param].name);
    if (tr_is_array(kind)) {
        fputs(kind == TR_PARAM_INTS ? "INTS, .ints = " : "FLOATS, .floats = ", file);
        write_items(file, kind, &spec);
        fprintf(file, ", .count = %" PRId64, length_of(&spec));
    } else {
        fprintf(file, "%s = ", field);
        write_attribute(file, kind, &spec);
    }
    fputs("};\n", file);
}

static void write_graph_call(FILE *file, const tr_scene *scene)
{
    const tr_op *op = scene->c->op;
    fprintf(file,
            "    toprope_tensor tensor, feed[%d], result[%d];\n    toprope_attr attr[%d] = {{0}};\n"
            "    const char *source[%d];\n    int feeds = 0, results = 0, attrs = 0, sources = 0;\n"
            "    toprope_graph *graph;\n    aclError status = toprope_graph_create(\"case\", "
            "&graph);\n",
            op->params, op->params, op->params, op->params);
    for (int i = 0; i < op->params; i++) {
        const tr_param *param = &op->param[i];
        bool is_given = scene->c->spec[i].state == TR_GIVEN;
        if (is_given && tr_is_tensor(param->kind))
            write_graph_tensor(file, scene, i);
        else if (is_given)
            write_graph_attribute(file, scene->c, i);
        else if (tr_is_tensor(param->kind) && param->kind != TR_PARAM_OUT)
            fputs("    source[sources++] = NULL;\n", file);
    }
    fprintf(file,
            "    if (status == 0)\n"
            "        status = toprope_graph_add_node(graph, \"node\", \"%s\", source, sources, "
            "attr, attrs);\n"
            "    if (status == 0)\n"
            "        status = toprope_graph_run(graph, feed, feeds, result, results, stream);\n",
            op->name);
}

void tr_write_call(FILE *file, const tr_scene *scene)
{
    static void (*const writers[])(FILE *, const tr_scene *) = {write_aclnn_call, write_direct_call,
                                                                write_graph_call};
    writers[scene->c->route](file, scene);
}
