// The call itself in a reproducer, on each route.
#include "report/finding.h"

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
    } else if (kind == TR_PARAM_LIST) {
        fputs("aclCreateTensorList((const aclTensor *[]){", file);
        for (int i = 0; i < spec->tensors; i++) {
            write_tensor(file, scene, operand + i);
            fputs(",\n            ", file);
        }
        fprintf(file, "NULL}, %d)", spec->tensors);
    } else if (kind == TR_PARAM_SCALAR) {
        write_scalar(file, spec->tensor);
    } else if (kind == TR_PARAM_INTS) {
        fputs("aclCreateIntArray(", file);
        write_array(file, spec->ints.value, spec->ints.count);
        fprintf(file, ", %" PRId64 ")", spec->ints.count);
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

void tr_write_call(FILE *file, const tr_scene *scene)
{
    write_aclnn_call(file, scene);
}
