"""The SDK has every header that ggml's CANN back end includes, under the name that ggml uses."""

from tools.binding.sdk import SDK

HEADERS = """
abs add add_rms_norm addcdiv arange argmax argsort avgpool2d batch_matmul cast cat clamp
constant_pad_nd convolution copy cos cumsum div elu embedding eq_tensor exp fill_scalar
fused_infer_attention_score_v2 gather_v2 geglu gelu gelu_v2 ger group_norm grouped_matmul_v3
gt_scalar hardsigmoid hardswish im2col index_copy index_fill_tensor index_select layer_norm
leaky_relu log logical_not logsoftmax masked_fill_scalar matmul max_pool mean mm mul mv neg norm
permute pow pow_tensor_tensor recurrent_gated_delta_rule reduce_sum reflection_pad1d relu repeat
repeat_interleave rms_norm roll scatter sigmoid sign silu sin slice softmax
softmax_cross_entropy_with_logits softplus sqrt sub sum swi_glu tanh threshold trans_matmul_weight
triangular_solve tril triu upsample_nearest_2d weight_quant_batch_matmul_v2 zero
"""


def test_every_operator_header_is_there():
    present = {path.stem.removeprefix("aclnn_") for path in SDK.glob("include/aclnnop/*.h")}
    assert set(HEADERS.split()) - present == set()
