#include "plan/steps/sort.h"
#include "backend/cuda/kernels/sort.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"

// Counting takes as many comparisons for each element as its line is long.
enum { SHORT_LINE = 128, LONGEST_COUNTED = 1024, FEW_COMPARISONS = 1 << 24 };

TR_CUDA_SAME_OPERAND(TR_SORT_IN, 2);

static tr_status sort_by_bits(tr_cuda_call *call, const tr_cuda_sort_args *a, uint64_t *sorted_keys,
                              int bits)
{
    cudaGetLastError(); // or CUB would take an earlier call's error for its own
    void *room = NULL;
    size_t bytes;
    cudaStream_t stream = call->queue->stream;
    TR_CUDA_TRY(call->who, tr_cuda_radix_sort, stream, a, sorted_keys, bits, room, &bytes);
    TR_TRY(tr_cuda_take(call, (int64_t)bytes, &room));
    return TR_CUDA_STATUS(call->who, tr_cuda_radix_sort, stream, a, sorted_keys, bits, room,
                          &bytes);
}

// All lines in one sort, so that few long ones fill the card as well as many short ones.
static tr_status sort_by_radix(tr_cuda_call *call, const tr_cuda_sort_args *a, int64_t blocks)
{
    uint64_t *sorted_keys;
    TR_TRY(tr_cuda_take(call, a->elements * (int64_t)sizeof *sorted_keys, &sorted_keys));
    int value_bits = 8 * (int)tr_dtype_size(a->lines.dtype[TR_SORT_IN]);
    int line_bits = tr_cuda_bits_for(a->lines.nest.points);
    if (value_bits + line_bits <= 64)
        return sort_by_bits(call, a, sorted_keys, value_bits + line_bits);
    TR_TRY(sort_by_bits(call, a, sorted_keys, value_bits));
    TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_line_keys, blocks, a));
    return sort_by_bits(call, a, sorted_keys, line_bits);
}

tr_status tr_cuda_step_sort(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_sort_params *sort = params;
    int64_t elements = tr_count(&t[TR_SORT_IN].view);
    int64_t length = t[TR_SORT_IN].view.shape[sort->axis];
    TR_TRY(tr_cuda_check_points(call, elements));
    // The values are fetched from the input while they are written.
    tr_cuda_tensor *in = &t[TR_SORT_IN];
    for (int i = 0; i < TR_SORT_IN && tr_cuda_has(&t[TR_SORT_VALUES]); i++)
        if (tr_cuda_address(&t[i]) == tr_cuda_address(in))
            TR_TRY(tr_cuda_stage(call, in, in->view.dtype, 1U << sort->axis));
    tr_cuda_sort_args a = {.length = tr_cuda_loop_of(length),
                           .wanted = tr_cuda_loop_of(t[TR_SORT_PLACES].view.shape[sort->axis]),
                           .elements = (uint32_t)elements,
                           .first_wanted = (uint32_t)sort->first,
                           .is_descending = sort->is_descending};
    TR_TRY(tr_cuda_lines_of(
        call, &a.lines, t,
        (tr_cuda_line_spec){1U << sort->axis, TR_SORT_IN, TR_SORT_OPERANDS, TR_SORT_IN, 1}));
    TR_TRY(tr_cuda_take(call, elements * (int64_t)(sizeof *a.keys + 2 * sizeof *a.order), &a.keys));
    a.numbers = (uint32_t *)(a.keys + elements);
    a.order = a.numbers + elements;

    int64_t blocks = tr_ceil_div(elements, TR_CUDA_THREADS);
    TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_keys, blocks, &a));
    if (length <= SHORT_LINE || (length <= LONGEST_COUNTED && elements * length <= FEW_COMPARISONS))
        TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_ranks, blocks, &a));
    else
        TR_TRY(sort_by_radix(call, &a, blocks));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_sorted,
                          tr_ceil_div(tr_count(&t[TR_SORT_PLACES].view), TR_CUDA_THREADS), &a);
}

tr_status tr_cuda_argsort(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *in,
                          int axis)
{
    return tr_cuda_nested(call, tr_cuda_step_sort, &(tr_sort_params){.axis = axis},
                          (tr_cuda_tensor[]){*out, tr_cuda_absent, *in});
}
