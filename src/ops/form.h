// Forms: dense tensors as the by-name routes describe them, of which parts may still be unknown.
#pragma once

#include "ops/schema.h"
#include "toprope/types.h"

#include <string.h>

// What stands for an optional tensor that is left out.
static inline aclTensor tr_absent(void)
{
    return (aclTensor){.data_type = ACL_DT_UNDEFINED, .format = ACL_FORMAT_UNDEFINED};
}

static inline bool tr_is_absent(const aclTensor *tensor)
{
    return tensor->data_type == ACL_DT_UNDEFINED && tensor->format == ACL_FORMAT_UNDEFINED &&
           !tensor->is_inferred;
}

// Makes `tensor` a dense descriptor, but leaves its format and data. It is_inferred if the rank or
// an extent is TOPROPE_ANY, and its rank may be above the limit, for planning to refuse.
TR_INLINE void tr_describe_dims(aclTensor *tensor, aclDataType dtype, int rank, const int64_t *dims)
{
    tr_view *view = &tensor->view;
    view->rank = rank >= 0 && rank <= TR_MAX_RANK ? rank : 0;
    view->dtype = tr_dtype_from_acl(dtype);
    view->slot = 0;
    view->is_number = false;
    tensor->is_inferred = rank == TOPROPE_ANY;
    // Apart, since GCC clears both at once with a string instruction that is slow to start.
    memset(view->shape, 0, sizeof view->shape);
    memset(view->stride, 0, sizeof view->stride);
    for (int axis = 0; axis < view->rank; axis++) {
        view->shape[axis] = dims[axis];
        tensor->is_inferred |= dims[axis] == TOPROPE_ANY;
    }
    tr_make_dense(view);
    tensor->rank = (uint64_t)rank;
    tensor->data_type = dtype;
    tensor->on_host = false;
}

static inline aclTensor tr_describe_form(const toprope_tensor *form)
{
    aclTensor tensor = {.format = ACL_FORMAT_ND, .data = form->data};
    tr_describe_dims(&tensor, form->dtype, form->rank, form->dims);
    return tensor;
}

// Writes the dtype, rank and dims.
void tr_set_form(toprope_tensor *form, const tr_view *view);
tr_text tr_form_text(const toprope_tensor *form); // "f32[2,-1]"

// Whether `view` has all that `form` says. [] and [1] are taken for each other.
bool tr_fits_form(const tr_view *view, const toprope_tensor *form);

// The size of a dense view that passed planning's checks.
size_t tr_dense_bytes(const tr_view *view);

// Refuses a form that has too many axes, a dtype that we lack or a size that overflows, and one
// that is open unless it `may_be_open`. These checks name the tensor as `noun` `name`.
tr_status tr_check_form(const toprope_tensor *form, bool may_be_open, const char *who,
                        const char *noun, const char *name);

tr_status tr_judge_buffer(const tr_view *view, const void *data, size_t bytes, const char *who,
                          const char *noun, const char *name);

// Refuses a buffer that cannot hold a dense view. A view that planning will refuse passes, so the
// size may wrap in the quick test that spares most calls tr_judge_buffer.
TR_INLINE tr_status tr_check_buffer(const tr_view *view, const void *data, size_t bytes,
                                    const char *who, const char *noun, const char *name)
{
    size_t most = (size_t)tr_dtype_size(view->dtype);
    for (int axis = 0; axis < view->rank; axis++)
        most *= (size_t)view->shape[axis];
    return data && most <= bytes ? TR_OK : tr_judge_buffer(view, data, bytes, who, noun, name);
}

// Refuses an input whose shape is open.
TR_INLINE tr_status tr_check_known(const aclTensor *input, const char *who, const char *name)
{
    if (!input->is_inferred)
        return TR_OK;
    return tr_fail(TR_INVALID, who, "input %s has an unknown rank or extent; give its actual shape",
                   name);
}

// Refuses an inferred output that contradicts what its form did say.
tr_status tr_check_inferred(const aclTensor *output, const toprope_tensor *form, const char *who,
                            const char *name);
