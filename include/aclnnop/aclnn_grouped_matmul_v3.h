/* toprope lacks aclnnGroupedMatmulV3, so this header declares nothing. It exists for
 * clients, such as ggml, that include it and never call the operator. */
#ifndef ACLNNOP_ACLNN_GROUPED_MATMUL_V3_H
#define ACLNNOP_ACLNN_GROUPED_MATMUL_V3_H
#endif
