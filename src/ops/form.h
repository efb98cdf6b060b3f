// Forms: dense tensors as the by-name routes describe them, of which parts may still be unknown.
#pragma once

#include "ops/schema.h"
#include "toprope/types.h"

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

// Whether the rank or an extent is TOPROPE_ANY.
bool tr_has_open_shape(const toprope_tensor *form);

// A dense descriptor over the form's data. It is_inferred if the shape is open, and its rank may be
// above the limit, for planning to refuse.
void tr_describe_form_at(aclTensor *tensor, const toprope_tensor *form);

static inline aclTensor tr_describe_form(const toprope_tensor *form)
{
    aclTensor tensor = {0};
    tr_describe_form_at(&tensor, form);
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
// Refuses a buffer that cannot hold a dense view. A view that planning will refuse passes.
tr_status tr_check_buffer(const tr_view *view, const void *data, size_t bytes, const char *who,
                          const char *noun, const char *name);
// Refuses an input whose shape is open.
tr_status tr_check_known(const aclTensor *input, const char *who, const char *name);
// Refuses an inferred output that contradicts what its form did say.
tr_status tr_check_inferred(const aclTensor *output, const toprope_tensor *form, const char *who,
                            const char *name);
