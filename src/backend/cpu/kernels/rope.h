// The rotary loops of the two compute types.
#pragma once

#include "backend/cpu/kernels/loops.h"
#include "plan/steps/rope.h"

// Dense rows of out, x, cos and sin, all of one dtype. out may be x, unless the mode is
// TR_ROPE_INTERLEAVE_HALF.
typedef struct {
    tr_rows operand[TR_ROPE_ROTATE];
    int64_t strip_stride[TR_ROPE_ROTATE]; // bytes from one strip to the next
    int64_t ahead[TR_ROPE_ROTATE];        // and from a row to the one to prefetch
    int64_t strips, rows, width;
    tr_rope_mode mode;
    bool streams;
    // For TR_ROPE_MATRIX, which takes one strip: two buffers of tr_rope_buffer_bytes, and what
    // `pack_matrix` made.
    char *x_buffer, *product_buffer;
    const char *matrix;
} tr_strips;

typedef struct {
    void (*rotate)(const tr_strips *strips);
    // The caller frees the result; NULL if there is no memory.
    char *(*pack_matrix)(const tr_view *matrix, const char *data);
} tr_rope_loops;

extern const tr_rope_loops TR_KERNEL(rope_loops_f32), TR_KERNEL(rope_loops_f64);
