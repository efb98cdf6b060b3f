// Expected values: from the reference back end, or as the case states them.
#include "judge/scene.h"

#include "case/data.h"
#include "plan/counted.h"
#include "runtime/launch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The first run has the case's own data; later ones only measure errors.
static void expect_shapes(const tr_scene *scene, const tr_plan *plan)
{
    for (int k = 0; plan->counted && k < plan->counted->outputs; k++) {
        tr_view view = tr_counted_view(plan->counted, k);
        tr_operand *out = &scene->operand[scene->first_operand[plan->slot[view.slot]->parameter]];
        if (out->shape.rank == TR_UNKNOWN_RANK)
            out->shape = view;
    }
}

static tr_status run_reference(const tr_scene *scene, const tr_value *value)
{
    const tr_op *op = scene->c->op;
    const tr_backend *reference;
    int devices;
    TR_TRY(tr_open_backend("reference", op->name, &reference, &devices));
    tr_plan plan;
    TR_TRY(tr_plan_op(&plan, op, value));
    tr_status status = tr_run_plan(reference, &plan, NULL);
    expect_shapes(scene, &plan);
    tr_plan_release(&plan);
    return status;
}

static aclTensor *tensor_of(const tr_scene *scene, const tr_value *value, const tr_operand *operand)
{
    return tr_descriptor_of(scene->c->op, value, operand->param, operand->member);
}

// `data` has a dense array for each operand.
static tr_status run_on(const tr_scene *scene, tr_value *value, char *const *data)
{
    for (int i = 0; i < scene->operands; i++) {
        const tr_operand *operand = &scene->operand[i];
        if (!operand->fits)
            return tr_fail(TR_INVALID, operand->name, "its view leaves its storage");
        aclTensor *tensor = tensor_of(scene, value, operand);
        int64_t count;
        if (tr_checked_count(&tensor->view, &count))
            tr_make_dense(&tensor->view);
        tensor->data = data[i];
    }
    return run_reference(scene, value);
}

static char *copy_of(const tr_operand *operand)
{
    char *copy = tr_zeroed((size_t)operand->bytes, 1);
    return operand->input ? memcpy(copy, operand->input, (size_t)operand->bytes) : copy;
}

// An output mask may switch an optional output off, and then it must stay as it was.
static bool may_be_left_alone(const tr_op *op, const tr_operand *out)
{
    for (int i = 0; i < op->params; i++)
        if (op->param[i].kind == TR_PARAM_BOOLS)
            return op->param[out->param].is_optional && out->fits;
    return false;
}

static char *start_output(const tr_scene *scene, const tr_operand *out)
{
    const tr_storage *storage = &scene->storage[out->storage];
    char *dense = copy_of(out);
    if (may_be_left_alone(scene->c->op, out))
        tr_pack(out->spec, storage->before + storage->guard, dense);
    return dense;
}

tr_status tr_expect_reference(tr_scene *scene)
{
    char **data = tr_take_zeroed(&scene->c->arena, (size_t)scene->operands, sizeof *data);
    for (int i = 0; i < scene->operands; i++) {
        tr_operand *operand = &scene->operand[i];
        if (tr_is_output(operand->kind))
            operand->want = start_output(scene, operand);
        data[i] = operand->want ? operand->want : operand->input;
    }
    tr_value value[TR_MAX_PARAMS];
    tr_case_describe(scene->c, value);
    tr_status status = run_on(scene, value, data);
    for (int i = 0; status != TR_OK && i < scene->operands; i++) {
        free(scene->operand[i].want);
        scene->operand[i].want = NULL;
    }
    return status;
}

static void make_absolute(tr_dtype dtype, void *data, int64_t count)
{
    // The size of a signed integer's least value would wrap back to that value.
    int bits = dtype == TR_I4 ? 4 : 8 * (int)tr_dtype_size(dtype);
    bool is_signed = dtype == TR_I4 || tr_dtype_in(dtype, TR_SIGNED);
    double most = is_signed ? ldexp(1, bits - 1) - 1 : INFINITY;
    for (int64_t i = 0; i < count; i++) {
        tr_number number = tr_get(dtype, data, i);
        double size = number.im == 0 ? fabs(number.re) : hypot(number.re, number.im);
        tr_put(dtype, data, i, tr_real(size < most ? size : most));
    }
}

static char *widen(const tr_operand *operand, aclTensor *tensor)
{
    int64_t count = operand->bytes / tr_dtype_size(TR_F16);
    char *wide = tr_zeroed((size_t)count, sizeof(float));
    for (int64_t i = 0; operand->input && i < count; i++)
        tr_put(TR_F32, wide, i, tr_get(TR_F16, operand->input, i));
    tensor->view.dtype = TR_F32;
    tensor->data_type = ACL_FLOAT;
    return wide;
}

