#include "backend/cuda/nest.h"

#include "plan/lines.h"

#include <string.h>

enum {
    // From this many points on, a ragged end is worth a launch of its own.
    LONG_LOOP = 1 << 16,
    CUT_MULTIPLE = 16, // of points, so that both pieces are aligned alike
    RESIDENT_BLOCKS = 8,
};

int tr_cuda_bits_for(int64_t count)
{
    return count <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)count - 1);
}

// Granlund and Montgomery's division by an invariant integer.
tr_cuda_loop tr_cuda_loop_of(int64_t extent)
{
    int shift = tr_cuda_bits_for(extent);
    int64_t multiplier = ((((int64_t)1 << shift) - extent) << 32) / extent + 1;
    return (tr_cuda_loop){(uint32_t)extent, (uint32_t)multiplier, (uint32_t)shift};
}

static bool is_in_memory(const tr_cuda_tensor *t)
{
    return tr_cuda_has(t) && !t->is_on_host;
}

static void swap_operands(tr_nest *nest, int a, int b)
{
    for (int loop = 0; loop < nest->rank; loop++) {
        int64_t stride = nest->stride[a][loop];
        nest->stride[a][loop] = nest->stride[b][loop];
        nest->stride[b][loop] = stride;
    }
    int64_t start = nest->start[a];
    nest->start[a] = nest->start[b];
    nest->start[b] = start;
}

void tr_cuda_nest_of(tr_nest *nest, const tr_cuda_tensor t[], int count, int leader, unsigned skip)
{
    tr_view views[TR_CUDA_OPERANDS];
    views[0] = t[leader].view;
    for (int i = 0; i < count; i++) {
        int place = i == leader ? 0 : i == 0 ? leader : i;
        views[place] = t[i].view;
        if (!is_in_memory(&t[i]))
            memset(views[place].stride, 0, sizeof views[place].stride);
    }
    tr_nest_of(nest, views, count, skip);
    swap_operands(nest, 0, leader);
    for (int i = 0; i < count; i++)
        if (is_in_memory(&t[i]))
            nest->start[i] += (int64_t)(uintptr_t)tr_cuda_address(&t[i]);
}

tr_status tr_cuda_check_points(tr_cuda_call *call, int64_t points)
{
    return points <= TR_CUDA_MOST_POINTS ? TR_OK : tr_cuda_decline(call, "it has over 2^30 parts");
}

tr_status tr_cuda_finish_nest(tr_cuda_call *call, tr_cuda_nest *finished, const tr_nest *nest)
{
    int64_t points = tr_nest_count(nest);
    TR_TRY(tr_cuda_check_points(call, points));
    *finished = (tr_cuda_nest){.rank = nest->rank, .points = (uint32_t)points};
    for (int k = 0; k < nest->rank; k++) {
        int loop = nest->rank - 1 - k;
        finished->loop[k] = tr_cuda_loop_of(nest->shape[loop]);
        for (int i = 0; i < nest->operands; i++)
            finished->stride[k][i] = nest->stride[i][loop];
    }
    for (int i = 0; i < nest->operands; i++)
        finished->data[i] = (char *)(uintptr_t)nest->start[i];
    return TR_OK;
}

// The loop to halve, or -1 if the nest is small enough.
static int loop_to_cut(const tr_nest *nest)
{
    for (int i = 0; i < nest->operands; i++) {
        int64_t total = 0;
        int64_t longest = 0;
        int farthest = 0;
        for (int loop = 0; loop < nest->rank; loop++) {
            int64_t reach = (nest->shape[loop] - 1) * tr_abs64(nest->stride[i][loop]);
            total += reach;
            farthest = reach > longest ? loop : farthest;
            longest = tr_max64(longest, reach);
        }
        if (total > INT32_MAX)
            return farthest;
    }
    if (tr_nest_count(nest) <= TR_CUDA_MOST_POINTS)
        return -1;
    int outermost = 0;
    while (nest->shape[outermost] == 1)
        outermost++;
    return outermost;
}

tr_status tr_cuda_queue_pieces(tr_cuda_call *call, tr_nest *nest, tr_cuda_piece_queuer *queue,
                               const void *context)
{
    int loop = loop_to_cut(nest);
    bool is_ragged = nest->rank == 1 && nest->shape[0] > LONG_LOOP && nest->shape[0] % CUT_MULTIPLE;
    if (loop < 0 && !is_ragged)
        return queue(call, nest, context);
    int64_t first = loop < 0 ? nest->shape[0] : nest->shape[loop] / 2;
    loop = loop < 0 ? 0 : loop;
    if (first > CUT_MULTIPLE)
        first -= first % CUT_MULTIPLE;
    tr_nest rest = *nest;
    rest.shape[loop] -= first;
    for (int i = 0; i < nest->operands; i++)
        rest.start[i] += first * nest->stride[i][loop];
    nest->shape[loop] = first;
    TR_TRY(tr_cuda_queue_pieces(call, nest, queue, context));
    return tr_cuda_queue_pieces(call, &rest, queue, context);
}

