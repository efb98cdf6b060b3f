// A tensor: parts with colons between them, as in f16[2,3]:strides=[1,2]:range=[0,1].
#include "case/npy.h"
#include "case/scan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    tr_tensor_spec *tensor;
    tr_literal given; // the shape and natural dtype of its values or file
    tr_ints strides;
} parts;

static tr_status set_data_kind(tr_scanner *s, tr_data *data, tr_data_kind kind)
{
    if (data->kind != TR_DATA_DEFAULT)
        return tr_fail(TR_INVALID, s->who, "the data is given twice");
    data->kind = kind;
    return TR_OK;
}

static tr_status scan_values(tr_scanner *s, parts *p, tr_data_kind kind)
{
    TR_TRY(tr_scan_literal(s, &p->given));
    p->tensor->data.value = p->given.value;
    p->tensor->data.count = p->given.count;
    if (kind == TR_DATA_REPEAT && !p->given.count)
        return tr_fail(TR_INVALID, s->who, "fill needs at least one value");
    return set_data_kind(s, &p->tensor->data, kind);
}

static tr_status take_file(tr_scanner *s, parts *p, const char *name)
{
    char *path = s->c->folder && *name != '/' ? tr_format("%s/%s", s->c->folder, name)
                                              : tr_format("%s", name);
    p->tensor->data.path = tr_take_text(&s->c->arena, path, strlen(path));
    free(path);
    tr_npy npy;
    TR_TRY(tr_npy_open(&npy, p->tensor->data.path));
    tr_npy_close(&npy);
    p->given = (tr_literal){.rank = npy.rank, .dtype = npy.dtype, .count = npy.count};
    memcpy(p->given.shape, npy.shape, sizeof npy.shape);
    return set_data_kind(s, &p->tensor->data, TR_DATA_FILE);
}

static tr_status scan_range(tr_scanner *s, tr_data *data)
{
    tr_scanner start = *s;
    tr_literal range;
    TR_TRY(tr_scan_literal(s, &range));
    if (range.count != 2 || !(range.value[0].re <= range.value[1].re) ||
        !isfinite(range.value[1].re - range.value[0].re))
        return tr_expected(&start, "a finite range [low,high]");
    data->low = range.value[0].re;
    data->high = range.value[1].re;
    return set_data_kind(s, data, TR_DATA_RANGE);
}

static tr_status scan_storage(tr_scanner *s, tr_tensor_spec *tensor)
{
    tr_scanner start = *s;
    tr_ints length;
    TR_TRY(tr_scan_integers(s, &length));
    if (length.count > 1 || (length.count == 1 && length.value[0] < 0))
        return tr_expected(&start, "a storage shape [] or [length]");
    tensor->storage = length.count ? length.value[0] : 0;
    return TR_OK;
}

static tr_status scan_shape(tr_scanner *s, tr_tensor_spec *tensor)
{
    tr_ints shape;
    TR_TRY(tr_scan_integers(s, &shape));
    if (shape.count > TR_SPEC_RANK)
        return tr_fail(TR_INVALID, s->who, "a shape has at most %d axes", TR_SPEC_RANK);
    tensor->rank = (int)shape.count;
    memcpy(tensor->shape, shape.value, (size_t)shape.count * sizeof *shape.value);
    return TR_OK;
}

static tr_status scan_owner(tr_scanner *s, tr_tensor_spec *tensor)
{
    const char *start = s->at;
    tensor->shares = tr_scan_word(s);
    if (!tensor->shares)
        return tr_expected(s, "the name of an argument");
    if (*s->at != '[')
        return TR_OK;
    size_t digits = strspn(s->at + 1, "0123456789");
    if (!digits || s->at[1 + digits] != ']')
        return tr_expected(s, "a member's place such as [1]");
    s->at += digits + 2;
    tensor->shares = tr_take_text(&s->c->arena, start, (size_t)(s->at - start));
    return TR_OK;
}

static bool accept_key(tr_scanner *s, const char *key)
{
    tr_scanner ahead = *s;
    if (!tr_accept_word(&ahead, key) || !tr_accept(&ahead, '='))
        return false;
    *s = ahead;
    return true;
}

static bool accept_flag(tr_scanner *s, const char *word, bool *flag)
{
    bool found = tr_accept_word(s, word);
    *flag |= found;
    return found;
}

