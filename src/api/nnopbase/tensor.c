// Tensors and scalars.
#include "api/nnopbase/calls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    aclTensor tensor;
    int64_t storage_shape[TR_MAX_RANK]; // only ever read back by the client
} client_tensor;

// For axes past TR_MAX_RANK only the count is kept, which is all that an operator needs to refuse.
TR_INLINE void describe(client_tensor *own, const int64_t *dims, uint64_t rank, aclDataType type,
                        const int64_t *stride, int64_t offset, aclFormat format,
                        const int64_t *storage_dims, uint64_t storage_rank, void *data)
{
    aclTensor *t = &own->tensor;
    t->view.rank = rank <= TR_MAX_RANK ? (int)rank : 0;
    uint64_t dense_stride = 1; // may wrap; an operator refuses such a shape
    for (int axis = t->view.rank - 1; axis >= 0; axis--) {
        t->view.shape[axis] = dims[axis];
        t->view.stride[axis] = stride ? stride[axis] : (int64_t)dense_stride;
        dense_stride *= (uint64_t)tr_max64(dims[axis], 1);
    }
    t->view.offset = offset;
    t->view.slot = TR_NO_SLOT;
    t->view.is_number = false;
    t->rank = rank;
    t->data_type = type;
    t->format = format;
    t->data = data;
    t->on_host = t->is_inferred = false;

    t->storage_rank = storage_dims ? storage_rank : 0;
    for (uint64_t axis = 0; axis < TR_MAX_RANK && axis < t->storage_rank; axis++)
        own->storage_shape[axis] = storage_dims[axis];
    t->view.dtype = tr_dtype_from_acl(type);
}

static tr_status check_dims(const int64_t *dims, uint64_t rank, const char *who)
{
    if (dims || rank == 0)
        return TR_OK;
    tr_fail(TR_NULL_ARGUMENT, who, "viewDims is null, but viewDimsNum is %" PRIu64, rank);
    return TR_NULL_ARGUMENT;
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData)
{
    if (check_dims(viewDims, viewDimsNum, __func__) != TR_OK)
        return NULL;
    client_tensor *own = tr_new_handle(TR_HANDLE_TENSOR, sizeof *own, __func__);
    if (!own)
        return NULL;
    describe(own, viewDims, viewDimsNum, dataType, stride, offset, format, storageDims,
             storageDimsNum, tensorData);
    return &own->tensor;
}

aclnnStatus aclInitTensor(aclTensor *tensor, const int64_t *viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t *stride, int64_t offset,
                          aclFormat format, const int64_t *storageDims, uint64_t storageDimsNum,
                          void *tensorData)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    TR_TRY(check_dims(viewDims, viewDimsNum, __func__));
    tr_cell_of(tensor)->serial++; // so that no earlier executor gives it a shape
    describe((client_tensor *)tensor, viewDims, viewDimsNum, dataType, stride, offset, format,
             storageDims, storageDimsNum, tensorData);
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor)
{
    return destroy_plain(TR_HANDLE_TENSOR, tensor, __func__);
}

// operator new[](size_t, const std::nothrow_t &), if the program has a C++ library.
extern void *cxx_new_array(size_t bytes, const void *nothrow) __asm__("_ZnamRKSt9nothrow_t")
    __attribute__((weak));

// Clients release the copy with delete[].
static tr_status hand_over(const int64_t *axes, uint64_t rank, int64_t **copy, uint64_t *count,
                           const char *who)
{
    if (!copy || !count)
        return tr_fail(TR_NULL_ARGUMENT, who, "the pointer for the %s is null",
                       copy ? "count" : "array");
    if (rank > TR_MAX_RANK)
        return tr_fail(TR_INVALID, who, "tensor has %" PRIu64 " axes, but at most %d are kept",
                       rank, TR_MAX_RANK);
    size_t bytes = TR_MAX_RANK * sizeof *axes;
    int64_t *array = cxx_new_array ? cxx_new_array(bytes, "") : malloc(bytes);
    if (!array)
        return tr_fail(TR_NO_MEMORY, who, "no memory for the result");
    *copy = memcpy(array, axes, rank * sizeof *axes);
    *count = rank;
    return TR_OK;
}

aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **viewDims, uint64_t *viewDimsNum)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    return hand_over(tensor->view.shape, tensor->rank, viewDims, viewDimsNum, __func__);
}

aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **stridesValue, uint64_t *stridesNum)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    return hand_over(tensor->view.stride, tensor->rank, stridesValue, stridesNum, __func__);
}

aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **storageDims,
                               uint64_t *storageDimsNum)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    return hand_over(((const client_tensor *)tensor)->storage_shape, tensor->storage_rank,
                     storageDims, storageDimsNum, __func__);
}

aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    NEED(offset);
    *offset = tensor->view.offset;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    NEED(format);
    *format = tensor->format;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    NEED(dataType);
    *dataType = tensor->data_type;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    NEED(addr);
    *addr = tensor->data;
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR, tensor);
    tensor->data = addr;
    return ACLNN_SUCCESS;
}

aclScalar *aclCreateScalar(void *value, aclDataType dataType)
{
    if (!value) {
        tr_fail(TR_NULL_ARGUMENT, __func__, "value is null");
        return NULL;
    }
    aclScalar *scalar = tr_new_handle(TR_HANDLE_SCALAR, sizeof *scalar, __func__);
    if (!scalar)
        return NULL;
    *scalar = (aclScalar){.data_type = dataType};
    tr_dtype dtype = tr_dtype_from_acl(dataType);
    if (dtype != TR_NO_DTYPE)
        memcpy(scalar->value, value, (size_t)tr_dtype_size(dtype));
    return scalar;
}

aclnnStatus aclDestroyScalar(const aclScalar *scalar)
{
    return destroy_plain(TR_HANDLE_SCALAR, scalar, __func__);
}
