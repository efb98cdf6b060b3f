#include "plan/steps/row.h"
#include "backend/cuda/kernels/row.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/row_grad.h"

enum { CHUNKS = 2 };

TR_CUDA_SAME_OPERAND(TR_ROW_IN, TR_CUDA_ROW_IN);
TR_CUDA_SAME_OPERAND(TR_ROW_BIAS, TR_CUDA_ROW_BIAS);
TR_CUDA_SAME_OPERAND(TR_ROW_GRAD_WEIGHT, TR_CUDA_ROW_GRAD_WEIGHT);

tr_status tr_cuda_step_row(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_row_params *row = params;
    tr_cuda_row_args a = {.is_wide = tr_cuda_has_f64(t, TR_ROW_OPERANDS),
                          .is_logarithmic = row->function == TR_ROW_LOG_SOFTMAX,
                          .is_centered = row->function == TR_ROW_LAYER_NORM,
                          .epsilon = row->epsilon};
    TR_TRY(tr_cuda_lines_of(
        call, &a.lines, t,
        (tr_cuda_line_spec){row->axes, TR_ROW_IN, TR_ROW_OPERANDS, TR_ROW_OUT, CHUNKS}));
    return TR_CUDA_LAUNCH(
        call, (tr_row_is_norm(row->function) ? tr_cuda_launch_norm : tr_cuda_launch_softmax),
        tr_cuda_line_groups(&a.lines), &a);
}

tr_status tr_cuda_step_row_grad(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_row_grad_params *grad = params;
    tr_cuda_row_args a = {.is_wide = grad->compute == TR_F64,
                          .is_logarithmic = grad->function == TR_ROW_GRAD_LOG_SOFTMAX};
    TR_TRY(tr_cuda_lines_of(
        call, &a.lines, t,
        (tr_cuda_line_spec){grad->axes, 1, TR_ROW_GRAD_OPERANDS, TR_ROW_GRAD_OUT, CHUNKS}));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_row_grad, tr_cuda_line_groups(&a.lines), &a);
}
