// The one operator that has a single phase.
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "core/descriptor.h"
#include "core/diag.h"
#include "core/recycler.h"

#include <inttypes.h>
#include <string.h>

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                             uint64_t *weightTensorSize)
{
    const tr_dtype_set dtypes = TR_HALVES | TR_SET(TR_F32) | TR_SET(TR_I8);
    TR_REQUIRE(TR_NULL_ARGUMENT, weightTensorSize);
    TR_REQUIRE_HANDLE(TR_HANDLE_INT_ARRAY, tensorShape);
    if (!tr_dtype_in(tr_dtype_from_acl(dataType), dtypes))
        return tr_fail(TR_INVALID, __func__, "dataType is %d; allowed: %s", dataType,
                       tr_dtype_set_text(dtypes).text);
    if (tensorShape->size < 2 || tensorShape->size > TR_MAX_RANK)
        return tr_fail(TR_INVALID, __func__, "tensorShape has rank %" PRIu64 "; allowed: 2 to %d",
                       tensorShape->size, TR_MAX_RANK);
    tr_view weight = {.rank = (int)tensorShape->size};
    memcpy(weight.shape, tensorShape->value, tensorShape->size * sizeof *weight.shape);
    int64_t count;
    if (!tr_checked_count(&weight, &count))
        return tr_fail(TR_INVALID, __func__,
                       "tensorShape is %s; extents must be 0 or more, with a product below 2^63",
                       tr_shape_text(&weight).text);
    *weightTensorSize = (uint64_t)count;
    return ACLNN_SUCCESS;
}
