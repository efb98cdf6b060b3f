// Tensor descriptions.
#include "api/ascendcl/calls.h"

#include "graph/single.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_live(const aclTensorDesc *desc, const char *who)
{
    return tr_check_handle(TR_HANDLE_TENSOR_DESC, desc, who, "desc") == TR_OK;
}

static tr_status check_dims(int rank, const int64_t *dims, const char *who)
{
    TR_TRY(check_range(rank, 0, TR_MAX_DESC_RANK, "numDims", who));
    return rank && !dims ? tr_fail(ACL_ERROR_INVALID_PARAM, who, "dims is null") : TR_OK;
}

// -1 if an extent is unknown or the count overflows.
static int64_t count_elements(int rank, const int64_t *dims)
{
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        if (dims[axis] < 0 || __builtin_mul_overflow(count, dims[axis], &count))
            return -1;
    return count;
}

aclTensorDesc *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims,
                                   aclFormat format)
{
    if (check_dims(numDims, dims, __func__) != TR_OK)
        return NULL;
    aclTensorDesc *desc = tr_new_handle(TR_HANDLE_TENSOR_DESC, sizeof *desc, __func__);
    if (!desc)
        return NULL;
    desc->tensor.format = format;
    desc->tensor.storage_rank = TR_MAX_RANK; // so that a private format is never taken for a tag
    desc->tensor.data = NULL;
    desc->is_on_host = false;
    desc->constant = NULL;
    desc->constant_bytes = 0;
    desc->name[0] = '\0';
    tr_shape_desc(desc, dataType, numDims, dims);
    return desc;
}

void aclDestroyTensorDesc(const aclTensorDesc *desc)
{
    if (!desc || !is_live(desc, __func__))
        return;
    if (desc->constant) // most have none, and the call would cost as much as the rest
        free(desc->constant);
    tr_free_handle(TR_HANDLE_TENSOR_DESC, desc);
}

aclDataType aclGetTensorDescType(const aclTensorDesc *desc)
{
    return is_live(desc, __func__) ? desc->tensor.data_type : ACL_DT_UNDEFINED;
}

aclFormat aclGetTensorDescFormat(const aclTensorDesc *desc)
{
    return is_live(desc, __func__) ? desc->tensor.format : ACL_FORMAT_UNDEFINED;
}

size_t aclGetTensorDescNumDims(const aclTensorDesc *desc)
{
    return is_live(desc, __func__) ? (size_t)desc->rank : 0;
}

aclError aclGetTensorDescDimV2(const aclTensorDesc *desc, size_t index, int64_t *dimSize)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR_DESC, desc);
    NEED(dimSize);
    if (index >= (size_t)desc->rank)
        return tr_fail(ACL_ERROR_INVALID_PARAM, __func__, "index is %zu, but the rank is %d", index,
                       desc->rank);
    *dimSize = tr_desc_dims(desc)[index];
    return ACL_SUCCESS;
}

int64_t aclGetTensorDescDim(const aclTensorDesc *desc, size_t index)
{
    int64_t extent = -1;
    aclGetTensorDescDimV2(desc, index, &extent);
    return extent;
}

size_t aclGetTensorDescElementCount(const aclTensorDesc *desc)
{
    return is_live(desc, __func__)
               ? (size_t)tr_max64(count_elements(desc->rank, tr_desc_dims(desc)), 0)
               : 0;
}

size_t aclGetTensorDescSize(const aclTensorDesc *desc)
{
    size_t count = aclGetTensorDescElementCount(desc);
    if (!count || desc->tensor.data_type == ACL_INT4)
        return count / 2 + count % 2;
    size_t bytes;
    return __builtin_mul_overflow(count, aclDataTypeSize(desc->tensor.data_type), &bytes) ? 0
                                                                                          : bytes;
}

void aclSetTensorDescName(aclTensorDesc *desc, const char *name)
{
    if (is_live(desc, __func__))
        snprintf(desc->name, sizeof desc->name, "%s", name ? name : "");
}

const char *aclGetTensorDescName(aclTensorDesc *desc)
{
    return is_live(desc, __func__) ? desc->name : "";
}

aclError aclSetTensorFormat(aclTensorDesc *desc, aclFormat format)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR_DESC, desc);
    desc->tensor.format = format;
    return ACL_SUCCESS;
}

aclError aclSetTensorShape(aclTensorDesc *desc, int numDims, const int64_t *dims)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR_DESC, desc);
    TR_TRY(check_dims(numDims, dims, __func__));
    desc->stored_count = count_elements(numDims, dims);
    return ACL_SUCCESS;
}

aclError aclSetTensorShapeRange(aclTensorDesc *desc, size_t dimsCount, int64_t dimsRange[][2])
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR_DESC, desc);
    NEED_RANGE(dimsCount, 0, TR_MAX_DESC_RANK);
    if (dimsCount)
        NEED(dimsRange);
    return ACL_SUCCESS;
}

aclError aclSetTensorConst(aclTensorDesc *desc, void *dataBuffer, size_t length)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR_DESC, desc);
    if (length)
        NEED(dataBuffer);
    void *copy = length <= PTRDIFF_MAX ? malloc(length ? length : 1) : NULL;
    if (!copy)
        return tr_fail(ACL_ERROR_BAD_ALLOC, __func__, "no memory for %zu bytes", length);
    free(desc->constant);
    desc->constant = length ? memcpy(copy, dataBuffer, length) : copy;
    desc->constant_bytes = length;
    return ACL_SUCCESS;
}

aclError aclSetTensorPlaceMent(aclTensorDesc *desc, aclMemType memType)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_TENSOR_DESC, desc);
    NEED_RANGE(memType, ACL_MEMTYPE_DEVICE, ACL_MEMTYPE_HOST_COMPILE_INDEPENDENT);
    desc->is_on_host = memType != ACL_MEMTYPE_DEVICE;
    return ACL_SUCCESS;
}
