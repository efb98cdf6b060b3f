// Maps, and chains of them.
#include "backend/cuda/steps/steps.h"

#include "backend/cuda/kernels/map.h"
#include "backend/cuda/nest.h"
#include "plan/steps/chain.h"

// From this many elements on, a transposed input is worth a pass of its own through tiles.
enum { TILED_ELEMENTS = 1 << 16 };

typedef struct {
    tr_cuda_map_args args;
    tr_cuda_map_kernels kernels;
} mapping;

static tr_cuda_map_kernels kernels_for(const tr_cuda_map_args *a, const tr_cuda_tensor t[])
{
    tr_dtype lane = tr_cuda_lane_for(a->compute);
    if (lane == TR_C128)
        return tr_cuda_map_c128;
    if (lane != TR_F32)
        return lane == TR_F64   ? tr_cuda_map_f64
               : lane == TR_I64 ? tr_cuda_map_i64
                                : tr_cuda_map_u64;
    tr_cuda_map_kernels kernels = tr_cuda_map_f32;
    tr_dtype_set read = 0;
    for (int i = 1; i <= a->inputs; i++)
        read |= t[i].is_on_host ? 0 : TR_SET(a->dtype[i]);
    if (__builtin_popcount(read) == 1)
        tr_cuda_specialise_map(&kernels, a->fn, a->dtype[0], (tr_dtype)__builtin_ctz(read));
    return kernels;
}

// Whether along the innermost loop each operand is whole aligned vectors, or one element.
static bool find_vectors(tr_cuda_map_args *a, const tr_nest *nest, int width)
{
    int inner = nest->rank - 1;
    a->dense = 0;
    for (int i = 0; i < nest->operands; i++) {
        int64_t size = tr_dtype_size(a->dtype[i]);
        int64_t alignment = tr_min64(width * size, TR_CUDA_VECTOR_BYTES);
        if (nest->stride[i][inner] == size && tr_cuda_outer_bits(nest, i) % alignment == 0)
            a->dense |= 1U << i;
        else if (i == 0 || nest->stride[i][inner] != 0)
            return false;
    }
    return nest->shape[inner] % width == 0;
}

static tr_status queue_piece(tr_cuda_call *call, tr_nest *nest, const void *context)
{
    mapping *m = (mapping *)context;
    bool has_vectors = find_vectors(&m->args, nest, m->kernels.width);
    if (has_vectors)
        tr_cuda_group_points(nest, m->kernels.width);
    TR_TRY(tr_cuda_finish_nest(call, &m->args.nest, nest));
    int64_t each = (int64_t)TR_CUDA_THREADS * (has_vectors ? 1 : TR_CUDA_MAP_ELEMENTS);
    return TR_CUDA_LAUNCH(call, (has_vectors ? m->kernels.vectors : m->kernels.elements),
                          tr_ceil_div(m->args.nest.points, each), &m->args);
}

// The axis along which the view's elements are closest, as a bit set.
static unsigned closest_axis(const tr_view *view)
{
    int closest = -1;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] > 1 &&
            (closest < 0 || tr_abs64(view->stride[axis]) < tr_abs64(view->stride[closest])))
            closest = axis;
    return closest < 0 ? 0 : 1U << closest;
}

static tr_status turn_transposed_inputs(tr_cuda_call *call, tr_cuda_tensor t[], int operands)
{
    if (tr_count(&t[0].view) < TILED_ELEMENTS)
        return TR_OK;
    tr_nest nest;
    tr_cuda_nest_of(&nest, t, operands, 0, 0);
    for (int i = 1; i < operands; i++)
        if (tr_cuda_transposed_loop(&nest, i) >= 0)
            TR_TRY(tr_cuda_stage(call, &t[i], t[i].view.dtype, closest_axis(&t[0].view)));
    return TR_OK;
}

