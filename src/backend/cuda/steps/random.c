// Random draws, and dropout.
#include "plan/steps/random.h"
#include "backend/cuda/kernels/random.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/dropout.h"

#include <limits.h>

static tr_status as_one_line(tr_cuda_call *call, tr_cuda_lines *line, tr_cuda_tensor t[], int count)
{
    return tr_cuda_lines_of(call, line, t, (tr_cuda_line_spec){~0U, 1, count, 0, 1});
}

tr_status tr_cuda_step_random(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    static const tr_cuda_distribution distributions[] = {[TR_UNIFORM] = TR_CUDA_UNIFORM,
                                                         [TR_NORMAL_DRAW] = TR_CUDA_NORMAL,
                                                         [TR_EXPONENTIAL] = TR_CUDA_EXPONENTIAL,
                                                         [TR_WHOLE] = TR_CUDA_WHOLE,
                                                         [TR_COIN] = TR_CUDA_COINS,
                                                         [TR_COIN_BITS] = TR_CUDA_COINS};
    const tr_random_params *random = params;
    tr_cuda_random_args a = {.distribution = distributions[random->distribution],
                             .words =
                                 tr_random_words(random->distribution, t[TR_RANDOM_OUT].view.dtype),
                             .seed = random->seed,
                             .offset = random->offset,
                             .added_seed = (uint64_t *)tr_cuda_address(&t[TR_RANDOM_SEED]),
                             .added_offset = (uint64_t *)tr_cuda_address(&t[TR_RANDOM_OFFSET]),
                             .shift = random->shift,
                             .scale = random->scale,
                             .top = random->top,
                             .first = random->first,
                             .count = random->count,
                             .rounds = TR_PHILOX_ROUNDS,
                             .factor = {TR_PHILOX_FACTOR_0, TR_PHILOX_FACTOR_1},
                             .bump = {TR_PHILOX_BUMP_0, TR_PHILOX_BUMP_1}};
    TR_TRY(as_one_line(call, &a.line, t, 1));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_random,
                          tr_ceil_div(a.line.length, (int64_t)TR_CUDA_THREADS * TR_CUDA_DRAWS), &a);
}

tr_status tr_cuda_step_dropout(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    tr_cuda_dropout_args a = {.mask = tr_cuda_address(&t[TR_DROPOUT_MASK]),
                              .mask_step = t[TR_DROPOUT_MASK].view.stride[0],
                              .scale = ((const tr_dropout_params *)params)->scale};
    TR_TRY(as_one_line(call, &a.line, t, TR_DROPOUT_MASK));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_dropout,
                          tr_ceil_div(a.line.length, (int64_t)TR_CUDA_THREADS * CHAR_BIT), &a);
}