int64_t tr_cuda_outer_bits(const tr_nest *nest, int operand)
{
    int64_t bits = nest->start[operand];
    for (int loop = 0; loop < nest->rank - 1; loop++)
        bits |= nest->stride[operand][loop];
    return bits;
}

void tr_cuda_group_points(tr_nest *nest, int64_t width)
{
    int inner = nest->rank - 1;
    nest->shape[inner] /= width;
    for (int i = 0; i < nest->operands; i++)
        nest->stride[i][inner] *= width;
    if (nest->shape[inner] == 1 && inner > 0)
        nest->rank--;
}

int64_t tr_cuda_widen(tr_nest *nest, int moved, int64_t size, int64_t other_bytes)
{
    int inner = nest->rank - 1;
    int64_t bits = TR_CUDA_VECTOR_BYTES | other_bytes | nest->shape[inner] * size;
    for (int i = 0; i < nest->operands; i++) {
        if (nest->stride[i][inner] != (i < moved ? size : 0))
            return size;
        bits |= i < moved ? tr_cuda_outer_bits(nest, i) : 0;
    }
    int64_t unit = bits & -bits;
    tr_cuda_group_points(nest, unit / size);
    return unit;
}

// False if the axes do not merge into one.
static bool find_line_stride(const tr_view *view, unsigned axes, int64_t *stride)
{
    int64_t length = 1;
    *stride = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1) || view->shape[axis] == 1)
            continue;
        int64_t continued;
        if (length == 1)
            *stride = view->stride[axis];
        else if (__builtin_mul_overflow(*stride, length, &continued) ||
                 continued != view->stride[axis])
            return false;
        length *= view->shape[axis];
    }
    return true;
}

static tr_status add_operand(tr_cuda_call *call, tr_cuda_lines *lines, tr_cuda_tensor *t, int i,
                             tr_cuda_line_spec spec)
{
    int64_t stride;
    if (!find_line_stride(&t->view, spec.axes, &stride)) {
        TR_TRY(
            (i < spec.outputs ? tr_cuda_detour : tr_cuda_stage)(call, t, t->view.dtype, spec.axes));
        stride = 1;
    }
    int64_t size = tr_dtype_size(t->view.dtype);
    lines->step[i] = stride * size;
    lines->dtype[i] = t->view.dtype;
    int64_t alignment = tr_min64(TR_CUDA_CHUNK * size, TR_CUDA_VECTOR_BYTES);
    if (stride == 1 && tr_cuda_is_aligned(t, spec.axes, alignment))
        lines->dense |= 1U << i;
    return TR_OK;
}

// Neighbouring threads take whichever are closer in memory: elements of a line, or lines.
static void form_teams(tr_cuda_lines *lines, tr_cuda_line_spec spec)
{
    int64_t between = tr_abs64(lines->nest.stride[0][spec.leader]);
    bool is_across = between != 0 && between < tr_abs64(lines->step[spec.leader]);
    int wanted = tr_cuda_bits_for(tr_ceil_div(lines->length, TR_CUDA_CHUNK * spec.chunks));
    int abreast = (int)tr_min64(tr_cuda_bits_for(lines->nest.loop[0].extent), TR_CUDA_WARP_BITS);
    int bits = (int)tr_min64(wanted, TR_CUDA_THREAD_BITS - (is_across ? abreast : 0));
    lines->end_bit = is_across ? TR_CUDA_THREAD_BITS : bits;
    lines->first_bit = lines->end_bit - bits;
    lines->is_consecutive = is_across || lines->dense >> spec.leader & 1;
}

tr_status tr_cuda_lines_of(tr_cuda_call *call, tr_cuda_lines *lines, tr_cuda_tensor t[],
                           tr_cuda_line_spec spec)
{
    *lines = (tr_cuda_lines){.length = tr_line_length(&t[spec.leader].view, spec.axes)};
    for (int i = 0; i < spec.operands; i++)
        if (tr_cuda_has(&t[i]))
            TR_TRY(add_operand(call, lines, &t[i], i, spec));
    tr_nest nest;
    tr_cuda_nest_of(&nest, t, spec.operands, spec.leader, spec.axes);
    TR_TRY(tr_cuda_finish_nest(call, &lines->nest, &nest));
    form_teams(lines, spec);
    return TR_OK;
}

int64_t tr_cuda_parts_to_fill(const tr_cuda_call *call, int64_t blocks)
{
    return tr_max64((int64_t)call->queue->card->processors * RESIDENT_BLOCKS / blocks, 1);
}