// Describes the call with f32 in place of f16, which overflows at sizes that ordinary data reaches.
// Returns a dense copy of each operand.
static char **describe_wide(tr_scene *scene, tr_value *value)
{
    const tr_op *op = scene->c->op;
    tr_case_describe(scene->c, value);
    for (int i = 0; i < op->params; i++)
        if (op->param[i].kind == TR_PARAM_DTYPE && value[i].integer == ACL_FLOAT16)
            value[i].integer = ACL_FLOAT;
    char **data = tr_take_zeroed(&scene->c->arena, (size_t)scene->operands, sizeof *data);
    for (int i = 0; i < scene->operands; i++) {
        const tr_operand *operand = &scene->operand[i];
        data[i] = operand->spec->dtype == TR_F16 ? widen(operand, tensor_of(scene, value, operand))
                                                 : copy_of(operand);
    }
    return data;
}

void tr_expect_terms(tr_scene *scene)
{
    const tr_op *op = scene->c->op;
    const tr_dtype_set index_types = TR_SET(TR_I32) | TR_SET(TR_I64) | TR_SET(TR_BOOL);
    tr_value value[TR_MAX_PARAMS];
    char **data = describe_wide(scene, value);
    for (int i = 0; i < scene->operands; i++) {
        const tr_operand *operand = &scene->operand[i];
        if (operand->input && op->param[operand->param].dtypes & ~index_types)
            make_absolute(tr_wide_dtype(operand), data[i], tr_spec_count(operand->spec));
    }
    for (int i = 0; i < op->params; i++)
        for (int k = 0; tr_is_attribute(op->param[i].kind) && k < scene->c->spec[i].tensors; k++) {
            bool is_list = op->param[i].kind == TR_PARAM_SCALARS;
            const aclScalar *scalar = is_list ? value[i].scalars->value[k] : value[i].scalar;
            make_absolute(scene->c->spec[i].tensor[k].dtype, (void *)scalar->value, 1);
        }
    // If that call is refused the terms stay 0, which only makes the comparison stricter.
    run_on(scene, value, data);
    for (int i = 0; i < scene->operands; i++)
        if (tr_is_output(scene->operand[i].kind))
            scene->operand[i].terms = data[i];
        else
            free(data[i]);
}

void tr_expect_wide(tr_scene *scene)
{
    tr_value value[TR_MAX_PARAMS];
    char **data = describe_wide(scene, value);
    for (int i = 0; i < scene->operands; i++)
        scene->operand[i].wide = data[i];
    // If that call is refused an output stays 0, and an overflow is taken to be the smallest.
    run_on(scene, value, data);
}

static tr_status check_stated(const char *name, const tr_tensor_spec *stated,
                              const tr_tensor_spec *output)
{
    tr_view has = tr_spec_view(output), said = tr_spec_view(stated);
    if (stated->dtype != TR_NO_DTYPE && stated->dtype != output->dtype)
        return tr_fail(TR_INVALID, name, "it is %s, but %s is expected",
                       tr_dtype_name(output->dtype), tr_dtype_name(stated->dtype));
    if (stated->rank != TR_UNKNOWN_RANK && !tr_same_shape(&has, &said))
        return tr_fail(TR_INVALID, name, "its shape is %s, but %s is expected",
                       tr_shape_text(&has).text, tr_shape_text(&said).text);
    if (stated->data.kind == TR_DATA_VALUES && stated->data.count != tr_spec_count(output))
        return tr_fail(TR_INVALID, name, "its shape is %s, but %" PRId64 " values are expected",
                       tr_shape_text(&has).text, stated->data.count);
    return TR_OK;
}

tr_status tr_expect_stated(tr_scene *scene)
{
    for (tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++) {
        const tr_spec *spec = &scene->c->spec[out->param];
        if (!spec->expected || !out->fits)
            continue;
        if (spec->expected_tensors != spec->tensors)
            return tr_fail(TR_INVALID, scene->c->op->param[out->param].name,
                           "it has %d members, but %d are expected", spec->tensors,
                           spec->expected_tensors);
        const tr_tensor_spec *stated = &spec->expected[out->member];
        const char *name = out->name;
        tr_tensor_spec kept = *out->spec;
        if (scene->c->is_counted && stated->rank != TR_UNKNOWN_RANK)
            out->shape = tr_spec_view(stated);
        if (out->shape.rank == kept.rank)
            for (int axis = 0; axis < kept.rank; axis++)
                kept.shape[axis] = tr_min64(kept.shape[axis], out->shape.shape[axis]);
        TR_TRY(check_stated(name, stated, &kept));
        if (stated->data.kind == TR_DATA_DEFAULT)
            continue;
        tr_tensor_spec dense = {.dtype = out->spec->dtype, .rank = 1, .data = stated->data};
        dense.shape[0] = tr_spec_count(&kept);
        TR_TRY(tr_check_values(name, &dense));
        if (!out->want)
            out->want = tr_zeroed((size_t)out->bytes, 1);
        TR_TRY(tr_fill_view(&dense, 0, out->want));
    }
    return TR_OK;
}