static bool starts_literal(const tr_scanner *s)
{
    tr_scanner ahead = *s;
    return (*s->at && strchr("[+-.0123456789", *s->at)) || tr_accept_word(&ahead, "true") ||
           tr_accept_word(&ahead, "false") || tr_accept_word(&ahead, "nan") ||
           tr_accept_word(&ahead, "inf");
}

static tr_status scan_part(tr_scanner *s, parts *p)
{
    tr_tensor_spec *tensor = p->tensor;
    const char *path = tr_scan_npy_path(s);
    if (path)
        return take_file(s, p, path);
    if (tensor->dtype == TR_NO_DTYPE && tr_scan_dtype(s, &tensor->dtype))
        return *s->at == '[' ? scan_shape(s, tensor) : TR_OK;
    if (starts_literal(s))
        return scan_values(s, p, TR_DATA_VALUES);
    if (accept_key(s, "fill"))
        return scan_values(s, p, TR_DATA_REPEAT);
    if (accept_key(s, "range"))
        return scan_range(s, &tensor->data);
    if (tr_accept_word(s, "iota"))
        return set_data_kind(s, &tensor->data, TR_DATA_IOTA);
    if (accept_flag(s, "distinct", &tensor->data.is_distinct) ||
        accept_flag(s, "special", &tensor->data.has_special))
        return TR_OK;
    if (accept_key(s, "strides"))
        return tr_scan_integers(s, &p->strides);
    if (accept_key(s, "offset"))
        return tr_scan_integer(s, &tensor->offset);
    if (accept_key(s, "storage"))
        return scan_storage(s, tensor);
    if (accept_key(s, "shares"))
        return scan_owner(s, tensor);
    return tr_expected(s, "a tensor such as f32[2,3], [1,2] or x.npy, or after a colon one of "
                          "strides=, offset=, storage=, shares=, range=, fill=, iota, distinct, "
                          "special");
}

// As in PyTorch, 1.5 is f64 as a scalar and f32 in a tensor; but a bare literal prefers a dtype
// that its parameter allows.
static tr_dtype natural_dtype(const tr_param *param, const tr_literal *given)
{
    static const tr_dtype choices[] = {TR_BOOL, TR_I64, TR_I32, TR_F32, TR_F16, TR_F64, TR_C64};
    if (given->dtype == TR_U64 ||
        (param->kind == TR_PARAM_SCALAR && tr_dtype_in(given->dtype, param->dtypes)))
        return given->dtype;
    int least = given->count ? tr_dtype_class(given->dtype) : 1;
    for (size_t i = 0; i < TR_COUNT_OF(choices); i++)
        if (tr_dtype_class(choices[i]) >= least && tr_dtype_in(choices[i], param->dtypes))
            return choices[i];
    return given->dtype;
}

static bool holds(tr_dtype dtype, tr_number value)
{
    if (value.im != 0 && !tr_dtype_in(dtype, TR_COMPLEX))
        return false;
    if (tr_dtype_in(dtype, TR_INEXACT))
        return true;
    if (dtype == TR_I4)
        return value.re >= -8 && value.re <= 7 && value.re == trunc(value.re);
    return tr_cast(dtype, value).re == value.re;
}

tr_status tr_check_values(const char *who, const tr_tensor_spec *tensor)
{
    for (int64_t i = 0; i < tensor->data.count; i++)
        if (!holds(tensor->dtype, tensor->data.value[i]))
            return tr_fail(TR_INVALID, who, "value %" PRId64 " (%g) does not fit %s", i + 1,
                           tensor->data.value[i].re, tr_dtype_name(tensor->dtype));
    return TR_OK;
}

static tr_status check_range(const tr_scanner *s, const tr_tensor_spec *tensor)
{
    const tr_data *data = &tensor->data;
    if (data->kind != TR_DATA_RANGE)
        return data->is_distinct || data->has_special
                   ? tr_fail(TR_INVALID, s->who, "distinct and special need a range=[low,high]")
                   : TR_OK;
    if (tr_dtype_in(tensor->dtype, TR_INEXACT) && !data->is_distinct)
        return TR_OK;
    if (fmax(-data->low, data->high) > 0x1p62 || !holds(tensor->dtype, tr_real(ceil(data->low))) ||
        !holds(tensor->dtype, tr_real(floor(data->high))))
        return tr_fail(TR_INVALID, s->who, "the range must fit %s and lie within 2^62 of zero",
                       tr_dtype_name(tensor->dtype));
    double needed = data->is_distinct ? (double)tr_spec_count(tensor) : 1;
    if (floor(data->high) - ceil(data->low) + 1 < needed)
        return tr_fail(TR_INVALID, s->who, "the range holds fewer than %g whole numbers", needed);
    return TR_OK;
}

