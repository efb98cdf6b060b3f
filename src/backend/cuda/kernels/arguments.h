// What the host code, in C, hands to the kernels. Each kernel takes one struct by value, and each
// tr_cuda_launch_<name> only picks an instance of a kernel and queues it.
#pragma once

#include "backend/fault.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
#define TR_CUDA_EXTERN extern "C"
#else
#define TR_CUDA_EXTERN extern
#endif

enum {
    TR_CUDA_WARP_BITS = 5,
    TR_CUDA_WARP = 1 << TR_CUDA_WARP_BITS,
    TR_CUDA_THREAD_BITS = 8,
    TR_CUDA_THREADS = 1 << TR_CUDA_THREAD_BITS, // in a block
    TR_CUDA_VECTOR_BYTES = 16,                  // the widest access
    TR_CUDA_OPERANDS = 9,
    TR_CUDA_MOST_POINTS = 1 << 30, // in a nest, so that no 32-bit index can overflow
    TR_CUDA_PARCEL_BYTES = 1024,
    TR_CUDA_NAME_BYTES = 64,
};

typedef struct {
    cudaStream_t stream;
    unsigned blocks;
} tr_cuda_grid;

// For n < 2^31, n / extent is (n + (n * multiplier >> 32)) >> shift.
typedef struct {
    uint32_t extent, multiplier, shift;
} tr_cuda_loop;

// Loops that move several operands at once, the innermost first. Its points are numbered from 0.
typedef struct {
    int rank;
    uint32_t points;
    tr_cuda_loop loop[TR_MAX_RANK];
    char *data[TR_CUDA_OPERANDS];                  // NULL for an absent operand
    int64_t stride[TR_MAX_RANK][TR_CUDA_OPERANDS]; // bytes
} tr_cuda_nest;

// Each point of the nest is a line, and a team of threads works along it. The members of a team
// differ in the bits [first_bit, end_bit) of their place in the block.
typedef struct {
    tr_cuda_nest nest;
    int64_t length;
    int64_t step[TR_CUDA_OPERANDS]; // bytes along a line
    tr_dtype dtype[TR_CUDA_OPERANDS];
    unsigned dense;      // bit i: each line of operand i is dense, and aligned for vectors
    bool is_consecutive; // a member takes neighbouring elements, rather than every so many
    int first_bit, end_bit;
} tr_cuda_lines;

// The elements of a line that a member takes at a time.
enum { TR_CUDA_CHUNK = 8 };

// A queue's first bad data, in pinned memory.
typedef struct {
    int is_ready;
    tr_fault fault;
    char who[TR_CUDA_NAME_BYTES];
} tr_cuda_fault;

typedef struct {
    int *claim; // in device memory; the thread that sets it fills in the record
    tr_cuda_fault *record;
    char who[TR_CUDA_NAME_BYTES];
} tr_cuda_alarm;

typedef struct {
    char *to;
    unsigned bytes;
    char content[TR_CUDA_PARCEL_BYTES];
} tr_cuda_parcel;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_parcel(tr_cuda_grid grid, const tr_cuda_parcel *parcel);