static tr_status add_input(tr_cuda_call *call, tr_cuda_map_args *a, tr_cuda_tensor *in, int i)
{
    if (in->is_on_host) {
        tr_number value = tr_cast(a->compute, tr_read(in->view.dtype, tr_cuda_address(in)));
        tr_write(tr_cuda_lane_for(a->compute), a->constant[i], value);
    } else if (tr_dtype_class(in->view.dtype) > tr_dtype_class(tr_cuda_lane_for(a->compute))) {
        TR_TRY(tr_cuda_stage(call, in, a->compute, 0));
    }
    a->dtype[i] = in->view.dtype;
    return TR_OK;
}

static tr_status evaluate(tr_cuda_call *call, tr_map_params map, tr_cuda_tensor t[])
{
    mapping m = {.args = {.fn = map.fn,
                          .compute = map.compute,
                          .inputs = tr_fns[map.fn].inputs,
                          .dtype = {t[0].view.dtype}}};
    int operands = 1 + m.args.inputs;
    for (int i = 1; i < operands; i++)
        TR_TRY(add_input(call, &m.args, &t[i], i));
    TR_TRY(turn_transposed_inputs(call, t, operands));
    m.kernels = kernels_for(&m.args, t);
    if (tr_divides(map.fn, map.compute))
        tr_cuda_set_alarm(call, &m.args.alarm);
    tr_nest nest;
    tr_cuda_nest_of(&nest, t, operands, 0, 0);
    return tr_cuda_queue_pieces(call, &nest, queue_piece, &m);
}

tr_status tr_cuda_assign(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *in)
{
    tr_dtype from = in->view.dtype;
    tr_dtype to = out->view.dtype;
    if (tr_count(&out->view) == 0)
        return TR_OK;
    if (from == to)
        return in->is_on_host ? tr_cuda_fill(call, out, tr_cuda_address(in))
                              : tr_cuda_move(call, out, in);
    if (in->is_on_host) {
        char element[TR_MAX_ELEMENT_SIZE];
        tr_write(to, element, tr_read(from, tr_cuda_address(in)));
        return tr_cuda_fill(call, out, element);
    }
    // The input's own lane holds it exactly, so there is one conversion.
    tr_map_params copy = {TR_FN_copy, tr_dtype_in(to, TR_COMPLEX) ? to : tr_cuda_lane_for(from)};
    return evaluate(call, copy, (tr_cuda_tensor[]){*out, *in});
}

tr_status tr_cuda_step_map(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_map_params *map = params;
    if (map->fn == TR_FN_copy)
        return tr_cuda_assign(call, &t[0], &t[1]);
    // A card drops the sign of an f16 NaN as it widens it. bf16 has that bit in the same place.
    if (map->fn == TR_FN_sign_bit && t[1].view.dtype == TR_F16)
        t[1].view.dtype = TR_BF16;
    if (tr_dtype_in(t[0].view.dtype, TR_COMPLEX) && !tr_dtype_in(map->compute, TR_COMPLEX))
        TR_TRY(tr_cuda_detour(call, &t[0], map->compute, 0));
    return evaluate(call, *map, t);
}

// Link by link, with whole tensors between them.
tr_status tr_cuda_step_chain(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_chain_params *chain = params;
    tr_cuda_tensor buffer[TR_MAX_LINKS];
    for (const tr_link *link = chain->link; link < chain->link + chain->links; link++) {
        tr_cuda_tensor operand[1 + TR_MAX_INPUTS];
        for (int i = tr_fns[link->map.fn].inputs; i >= 0; i--) {
            const tr_place *place = &link->place[i];
            if (i == 0 && place->kind == TR_PLACE_BUFFER)
                TR_TRY(tr_cuda_scratch(call, &buffer[place->index], &t[0].view, place->dtype, 0));
            if (place->kind == TR_PLACE_NUMBER)
                operand[i] = tr_cuda_constant(&t[0].view, place->dtype, place->number);
            else
                operand[i] = (place->kind == TR_PLACE_BUFFER ? buffer : t)[place->index];
        }
        TR_TRY(tr_cuda_nested(call, tr_cuda_step_map, &link->map, operand));
    }
    return TR_OK;
}
