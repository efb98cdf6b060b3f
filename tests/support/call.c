#include "support/call.h"

#include "runtime/executor.h"

#include <stdlib.h>
#include <string.h>

static void fill_input(const call *c, const tensor *t, const tr_param *param, rng *r, values kind)
{
    const bool is_in_plane = strcmp(param->name, "indices") == 0;
    if (kind == VALUES_ZERO || (strcmp(param->name, "index") != 0 && !is_in_plane)) {
        tensor_fill(t, r, kind);
        return;
    }
    const int64_t *image = c->spec->tensor[1].shape;
    int64_t limit =
        is_in_plane ? image[2] * image[3] : c->spec->tensor[0].shape[c->spec->integer[0]];
    for (int64_t i = 0, count = tr_count(&t->view); i < count; i++)
        tensor_set(t, i, tr_integer(one_in(r, 8) ? limit - 1 : random_in(r, 0, limit - 1)));
}

static bool is_absent(const call_spec *spec, const tr_param *param)
{
    const char *found = spec->absent ? strstr(spec->absent, param->name) : NULL;
    return param->is_unsupported || (found && found[strlen(param->name)] == ' ');
}

void call_open(call *c, const call_spec *spec, tensor (*make)(tr_view), values kind)
{
    *c = (call){.spec = spec, .op = tr_find_op(spec->op)};
    assert_non_null(c->op);
    c->scalar = aclCreateScalar(&(int64_t){2}, ACL_INT64);
    rng r = {1};
    const int64_t *integer = spec->integer;
    for (int i = 0; i < c->op->params; i++) {
        const tr_param *param = &c->op->param[i];
        if (is_absent(spec, param))
            continue;
        if (tr_is_tensor(param->kind)) {
            tensor *t = &c->tensor[c->tensors];
            *t = make(spec->tensor[c->tensors++]);
            c->value[i].tensor = t->acl;
            if (param->kind != TR_PARAM_OUT)
                fill_input(c, t, param, &r, kind);
            if (param->kind != TR_PARAM_IN && !c->out)
                c->out = t;
        } else if (param->kind == TR_PARAM_SCALAR) {
            c->value[i].scalar = c->scalar;
        } else if (param->kind == TR_PARAM_INTS) {
            const int64_t pair[] = {*integer, *integer};
            c->value[i].ints = aclCreateIntArray(pair, strcmp(param->name, "inputSize") ? 1 : 2);
            integer++;
        } else if (param->kind == TR_PARAM_BOOLS) {
            c->value[i].bools =
                aclCreateBoolArray((bool[]){true, true, true}, (uint64_t)param->least);
        } else if (param->kind == TR_PARAM_STRING) {
            c->value[i].string = spec->string;
        } else if (param->kind == TR_PARAM_REAL) {
            c->value[i].real = 0.5;
        } else if (param->kind == TR_PARAM_DTYPE) {
            c->value[i].integer = tr_dtype_to_acl(spec->tensor[c->tensors].dtype);
        } else {
            c->value[i].integer = *integer++;
        }
    }
}

aclError call_run(const call *c)
{
    uint64_t workspace;
    aclOpExecutor *executor;
    for (int i = 0; i < c->tensors; i++) // an earlier run may have shrunk an output's
        memcpy(c->tensor[i].acl->view.shape, c->tensor[i].view.shape, sizeof c->tensor->view.shape);
    TR_TRY(tr_prepare(c->op, c->value, &workspace, &executor));
    TR_TRY(tr_execute(NULL, 0, executor, NULL, c->op));
    return aclrtSynchronizeStream(NULL);
}

char *call_saved_output(const call *c)
{
    size_t bytes = storage_bytes(&c->out->view);
    char *copy = malloc(bytes);
    assert_non_null(copy);
    return memcpy(copy, c->out->data, bytes);
}

void call_run_from(const call *c, const char *initial)
{
    memcpy(c->out->data, initial, storage_bytes(&c->out->view));
    assert_ok(call_run(c));
}

bool call_has_bits(const call *c, const char *expected)
{
    return memcmp(c->out->data, expected, storage_bytes(&c->out->view)) == 0;
}

void call_close(const call *c)
{
    for (int i = 0; i < c->tensors; i++)
        tensor_free(c->tensor[i]);
    assert_ok(aclDestroyScalar(c->scalar));
    for (int i = 0; i < c->op->params; i++)
        if (c->op->param[i].kind == TR_PARAM_INTS)
            assert_ok(aclDestroyIntArray(c->value[i].ints));
        else if (c->op->param[i].kind == TR_PARAM_BOOLS)
            assert_ok(aclDestroyBoolArray(c->value[i].bools));
}

void call_print(const call *c)
{
    print_error("%s with integers", c->op->name);
    for (size_t i = 0; i < TR_COUNT_OF(c->spec->integer); i++)
        print_error(" %lld", (long long)c->spec->integer[i]);
    print_error(" on\n");
    for (int i = 0; i < c->tensors; i++)
        print_error("    %s\n", view_text(&c->tensor[i].view).text);
}
