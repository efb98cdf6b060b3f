// Ways to make any legal call illegal. Each changes one parameter, if it applies to that one.
#include "draw/state.h"

#include <string.h>

typedef struct {
    tr_sample *s;
    int index;
    const tr_param *param;
    tr_spec *spec;
    tr_tensor_spec *tensor; // NULL unless it is a tensor with data, or a list with a member
} victim;

static bool add_ninth_axis(const victim *v)
{
    tr_tensor_spec *tensor = v->tensor;
    if (!tensor)
        return false;
    int added = TR_MAX_RANK + 1 - tensor->rank;
    memmove(tensor->shape + added, tensor->shape, (size_t)tensor->rank * sizeof(int64_t));
    for (int axis = 0; axis < added; axis++)
        tensor->shape[axis] = 1;
    tensor->rank += added;
    return true;
}

static bool make_null(const victim *v)
{
    if (v->param->is_optional || !strchr(v->param->c_type, '*') || v->s->c->route != TR_ROUTE_ACLNN)
        return false;
    *v->spec = (tr_spec){.state = TR_GIVEN_NULL};
    v->s->c->status = TR_NULL_ARGUMENT;
    return true;
}

static bool use_other_dtype(const victim *v)
{
    tr_dtype_set others = (TR_SET(TR_I4) - 1) & ~v->param->dtypes;
    if (!v->tensor || !others)
        return false;
    int64_t choice = tr_choose_any(v->s, TR_TAPE_LAYOUTS, __builtin_popcount(others) - 1);
    v->tensor->dtype = tr_nth_dtype(others, choice);
    v->tensor->data = (tr_data){0};
    return true;
}

static bool leave_range(const victim *v)
{
    bool above = tr_choose_any(v->s, TR_TAPE_LAYOUTS, 1);
    int64_t axes = v->s->param[v->index].axis_of_rank;
    int64_t edge = above ? v->param->most : v->param->least;
    if (axes)
        tr_set_int(v->s, v->param->name, above ? axes : -axes - 1);
    else if (v->param->kind == TR_PARAM_INT && edge > INT8_MIN && edge < INT8_MAX)
        v->spec->integer = above ? edge + 1 : edge - 1;
    else
        return false;
    return true;
}

static bool make_extent_negative(const victim *v)
{
    if (!v->tensor || !v->tensor->rank)
        return false;
    v->tensor->shape[0] = -3;
    return true;
}

static bool overflow_size(const victim *v)
{
    if (!v->tensor || v->tensor->rank < 2)
        return false;
    v->tensor->shape[0] = v->tensor->shape[1] = (int64_t)1 << 32;
    v->tensor->data = (tr_data){0};
    return true;
}

// Some operators take any output shape, so planning has to confirm this one.
static bool misshape_output(const victim *v)
{
    if (tr_member_kind(v->param->kind) != TR_PARAM_OUT || !v->tensor || !v->tensor->rank)
        return false;
    int64_t *extent = &v->tensor->shape[tr_choose_any(v->s, TR_TAPE_LAYOUTS, v->tensor->rank - 1)];
    if (tr_spec_count(v->tensor) == 0)
        return false;
    ++*extent;
    if (tr_case_infer(v->s->c) != TR_OK)
        return true;
    --*extent;
    return false;
}

static bool overlap_output(const victim *v)
{
    tr_tensor_spec *tensor = v->tensor;
    if (!tr_is_output(v->param->kind) || !tensor || tr_spec_count(tensor) < 2 ||
        v->s->c->route != TR_ROUTE_ACLNN)
        return false;
    memset(tensor->stride, 0, sizeof tensor->stride);
    tensor->has_strides = v->s->c->is_extension = true;
    return true;
}

// Whether a step writes the parameter's first tensor.
static bool is_written(tr_case *c, int param)
{
    tr_plan plan;
    if (tr_case_plan(c, &plan) != TR_OK)
        return false;
    bool found = false;
    for (int i = 0; i < plan.slots; i++)
        found |= plan.slot[i]->parameter == param && plan.slot[i]->member <= 0 &&
                 plan.slot[i]->is_written;
    tr_plan_release(&plan);
    return found;
}

// Bounds are judged only where memory is touched.
static bool leave_allocation(const victim *v)
{
    if (!tr_is_output(v->param->kind) || !v->tensor || !tr_spec_count(v->tensor) ||
        v->s->c->route != TR_ROUTE_ACLNN)
        return false;
    if (!is_written(v->s->c, v->index))
        return false;
    v->tensor->storage = tr_spec_count(v->tensor);
    v->tensor->offset = (int64_t)1 << 48;
    return v->s->c->is_extension = true;
}

static const struct {
    const char *text;
    bool (*apply)(const victim *v);
} defects[] = {
    {"has rank 9", add_ninth_axis},
    {"is null", make_null},
    {"has a dtype that is not allowed", use_other_dtype},
    {"is out of range", leave_range},
    {"has a negative extent", make_extent_negative},
    {"has more than 2^63 elements", overflow_size},
    {"has the wrong shape", misshape_output},
    {"overlaps itself", overlap_output},
    {"lies outside its allocation", leave_allocation},
};

bool tr_draw_defect(tr_sample *s, bool only_rank)
{
    tr_case *c = s->c;
    int64_t kind = only_rank ? 0 : tr_choose_any(s, TR_TAPE_LAYOUTS, TR_COUNT_OF(defects) - 1);
    int64_t first = tr_choose_any(s, TR_TAPE_LAYOUTS, c->op->params - 1);
    for (int i = 0; i < c->op->params; i++) {
        int index = (int)((first + i) % c->op->params);
        victim v = {s, index, &c->op->param[index], &c->spec[index], NULL};
        if (v.spec->tensors && !tr_is_attribute(v.param->kind) && v.param->kind != TR_PARAM_VALUE)
            v.tensor = v.spec->tensor;
        if (v.spec->state != TR_GIVEN || !defects[kind].apply(&v))
            continue;
        tr_buffer text = {0};
        tr_append(&text, "%s %s", v.param->name, defects[kind].text);
        c->defect = tr_take_text(&c->arena, text.text, text.length);
        tr_buffer_release(&text);
        if (c->status == TR_OK)
            c->status = TR_INVALID;
        return true;
    }
    return false;
}
