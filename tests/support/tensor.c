#include "support/tensor.h"

#include <string.h>

int64_t storage_bytes(const tr_view *view)
{
    return storage_needed(view) * tr_dtype_size(view->dtype) + 64;
}

tensor tensor_new(tr_view view)
{
    void *data = NULL;
    assert_ok(aclrtMalloc(&data, storage_bytes(&view), ACL_MEM_MALLOC_HUGE_FIRST));
    memset(data, CANARY, storage_bytes(&view));
    tensor t = tensor_over(view, data);
    t.allocation = data;
    return t;
}

tensor tensor_over(tr_view view, void *data)
{
    int64_t storage = storage_needed(&view);
    aclTensor *acl = aclCreateTensor(view.shape, view.rank, tr_dtype_to_acl(view.dtype),
                                     view.stride, view.offset, ACL_FORMAT_ND, &storage, 1, data);
    assert_non_null(acl);
    return (tensor){.view = view, .acl = acl, .data = data};
}

void tensor_free(tensor t)
{
    assert_ok(aclDestroyTensor(t.acl));
    if (t.allocation)
        assert_ok(aclrtFree(t.allocation));
}

char *tensor_at(const tensor *t, int64_t flat)
{
    return t->data + element_offset(&t->view, flat) * tr_dtype_size(t->view.dtype);
}

tr_number tensor_get(const tensor *t, int64_t flat)
{
    return tr_read(t->view.dtype, tensor_at(t, flat));
}

void tensor_set(const tensor *t, int64_t flat, tr_number value)
{
    tr_write(t->view.dtype, tensor_at(t, flat), value);
}

static double random_part(rng *r, values kind)
{
    static const double small[] = {-4, -3, -2, -1, 1, 2, 3, 4};
    return kind == VALUES_EXACT ? RANDOM_PICK(r, small) : 4 * random_real(r);
}

static tr_number random_value(rng *r, tr_dtype dtype, values kind)
{
    if (dtype == TR_BOOL)
        return tr_integer(one_in(r, 2));
    if (tr_dtype_in(dtype, TR_INTEGERS))
        return tr_integer(kind == VALUES_EXACT ? (int64_t)random_part(r, kind)
                                               : (int64_t)random_bits(r));
    double re = random_part(r, kind);
    return tr_dtype_in(dtype, TR_COMPLEX) ? tr_complex(re, random_part(r, kind)) : tr_real(re);
}

void tensor_fill(const tensor *t, rng *r, values kind)
{
    if (kind == VALUES_ZERO) {
        memset(t->data, 0, storage_needed(&t->view) * tr_dtype_size(t->view.dtype));
        return;
    }
    for (int64_t i = 0, count = tr_count(&t->view); i < count; i++)
        tensor_set(t, i, random_value(r, t->view.dtype, kind));
}

bool only_elements_were_written(const tensor *t)
{
    for (int64_t i = 0, count = tr_count(&t->view); i < count; i++)
        memset(tensor_at(t, i), CANARY, tr_dtype_size(t->view.dtype));
    // The first byte is right, and each byte equals the next.
    return (unsigned char)t->data[0] == CANARY &&
           memcmp(t->data, t->data + 1, storage_bytes(&t->view) - 1) == 0;
}
