// What samplers set and read, by parameter name.
#include "draw/state.h"

#include <math.h>
#include <string.h>

bool tr_is_among(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at += length)
        if ((at == names || at[-1] == '|') && (at[length] == '|' || !at[length]))
            return true;
    return false;
}

// Moves `param`, which starts at -1, to the next present parameter that has one of the names.
static bool next_named(const tr_sample *s, const char *names, int *param)
{
    while (++*param < s->c->op->params)
        if (!s->param[*param].is_absent && tr_is_among(s->c->op->param[*param].name, names))
            return true;
    return false;
}

// Of the parameter, or of its members.
static tr_param_kind kind_of(const tr_sample *s, int param)
{
    return tr_member_kind(s->c->op->param[param].kind);
}

// The tensor of a parameter, which gets one if it has none.
static tr_tensor_spec *tensor_of(tr_sample *s, int param)
{
    if (!s->c->spec[param].tensor)
        tr_case_add_tensors(s->c, param, 1)->dtype = s->param[param].dtype;
    return s->c->spec[param].tensor;
}

static void give_number(tr_sample *s, int param, tr_tensor_spec *tensor, tr_number value)
{
    tr_number *kept = tr_take_zeroed(&s->c->arena, 1, sizeof *kept);
    tensor->dtype = s->param[param].dtype;
    *kept = tr_cast(tensor->dtype, value);
    tensor->data = (tr_data){.kind = TR_DATA_VALUES, .value = kept, .count = 1};
    if (tensor->rank == TR_UNKNOWN_RANK)
        tensor->rank = 0;
}

const tr_op *tr_sampled_op(const tr_sample *s)
{
    return s->c->op;
}

bool tr_has(const tr_sample *s, const char *names)
{
    return next_named(s, names, &(int){-1});
}

void tr_set_present(tr_sample *s, const char *names, bool is_present)
{
    for (int i = 0; i < s->c->op->params; i++) {
        const tr_param *param = &s->c->op->param[i];
        if (param->is_optional && !param->is_unsupported && tr_is_among(param->name, names))
            s->param[i].is_absent = !is_present;
    }
}

tr_dtype tr_dtype_of(const tr_sample *s, const char *names)
{
    int param = -1;
    return next_named(s, names, &param) ? s->param[param].dtype : TR_NO_DTYPE;
}

void tr_set_dtype(tr_sample *s, const char *names, tr_dtype dtype)
{
    if (s->scenario == TR_DTYPES)
        return;
    for (int i = -1; next_named(s, names, &i);) {
        tr_spec *spec = &s->c->spec[i];
        s->param[i].dtype = dtype;
        if (kind_of(s, i) == TR_PARAM_DTYPE)
            spec->integer = dtype;
        for (tr_tensor_spec *t = spec->tensor; t < spec->tensor + spec->tensors; t++) {
            t->dtype = dtype;
            if (kind_of(s, i) == TR_PARAM_SCALAR)
                give_number(s, i, t, t->data.value[0]);
        }
    }
}

static void give_shape(tr_tensor_spec *tensor, const tr_shape *shape)
{
    tensor->rank = shape->rank;
    memcpy(tensor->shape, shape->extent, sizeof tensor->shape);
}

void tr_set_shape(tr_sample *s, const char *names, tr_shape shape)
{
    for (int i = -1; next_named(s, names, &i);)
        give_shape(tensor_of(s, i), &shape);
}

void tr_set_list(tr_sample *s, const char *names, const tr_shape *shapes, int count)
{
    for (int i = -1; next_named(s, names, &i);) {
        tr_tensor_spec *member = tr_case_add_tensors(s->c, i, count);
        if (kind_of(s, i) == TR_PARAM_SCALAR) {
            tr_draw_scalar(s, i, -3, 3);
            continue;
        }
        for (int k = 0; k < count; k++) {
            member[k].dtype = s->param[i].dtype;
            give_shape(&member[k], &shapes[k]);
        }
    }
}

// The nearest value that the dtype holds, within the 2^53 that doubles count exactly.
static double within(tr_dtype dtype, double value)
{
    if (tr_dtype_in(dtype, TR_INEXACT))
        return value;
    int bits = dtype == TR_BOOL ? 1 : dtype == TR_I4 ? 4 : 8 * (int)tr_dtype_size(dtype);
    bool is_signed = dtype == TR_I4 || tr_dtype_in(dtype, TR_SIGNED);
    double limit = fmin(ldexp(1, bits - is_signed), 0x1p53);
    return fmax(is_signed ? -limit : 0, fmin(value, limit - 1));
}

static tr_data range_for(tr_dtype dtype, double low, double high)
{
    if (!tr_dtype_in(dtype, TR_INEXACT))
        low = ceil(low), high = floor(high);
    low = within(dtype, low);
    return (tr_data){.kind = TR_DATA_RANGE, .low = low, .high = fmax(low, within(dtype, high))};
}

void tr_set_number(tr_sample *s, int param, tr_number value)
{
    give_number(s, param, tensor_of(s, param), value);
}

void tr_draw_scalar(tr_sample *s, int param, double low, double high)
{
    tr_dtype dtype = s->param[param].dtype;
    tr_data range = range_for(dtype, low, high);
    tr_tensor_spec *scalar = tensor_of(s, param);
    for (int member = 0; member < s->c->spec[param].tensors; member++) {
        double re = tr_draw_real(s, range.low, range.high);
        double im = tr_draw_real(s, range.low, range.high);
        give_number(s, param, &scalar[member],
                    tr_dtype_in(dtype, TR_COMPLEX) ? tr_complex(re, im) : tr_real(re));
    }
}

