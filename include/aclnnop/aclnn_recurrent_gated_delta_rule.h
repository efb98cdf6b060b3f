/* toprope lacks aclnnRecurrentGatedDeltaRule, so this header declares nothing. It exists for
 * clients, such as ggml, that include it and never call the operator. */
#ifndef ACLNNOP_ACLNN_RECURRENT_GATED_DELTA_RULE_H
#define ACLNNOP_ACLNN_RECURRENT_GATED_DELTA_RULE_H
#endif
