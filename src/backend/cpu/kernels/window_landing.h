// For the windows that run backwards: where the elements of x land in a block's sums, and adding
// them.
#pragma once

#include "backend/cpu/kernels/unaligned.h"
#include "backend/cpu/kernels/window.h"

// The inputs of a piece that land in the block through one tap. In elements.
typedef struct {
    int64_t extent[AXES], to_stride[AXES], from_stride[AXES];
    int64_t to, from;
} landing;

// The caller has set `from_stride`, for the piece.
static bool find_landing(const tr_window_cursor *c, const tr_region *piece, const int64_t *tap,
                         landing *l)
{
    const tr_window_layout *layout = c->layout;
    l->to = l->from = 0;
    for (int axis = WIDTH; axis >= IMAGE; axis--) {
        const tr_window_axis *a = &c->window->axis[axis];
        int64_t start = piece->origin[axis] * a->stride + tap[axis] * a->dilation - a->before -
                        c->block.origin[axis];
        tr_run inside = tr_run_inside(start, a->stride, piece->extent[axis], c->block.extent[axis]);
        if (inside.first >= inside.end)
            return false;
        start += inside.first * a->stride;
        l->extent[axis] = inside.end - inside.first;
        l->from += inside.first * l->from_stride[axis];
        const int64_t phases = layout->sums_phases;
        l->to_stride[axis] =
            axis == WIDTH && phases > 1 ? 1 : a->stride * layout->sums_stride[axis];
        l->to += axis == WIDTH
                     ? start % phases * (layout->sums_stride[HEIGHT] / phases) + start / phases
                     : start * layout->sums_stride[axis];
    }
    return true;
}

// The sums have the compute type of `dtype`.
TR_INLINE vu8 vector_sum(tr_dtype dtype, const char *sums, const char *from)
{
    if (dtype == TR_F64)
        return (vu8)((vf64)vec_load(sums) + (vf64)vec_load(from));
    const vf32 term = dtype == TR_F32   ? (vf32)vec_load(from)
                      : dtype == TR_F16 ? vf32_from_f16(vec_load_half(from))
                                        : vf32_from_bf16(vec_load_half(from));
    return (vu8)((vf32)vec_load(sums) + term);
}

TR_INLINE void add_elements(tr_dtype dtype, const landing *l, char *to, const char *from)
{
    for (int64_t i = 0; i < l->extent[WIDTH] * l->to_stride[WIDTH];
         i += l->to_stride[WIDTH], from += l->from_stride[WIDTH] * tr_dtype_size(dtype)) {
        if (dtype == TR_F64)
            ((double *)to)[i] += READ(double, from);
        else if (dtype == TR_F32)
            ((float *)to)[i] += READ(float, from);
        else
            ((float *)to)[i] +=
                (dtype == TR_F16 ? f32_from_f16 : tr_bf16_to_f32)(READ(uint16_t, from));
    }
}

// The last vector steps back, so it is added up before the others change its sums.
TR_INLINE void add_run(tr_dtype dtype, char *to, const char *from, int64_t count)
{
    const int64_t size = tr_dtype_size(dtype), sum_size = tr_dtype_size(tr_compute_dtype(dtype));
    const int64_t last = count - VEC_BYTES / sum_size;
    const vu8 end = vector_sum(dtype, to + last * sum_size, from + last * size);
    for (int64_t at = 0; at < last; at += VEC_BYTES / sum_size)
        vec_store(to + at * sum_size, vector_sum(dtype, to + at * sum_size, from + at * size),
                  false);
    vec_store(to + last * sum_size, end, false);
}

TR_INLINE void add_landing(tr_dtype dtype, const landing *shared, char *to, const char *from)
{
    const landing l = *shared; // a copy, which no store can change
    const int64_t size = tr_dtype_size(dtype), sum_size = tr_dtype_size(tr_compute_dtype(dtype));
    const bool takes_vectors = l.from_stride[WIDTH] == 1 && l.to_stride[WIDTH] == 1 &&
                               l.extent[WIDTH] * sum_size >= VEC_BYTES;
    for (int64_t n = 0; n < l.extent[IMAGE]; n++) {
        for (int64_t d = 0; d < l.extent[DEPTH]; d++) {
            const int64_t index[AXES] = {[IMAGE] = n, [DEPTH] = d};
            int64_t sums = l.to + tr_offset_of(index, l.to_stride);
            int64_t row = l.from + tr_offset_of(index, l.from_stride);
            for (int64_t h = 0; h < l.extent[HEIGHT];
                 h++, sums += l.to_stride[HEIGHT], row += l.from_stride[HEIGHT]) {
                if (takes_vectors)
                    add_run(dtype, to + sums * sum_size, from + row * size, l.extent[WIDTH]);
                else
                    add_elements(dtype, &l, to + sums * sum_size, from + row * size);
            }
        }
    }
}
