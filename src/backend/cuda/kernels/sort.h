// The kernels of plan/steps/sort.h, whose operands they have. The elements of all lines are
// numbered one line after another, and each gets an unsigned key that rises in the wanted order.
#pragma once

#include "backend/cuda/kernels/arguments.h"

typedef struct {
    tr_cuda_lines lines;
    tr_cuda_loop length, wanted; // elements in a line of the input, and of the outputs
    uint32_t elements, first_wanted;
    bool is_descending;
    uint64_t *keys;
    uint32_t *numbers; // that go with the keys
    uint32_t *order;   // the numbers, with each line's sorted
} tr_cuda_sort_args;

// Sets the keys and the numbers. A key that has room has its line's number above the value.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_keys(tr_cuda_grid grid, const tr_cuda_sort_args *a);
// Sets the order by counting, for each element, those that go before it.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_ranks(tr_cuda_grid grid, const tr_cuda_sort_args *a);
// Takes the order as the numbers, with their lines as the keys.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_line_keys(tr_cuda_grid grid, const tr_cuda_sort_args *a);
// Writes the outputs.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_sorted(tr_cuda_grid grid, const tr_cuda_sort_args *a);

// Sets the order by CUB's stable sort on the keys' lowest bits. With no room, sets *room_bytes.
TR_CUDA_EXTERN cudaError_t tr_cuda_radix_sort(cudaStream_t stream, const tr_cuda_sort_args *a,
                                              uint64_t *sorted_keys, int bits, void *room,
                                              size_t *room_bytes);
