// Which layout a format cast gives.
#include "aclnnop/aclnn_npu_format_cast.h"
#include "core/diag.h"

aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor *srcTensor, int dstFormat,
                                                     int additionalDtype, int64_t **dstShape,
                                                     uint64_t *dstShapeSize, int *actualFormat)
{
    (void)dstFormat, (void)additionalDtype; // they choose among tilings that we do not have
    TR_REQUIRE(TR_NULL_ARGUMENT, actualFormat);
    TR_TRY(aclGetViewShape(srcTensor, dstShape, dstShapeSize));
    *actualFormat = ACL_FORMAT_ND;
    return ACLNN_SUCCESS;
}