// Takes the shape and dtype from the values or the file, where they were not spelled out.
static tr_status settle_data(const tr_scanner *s, const tr_param *param, bool is_expected, parts *p)
{
    tr_tensor_spec *tensor = p->tensor;
    tr_data_kind kind = tensor->data.kind;
    if (kind != TR_DATA_VALUES && kind != TR_DATA_FILE)
        return TR_OK;
    if (tensor->dtype == TR_NO_DTYPE && !is_expected)
        tensor->dtype = kind == TR_DATA_FILE ? p->given.dtype : natural_dtype(param, &p->given);
    // A flat list of expected values says nothing of the shape.
    bool is_flat = is_expected && kind == TR_DATA_VALUES && p->given.rank <= 1;
    if (tensor->rank == TR_UNKNOWN_RANK && !is_flat) {
        tensor->rank = p->given.rank;
        memcpy(tensor->shape, p->given.shape, sizeof tensor->shape);
    }
    if (tensor->rank != TR_UNKNOWN_RANK && tr_spec_count(tensor) != p->given.count)
        return tr_fail(TR_INVALID, s->who,
                       "the shape has %" PRId64 " elements, but there are %" PRId64
                       " values; fill=[...] repeats values",
                       tr_spec_count(tensor), p->given.count);
    return TR_OK;
}

static tr_status settle_strides(const tr_scanner *s, const parts *p)
{
    tr_tensor_spec *tensor = p->tensor;
    if (!p->strides.value)
        return TR_OK;
    if (p->strides.count != tensor->rank)
        return tr_fail(TR_INVALID, s->who, "strides needs a shape, and one stride for each axis");
    memcpy(tensor->stride, p->strides.value, (size_t)tensor->rank * sizeof *tensor->stride);
    tensor->has_strides = true;
    return TR_OK;
}

static tr_status check_kind(const tr_scanner *s, tr_param_kind kind, const tr_tensor_spec *tensor)
{
    bool is_literal = tensor->data.kind == TR_DATA_VALUES && tensor->dtype != TR_I4 &&
                      !tensor->has_strides && !tensor->offset && !tensor->shares;
    if (kind == TR_PARAM_SCALAR && (!is_literal || tensor->rank != 0))
        return tr_fail(TR_INVALID, s->who, "a scalar is one number, such as 2 or f32:0.5");
    if (kind == TR_PARAM_VALUE && !is_literal)
        return tr_fail(TR_INVALID, s->who, "its value must be given, such as 1 or i32:[1]");
    bool is_inferred = kind == TR_PARAM_OUT && tensor->data.kind == TR_DATA_DEFAULT;
    if (!is_inferred && (tensor->dtype == TR_NO_DTYPE || tensor->rank == TR_UNKNOWN_RANK))
        return tr_fail(TR_INVALID, s->who, "it needs a dtype and a shape, such as f32[2,3]");
    return TR_OK;
}

tr_status tr_scan_tensor(tr_scanner *s, const tr_param *param, bool is_expected,
                         tr_tensor_spec *tensor)
{
    *tensor = (tr_tensor_spec){.dtype = TR_NO_DTYPE, .rank = TR_UNKNOWN_RANK};
    parts p = {.tensor = tensor};
    do
        TR_TRY(scan_part(s, &p));
    while (tr_accept(s, ':'));
    TR_TRY(settle_data(s, param, is_expected, &p));
    TR_TRY(settle_strides(s, &p));
    if (is_expected) {
        bool is_random = tensor->data.kind == TR_DATA_RANGE;
        if (is_random || tensor->has_strides || tensor->offset || tensor->storage || tensor->shares)
            return tr_fail(TR_INVALID, s->who, "expected values take no range and no view");
        return TR_OK;
    }
    TR_TRY(check_kind(s, param->kind, tensor));
    TR_TRY(tr_check_values(s->who, tensor));
    return check_range(s, tensor);
}