static void set_ranges(tr_sample *s, int param, double low, double high, bool is_distinct)
{
    tr_tensor_spec *tensor = tensor_of(s, param);
    for (int member = 0; member < s->c->spec[param].tensors; member++) {
        tensor[member].data = range_for(tensor[member].dtype, low, high);
        tensor[member].data.is_distinct = is_distinct;
    }
}

void tr_set_range(tr_sample *s, const char *names, double low, double high)
{
    for (int i = -1; next_named(s, names, &i);) {
        if (kind_of(s, i) == TR_PARAM_SCALAR)
            tr_draw_scalar(s, i, low, high);
        else
            set_ranges(s, i, low, high, false);
    }
}

void tr_set_member(tr_sample *s, const char *names, int member, tr_dtype dtype, double low,
                   double high)
{
    for (int i = -1; next_named(s, names, &i);) {
        s->c->spec[i].tensor[member].dtype = dtype;
        s->c->spec[i].tensor[member].data = range_for(dtype, low, high);
    }
}

void tr_set_distinct(tr_sample *s, const char *names, int64_t low, int64_t high)
{
    for (int i = -1; next_named(s, names, &i);)
        set_ranges(s, i, (double)low, (double)high, true);
}

void tr_set_values(tr_sample *s, const char *names, const double *values, int64_t count)
{
    for (int i = -1; next_named(s, names, &i);) {
        tr_number *kept = tr_take_zeroed(&s->c->arena, (size_t)count, sizeof *kept);
        for (int64_t k = 0; k < count; k++)
            kept[k] = tr_real(within(s->param[i].dtype, values[k]));
        if (count)
            tensor_of(s, i)->data =
                (tr_data){.kind = TR_DATA_REPEAT, .value = kept, .count = count};
    }
}

void tr_pin_layout(tr_sample *s, const char *names, const int64_t *stride)
{
    for (int i = -1; next_named(s, names, &i);) {
        s->param[i].is_pinned = true;
        if (!stride)
            continue;
        tr_tensor_spec *tensor = tensor_of(s, i);
        tensor->has_strides = true;
        for (int axis = 0; axis < tensor->rank; axis++)
            tensor->stride[axis] = stride[axis];
    }
}

int64_t tr_int_of(const tr_sample *s, const char *names)
{
    int param = -1;
    return next_named(s, names, &param) ? s->c->spec[param].integer : 0;
}

static void set_number(tr_sample *s, const char *names, tr_number value)
{
    for (int i = -1; next_named(s, names, &i);) {
        if (kind_of(s, i) == TR_PARAM_SCALAR || kind_of(s, i) == TR_PARAM_VALUE)
            tr_set_number(s, i, value);
        s->c->spec[i].state = TR_GIVEN;
        s->c->spec[i].integer = tr_cast(TR_I64, value).bits;
        s->c->spec[i].real = value.re;
    }
}

void tr_set_int(tr_sample *s, const char *names, int64_t value)
{
    set_number(s, names, tr_integer(value));
}

void tr_set_real(tr_sample *s, const char *names, double value)
{
    set_number(s, names, tr_real(value));
}

void tr_set_ints(tr_sample *s, const char *names, const int64_t *values, int64_t count)
{
    int64_t *kept = tr_take_zeroed(&s->c->arena, (size_t)count, sizeof *kept);
    for (int64_t k = 0; k < count; k++)
        kept[k] = values[k];
    for (int i = -1; next_named(s, names, &i);)
        s->c->spec[i] = (tr_spec){.state = TR_GIVEN, .ints = {kept, count}};
}

void tr_set_reals(tr_sample *s, const char *names, const double *values, int64_t count)
{
    float *kept = tr_take_zeroed(&s->c->arena, (size_t)count, sizeof *kept);
    for (int64_t k = 0; k < count; k++)
        kept[k] = (float)values[k];
    for (int i = -1; next_named(s, names, &i);)
        s->c->spec[i] = (tr_spec){.state = TR_GIVEN, .floats = {kept, count}};
}

bool tr_flag_of(const tr_sample *s, const char *names, int index)
{
    int param = -1;
    return next_named(s, names, &param) && index < s->c->spec[param].ints.count &&
           s->c->spec[param].ints.value[index];
}

void tr_set_string(tr_sample *s, const char *names, const char *text)
{
    for (int i = -1; next_named(s, names, &i);)
        s->c->spec[i] = (tr_spec){.state = TR_GIVEN, .string = text};
}

int tr_draw_axis(tr_sample *s, const char *names, int rank)
{
    int axes = rank ? rank : 1;
    int axis = (int)tr_draw(s, 0, axes - 1);
    tr_set_int(s, names, tr_chance(s, 3) ? axis - axes : axis);
    for (int i = -1; next_named(s, names, &i);)
        s->param[i].axis_of_rank = axes;
    return axis;
}

void tr_set_tolerance(tr_sample *s, double ulps, tr_terms terms)
{
    s->c->tolerance = (tr_tolerance){.ulps = ulps, .terms = terms};
}

void tr_mark_extension(tr_sample *s)
{
    s->c->is_extension = true;
}
