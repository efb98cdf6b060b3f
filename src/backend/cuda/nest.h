// From tensors to the nests and lines that kernels walk.
#pragma once

#include "backend/cuda/call.h"
#include "plan/tiling.h"

tr_cuda_loop tr_cuda_loop_of(int64_t extent);

// As tr_nest_of, in the order of tensor `leader`. Each start is an address; that of an absent
// tensor or one on the host is 0.
void tr_cuda_nest_of(tr_nest *nest, const tr_cuda_tensor t[], int count, int leader, unsigned skip);
// Both decline over TR_CUDA_MOST_POINTS.
tr_status tr_cuda_check_points(tr_cuda_call *call, int64_t points);
tr_status tr_cuda_finish_nest(tr_cuda_call *call, tr_cuda_nest *finished, const tr_nest *nest);

// Cuts the nest into pieces in which every offset fits 32 bits, and calls `queue` for each.
typedef tr_status tr_cuda_piece_queuer(tr_cuda_call *call, tr_nest *piece, const void *context);
tr_status tr_cuda_queue_pieces(tr_cuda_call *call, tr_nest *nest, tr_cuda_piece_queuer *queue,
                               const void *context);

// The OR of an operand's address and outer strides: they share its power-of-two factors.
int64_t tr_cuda_outer_bits(const tr_nest *nest, int operand);
// Makes each point a run of `width` points of the innermost loop.
void tr_cuda_group_points(tr_nest *nest, int64_t width);
// Joins elements of `size` bytes into the widest units that can be moved, and returns their size.
// The first `moved` operands must be dense along the innermost loop, and the rest must not move.
// `other_bytes` must be a multiple of the unit too.
int64_t tr_cuda_widen(tr_nest *nest, int moved, int64_t size, int64_t other_bytes);

typedef struct {
    unsigned axes;
    int outputs, operands;
    int leader;     // has the full shape, and its memory decides how threads lie
    int64_t chunks; // how many each member of a team should take
} tr_cuda_line_spec;

// A line runs through its axes in row-major order. An operand whose line has no single stride gets
// a copy or a stand-in.
tr_status tr_cuda_lines_of(tr_cuda_call *call, tr_cuda_lines *lines, tr_cuda_tensor t[],
                           tr_cuda_line_spec spec);

static inline int64_t tr_cuda_members(const tr_cuda_lines *lines)
{
    return 1 << (lines->end_bit - lines->first_bit);
}

// How many blocks hold a team for each line.
static inline int64_t tr_cuda_line_groups(const tr_cuda_lines *lines)
{
    return tr_ceil_div(lines->nest.points, TR_CUDA_THREADS / tr_cuda_members(lines));
}

// Into how many parts to cut each of `blocks` pieces of work, so that they fill the card.
int64_t tr_cuda_parts_to_fill(const tr_cuda_call *call, int64_t blocks);
// The least n for which 2^n >= count.
int tr_cuda_bits_for(int64_t count);
