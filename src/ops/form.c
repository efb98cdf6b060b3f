#include "ops/form.h"

#include <stdio.h>
#include <string.h>

static bool has_dims(const toprope_tensor *form)
{
    return form->rank >= 0 && form->rank <= TR_MAX_RANK;
}

static tr_view view_of(const toprope_tensor *form)
{
    return tr_describe_form(form).view;
}

void tr_set_form(toprope_tensor *form, const tr_view *view)
{
    form->dtype = tr_dtype_to_acl(view->dtype);
    form->rank = view->rank;
    memcpy(form->dims, view->shape, (size_t)view->rank * sizeof *view->shape);
}

tr_text tr_form_text(const toprope_tensor *form)
{
    tr_view view = view_of(form);
    tr_text text;
    snprintf(text.text, sizeof text.text, "%s%.176s",
             form->dtype == ACL_DT_UNDEFINED ? "any" : tr_dtype_name(view.dtype),
             has_dims(form) ? tr_shape_text(&view).text : "[...]");
    return text;
}

bool tr_fits_form(const tr_view *view, const toprope_tensor *form)
{
    if (form->dtype != ACL_DT_UNDEFINED && form->dtype != tr_dtype_to_acl(view->dtype))
        return false;
    if (form->rank == TOPROPE_ANY)
        return true;
    int rank = form->rank ? form->rank : 1;
    if (rank != (view->rank ? view->rank : 1))
        return false;
    for (int axis = 0; axis < rank; axis++) {
        int64_t wanted = form->rank ? form->dims[axis] : 1;
        if (wanted != TOPROPE_ANY && wanted != (view->rank ? view->shape[axis] : 1))
            return false;
    }
    return true;
}

// False if the size overflows, or an extent is negative.
static bool measure(const tr_view *view, int64_t *bytes)
{
    int64_t count;
    if (!tr_checked_count(view, &count))
        return false;
    return !__builtin_mul_overflow(view->dtype == TR_I4 ? tr_ceil_div(count, 2) : count,
                                   tr_dtype_size(view->dtype), bytes);
}

size_t tr_dense_bytes(const tr_view *view)
{
    int64_t bytes;
    return measure(view, &bytes) ? (size_t)bytes : 0;
}

tr_status tr_check_form(const toprope_tensor *form, bool may_be_open, const char *who,
                        const char *noun, const char *name)
{
    if (!has_dims(form) && form->rank != TOPROPE_ANY)
        return tr_fail(TR_INVALID, who, "%s %s has rank %d; the limit is %d", noun, name,
                       form->rank, TR_MAX_RANK);
    tr_view view = view_of(form);
    if (view.dtype == TR_NO_DTYPE && !(may_be_open && form->dtype == ACL_DT_UNDEFINED))
        return tr_fail(TR_INVALID, who, "%s %s has the unsupported aclDataType %d", noun, name,
                       form->dtype);
    if (!may_be_open && tr_describe_form(form).is_inferred)
        return tr_fail(TR_INVALID, who, "%s %s is %s; its whole shape must be known", noun, name,
                       tr_form_text(form).text);
    for (int axis = 0; axis < view.rank; axis++)
        if (view.shape[axis] == TOPROPE_ANY)
            view.shape[axis] = 1;
    int64_t bytes;
    if (!measure(&view, &bytes))
        return tr_fail(TR_INVALID, who,
                       "%s %s is %s; extents must be 0 or more, with a size below 2^63 bytes", noun,
                       name, tr_form_text(form).text);
    return TR_OK;
}

tr_status tr_judge_buffer(const tr_view *view, const void *data, size_t bytes, const char *who,
                          const char *noun, const char *name)
{
    size_t needed = view->dtype == TR_NO_DTYPE ? 0 : tr_dense_bytes(view);
    if (needed && !data)
        return tr_fail(TR_NULL_ARGUMENT, who, "the data of %s %s is null", noun, name);
    if (bytes < needed)
        return tr_fail(TR_INVALID, who, "%s %s is %s%s and needs %zu bytes, but its buffer has %zu",
                       noun, name, tr_dtype_name(view->dtype), tr_shape_text(view).text, needed,
                       bytes);
    return TR_OK;
}

tr_status tr_check_inferred(const aclTensor *output, const toprope_tensor *form, const char *who,
                            const char *name)
{
    if (!output->is_inferred || tr_fits_form(&output->view, form))
        return TR_OK;
    return tr_fail(TR_INVALID, who, "%s is %s; the result has shape %s", name,
                   tr_form_text(form).text, tr_shape_text(&output->view).text);
}
