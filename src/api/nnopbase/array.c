// Arrays and lists.
#include "api/nnopbase/calls.h"

#include "core/keeper.h"

#include "ops/schema.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { INLINE_WORDS = 16, MAX_MEMBERS = 1 << 24 };

typedef struct {
    union { // what planning reads
        aclIntArray ints;
        aclFloatArray floats;
        aclBoolArray bools;
        aclScalarList scalars;
        aclTensorList tensors;
    };
    uint64_t size;
    void *members;
    int64_t inline_members[INLINE_WORDS];
} sequence;

// Copies `size` members and leaves `extra_bytes` more for each after them all.
static sequence *create(tr_handle_kind kind, const void *value, uint64_t size, size_t member_bytes,
                        size_t extra_bytes, const char *who)
{
    if (size > MAX_MEMBERS) {
        tr_fail(TR_INVALID, who, "size is %" PRIu64 ", but must be at most %d", size, MAX_MEMBERS);
        return NULL;
    }
    if (size && !value) {
        tr_fail(TR_NULL_ARGUMENT, who, "value is null, but size is %" PRIu64, size);
        return NULL;
    }
    sequence *made = tr_new_handle(kind, sizeof *made, who);
    if (!made)
        return NULL;
    size_t bytes = size * (member_bytes + extra_bytes);
    made->size = size;
    made->members = bytes <= sizeof made->inline_members ? made->inline_members : malloc(bytes);
    if (!made->members) {
        tr_free_handle(kind, made);
        tr_fail(TR_NO_MEMORY, who, "no memory for %" PRIu64 " members", size);
        return NULL;
    }
    if (size)
        memcpy(made->members, value, size * member_bytes);
    return made;
}

static tr_status destroy(tr_handle_kind kind, const void *handle, const char *who)
{
    const sequence *own = handle;
    if (tr_is_live(kind, own) && own->members != own->inline_members)
        free(own->members);
    return destroy_plain(kind, handle, who);
}

static tr_status get_size(tr_handle_kind kind, const void *handle, uint64_t *size, const char *who)
{
    TR_TRY(tr_check_handle(kind, handle, who, "the first argument"));
    if (!size)
        return tr_fail(TR_NULL_ARGUMENT, who, "size is null");
    *size = ((const sequence *)handle)->size;
    return TR_OK;
}

// A list keeps each member's serial number. Some clients destroy a member themselves, or list it
// twice, and its address may belong to someone else's descriptor by the time the list goes.
static unsigned *serials_of(const sequence *list)
{
    return (unsigned *)((const void **)list->members + list->size);
}

static sequence *create_list(tr_handle_kind kind, const void *value, uint64_t size, const char *who)
{
    sequence *list = create(kind, value, size, sizeof(void *), sizeof(unsigned), who);
    for (uint64_t i = 0; list && i < size; i++) {
        const void *member = ((const void **)list->members)[i];
        serials_of(list)[i] = member ? tr_cell_of(member)->serial : 0;
    }
    return list;
}

static tr_status destroy_list(tr_handle_kind kind, tr_handle_kind member_kind, const void *handle,
                              const char *who)
{
    const sequence *list = handle;
    for (uint64_t i = 0; tr_is_live(kind, list) && i < list->size; i++) {
        const void *member = ((const void **)list->members)[i];
        if (tr_is_live(member_kind, member) && tr_cell_of(member)->serial == serials_of(list)[i])
            tr_free_handle(member_kind, member);
        else if (member && tr_keeper)
            tr_keeper->refused(member_kind, member, who, "a member, which the list owns,");
    }
    return destroy(kind, handle, who);
}

aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size)
{
    sequence *made = create(TR_HANDLE_INT_ARRAY, value, size, sizeof *value, 0, __func__);
    if (!made)
        return NULL;
    made->ints = (aclIntArray){made->members, size};
    return &made->ints;
}

aclFloatArray *aclCreateFloatArray(const float *value, uint64_t size)
{
    sequence *made = create(TR_HANDLE_FLOAT_ARRAY, value, size, sizeof *value, 0, __func__);
    if (!made)
        return NULL;
    made->floats = (aclFloatArray){made->members, size};
    return &made->floats;
}

aclBoolArray *aclCreateBoolArray(const bool *value, uint64_t size)
{
    sequence *made = create(TR_HANDLE_BOOL_ARRAY, value, size, sizeof *value, 0, __func__);
    if (!made)
        return NULL;
    unsigned char *bytes = made->members;
    for (uint64_t i = 0; i < size; i++)
        bytes[i] = bytes[i] != 0;
    made->bools = (aclBoolArray){made->members, size};
    return &made->bools;
}

aclTensorList *aclCreateTensorList(const aclTensor *const *value, uint64_t size)
{
    sequence *made = create_list(TR_HANDLE_TENSOR_LIST, value, size, __func__);
    if (!made)
        return NULL;
    made->tensors = (aclTensorList){made->members, size};
    return &made->tensors;
}

aclScalarList *aclCreateScalarList(const aclScalar *const *value, uint64_t size)
{
    sequence *made = create_list(TR_HANDLE_SCALAR_LIST, value, size, __func__);
    if (!made)
        return NULL;
    made->scalars = (aclScalarList){made->members, size};
    return &made->scalars;
}

aclnnStatus aclDestroyIntArray(const aclIntArray *array)
{
    return destroy(TR_HANDLE_INT_ARRAY, array, __func__);
}

aclnnStatus aclGetIntArraySize(const aclIntArray *array, uint64_t *size)
{
    return get_size(TR_HANDLE_INT_ARRAY, array, size, __func__);
}

aclnnStatus aclDestroyFloatArray(const aclFloatArray *array)
{
    return destroy(TR_HANDLE_FLOAT_ARRAY, array, __func__);
}

aclnnStatus aclGetFloatArraySize(const aclFloatArray *array, uint64_t *size)
{
    return get_size(TR_HANDLE_FLOAT_ARRAY, array, size, __func__);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray *array)
{
    return destroy(TR_HANDLE_BOOL_ARRAY, array, __func__);
}

aclnnStatus aclGetBoolArraySize(const aclBoolArray *array, uint64_t *size)
{
    return get_size(TR_HANDLE_BOOL_ARRAY, array, size, __func__);
}

aclnnStatus aclDestroyTensorList(const aclTensorList *list)
{
    return destroy_list(TR_HANDLE_TENSOR_LIST, TR_HANDLE_TENSOR, list, __func__);
}

aclnnStatus aclGetTensorListSize(const aclTensorList *list, uint64_t *size)
{
    return get_size(TR_HANDLE_TENSOR_LIST, list, size, __func__);
}

aclnnStatus aclDestroyScalarList(const aclScalarList *list)
{
    return destroy_list(TR_HANDLE_SCALAR_LIST, TR_HANDLE_SCALAR, list, __func__);
}

aclnnStatus aclGetScalarListSize(const aclScalarList *list, uint64_t *size)
{
    return get_size(TR_HANDLE_SCALAR_LIST, list, size, __func__);
}
