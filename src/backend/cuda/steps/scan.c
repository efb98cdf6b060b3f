#include "plan/steps/scan.h"
#include "backend/cuda/kernels/scan.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"

enum {
    CHUNKS = 4,
    NOTICES_PER_MEMBER_BITS = 2, // so that reading them costs less than reading the tile
};

static tr_status queue_chained(tr_cuda_call *call, tr_cuda_scan_args *a, int64_t tiles)
{
    int64_t blocks = tr_cuda_line_groups(&a->lines) * tiles;
    TR_TRY(tr_cuda_check_points(call, blocks));
    int64_t notices = a->lines.nest.points * tiles;
    size_t bytes = (size_t)(2 * notices + 1) * sizeof(tr_cuda_notice);
    TR_TRY(tr_cuda_take(call, (int64_t)bytes, &a->totals));
    TR_CUDA_TRY(call->who, cudaMemsetAsync, a->totals, 0, bytes, call->queue->stream);
    a->carries = a->totals + notices;
    a->tickets = (unsigned *)(a->carries + notices);
    a->tiles = (uint32_t)tiles;
    a->band_bits = (int)tr_min64(a->lines.end_bit - a->lines.first_bit + NOTICES_PER_MEMBER_BITS,
                                 TR_CUDA_THREAD_BITS);
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_chained_scan, blocks, a);
}

tr_status tr_cuda_step_scan(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_scan_params *scan = params;
    unsigned axes = 1U << scan->axis;
    tr_dtype dtype = t[0].view.dtype;
    tr_cuda_scan_args a = {.lane = tr_cuda_lane_for(dtype), .is_exclusive = scan->is_exclusive};
    TR_TRY(tr_cuda_read_as(call, &t[1], dtype, axes));
    TR_TRY(tr_cuda_lines_of(call, &a.lines, t, (tr_cuda_line_spec){axes, 1, 2, 0, CHUNKS}));
    a.lines.is_consecutive = true;
    int64_t groups = tr_cuda_line_groups(&a.lines);
    int64_t tiles = tr_ceil_div(a.lines.length, tr_cuda_members(&a.lines) * TR_CUDA_CHUNK);
    if (tiles > CHUNKS && tr_cuda_parts_to_fill(call, groups) > 1)
        return queue_chained(call, &a, tiles);
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_scan, groups, &a);
}
