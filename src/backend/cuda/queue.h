// A queue: a CUDA stream, and the place where its kernels leave bad data.
#pragma once

#include "backend/cuda/device.h"
#include "backend/cuda/kernels/arguments.h"

#include <cublasLt.h>
#include <pthread.h>

// What the queues of one card share. It is made with the first, and never changes.
typedef struct {
    int device, processors;
    cudaMemPool_t scratch;
    cublasLtHandle_t blas;
} tr_cuda_card;

// Queues are reused and never freed: making one is slow, and graphs hold its addresses.
struct tr_queue {
    const tr_cuda_card *card;
    cudaStream_t stream;
    bool is_recording; // into a graph, so work that must wait for the stream is declined
    int *fault_claim;
    tr_cuda_fault *fault;
    pthread_mutex_t fault_mutex;
    struct tr_queue *next_spare;
};

tr_status tr_cuda_create_queue(int device, tr_queue **queue);
void tr_cuda_destroy_queue(tr_queue *queue);
tr_status tr_cuda_wait_queue(tr_queue *queue, int timeout_ms, bool *is_done);
bool tr_cuda_take_fault(tr_queue *queue, tr_named_fault *fault);
tr_status tr_cuda_borrow(tr_queue *queue, size_t bytes, tr_spare *loan);
void tr_cuda_give_back(tr_queue *queue, tr_spare loan);

// Waits for the queue's work, or declines if it is recording.
tr_status tr_cuda_drain(tr_queue *queue);
// For a fault that the host met while the queue was drained.
void tr_cuda_keep_fault(tr_queue *queue, const tr_fault *fault, const char *who);
// Waits for all work, hands the card's scratch back to the driver, and leaves the card selected.
tr_status tr_cuda_trim_scratch(int device);

// Asks until `query` no longer says cudaErrorNotReady, or the time is up.
tr_status tr_cuda_poll(cudaError_t (*query)(void *), void *subject, int timeout_ms, bool *is_done);

// A launch of at least one block. Every kernel loops over the blocks that a grid cannot have.
tr_cuda_grid tr_cuda_grid_of(const tr_queue *queue, int64_t blocks);
