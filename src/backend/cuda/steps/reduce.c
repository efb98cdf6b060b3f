#include "plan/steps/reduce.h"
#include "backend/cuda/kernels/reduce.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"

#include <math.h>
#include <string.h>

enum { CHUNKS = 4 };

TR_CUDA_SAME_OPERAND(TR_REDUCED_IN, TR_CUDA_REDUCED_IN);

static void describe_norm(tr_cuda_reduce_args *a, double order)
{
    a->reduction = isinf(order) ? TR_CUDA_EXTREME : order == 2 ? TR_CUDA_SQUARES : TR_CUDA_NORM;
    a->order = order;
    a->takes_magnitudes = true;
    a->is_smallest = order < 0;
}

static void describe(tr_cuda_reduce_args *a, const tr_reduce_params *reduce)
{
    static const tr_cuda_reduction kernels[TR_REDUCE_DOT + 1] = {
        [TR_REDUCE_SUM] = TR_CUDA_SUM,
        [TR_REDUCE_MEAN] = TR_CUDA_SUM,
        [TR_REDUCE_NANSUM] = TR_CUDA_NANSUM,
        [TR_REDUCE_PRODUCT] = TR_CUDA_PRODUCT,
        [TR_REDUCE_LOG_SUM_EXP] = TR_CUDA_LOG_SUM_EXP,
        [TR_REDUCE_VARIANCE] = TR_CUDA_MOMENTS,
        [TR_REDUCE_DEVIATION] = TR_CUDA_MOMENTS,
        [TR_REDUCE_DOT] = TR_CUDA_DOT};
    tr_reduction reduction = reduce->reduction;
    double length = (double)a->lines.length;
    a->reduction = tr_finds_extreme(reduction) ? TR_CUDA_EXTREME : kernels[reduction];
    a->is_smallest = tr_finds_smallest(reduction);
    a->gives_place = tr_finds_place(reduction);
    a->gives_root = reduction == TR_REDUCE_DEVIATION;
    a->divisor = a->reduction == TR_CUDA_MOMENTS ? fmax(length - reduce->correction, 0)
                 : reduction == TR_REDUCE_MEAN   ? length
                                                 : 1;
    if (reduction == TR_REDUCE_NORM)
        describe_norm(a, reduce->order);
}

static tr_status queue_parts(tr_cuda_call *call, tr_cuda_reduce_args *a)
{
    tr_cuda_lines *lines = &a->lines;
    int64_t groups = tr_cuda_line_groups(lines);
    int64_t least = tr_cuda_members(lines) * TR_CUDA_CHUNK * CHUNKS;
    a->part_length =
        tr_round_up(tr_ceil_div(lines->length, tr_cuda_parts_to_fill(call, groups)), least);
    int64_t parts = tr_ceil_div(lines->length, a->part_length);
    a->parts = tr_cuda_loop_of(parts);
    if (parts > 1)
        TR_TRY(
            tr_cuda_take(call, lines->nest.points * parts * TR_CUDA_PARTIAL_BYTES, &a->partials));
    TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_reduce, groups * parts, a));
    if (parts == 1)
        return TR_OK;
    lines->first_bit = 0;
    lines->end_bit = (int)tr_min64(tr_cuda_bits_for(parts), TR_CUDA_THREAD_BITS);
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_merge, tr_cuda_line_groups(lines), a);
}

// Puts the axes in the order of the input's memory, so that those of a line merge if they can.
static void order_axes(tr_cuda_tensor t[], unsigned axes)
{
    const tr_view *in = &t[TR_REDUCED_IN].view;
    for (int a = 0; a < in->rank; a++)
        for (int b = a + 1; b < in->rank && axes >> a & 1; b++)
            if (axes >> b & 1 && tr_abs64(in->stride[b]) > tr_abs64(in->stride[a]))
                for (int i = TR_REDUCED_IN; i < TR_REDUCED_OPERANDS; i++)
                    t[i].view = tr_swap_axes(&t[i].view, a, b);
}

static tr_status queue_range(tr_cuda_call *call, tr_reduce_params reduce, const tr_cuda_tensor t[])
{
    for (int out = TR_REDUCED_OUT; out <= TR_REDUCED_SECOND; out++) {
        tr_cuda_tensor own[TR_REDUCED_OPERANDS];
        memcpy(own, t, sizeof own);
        own[TR_REDUCED_OUT] = t[out];
        own[TR_REDUCED_SECOND] = tr_cuda_absent;
        reduce.reduction = out == TR_REDUCED_OUT ? TR_REDUCE_MIN : TR_REDUCE_MAX;
        TR_TRY(tr_cuda_nested(call, tr_cuda_step_reduce, &reduce, own));
    }
    return TR_OK;
}

tr_status tr_cuda_step_reduce(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_reduce_params *reduce = params;
    if (reduce->reduction == TR_REDUCE_RANGE)
        return queue_range(call, *reduce, t);
    order_axes(t, reduce->axes);
    TR_TRY(tr_cuda_read_as(call, &t[TR_REDUCED_IN], reduce->dtype, reduce->axes));
    tr_cuda_reduce_args a = {.lane = tr_cuda_lane_for(reduce->dtype)};
    if (tr_cuda_has_f64(&t[TR_REDUCED_OTHER], TR_REDUCED_OPERANDS - TR_REDUCED_OTHER))
        a.lane = TR_F64;
    TR_TRY(tr_cuda_lines_of(call, &a.lines, t,
                            (tr_cuda_line_spec){reduce->axes, TR_REDUCED_IN, TR_REDUCED_OPERANDS,
                                                TR_REDUCED_IN, CHUNKS}));
    describe(&a, reduce);
    return queue_parts(call, &a);
}
