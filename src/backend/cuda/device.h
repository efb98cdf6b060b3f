// The cards, and the parts of the back end's table that live in other files.
#pragma once

#include "backend/backend.h"

#include <cuda_runtime_api.h>

// Not an error, and never reported: the work must take a slower way.
enum { TR_CUDA_DECLINED = -1 };

// Reports a CUDA error as the nearest ACL code, with CUDA's own name and text.
tr_status tr_cuda_fail(cudaError_t error, const char *who, const char *action);
#define TR_CUDA_STATUS(who, function, ...) tr_cuda_check(function(__VA_ARGS__), who, #function)
#define TR_CUDA_TRY(who, ...) TR_TRY(TR_CUDA_STATUS(who, __VA_ARGS__))

static inline tr_status tr_cuda_check(cudaError_t error, const char *who, const char *action)
{
    return error == cudaSuccess ? TR_OK : tr_cuda_fail(error, who, action);
}

// Makes the card this thread's current one.
tr_status tr_cuda_select(int device);
// For a call that needs some context: a card in use, so that no other gets one for nothing.
tr_status tr_cuda_select_any(void);
// Whether the process has selected more than one card.
bool tr_cuda_uses_several(void);
// Waits for all work on the cards that the process has used.
void tr_cuda_settle(void);

// CUDA forbids waiting for a whole card while one of its streams is being captured.
void tr_cuda_lock_capture(void);
void tr_cuda_unlock_capture(void);

// mapping.c
tr_status tr_cuda_open_mapping(void);
tr_status tr_cuda_reserve(size_t bytes, size_t alignment, void **address);
void tr_cuda_unreserve(void *address, size_t bytes);
tr_status tr_cuda_create_chunk(int device, size_t bytes, tr_chunk **chunk);
void tr_cuda_destroy_chunk(tr_chunk *chunk);
tr_status tr_cuda_map_chunk(tr_chunk *chunk, void *address);
void tr_cuda_unmap_chunk(tr_chunk *chunk, void *address);

// marker.c
tr_status tr_cuda_create_marker(int device, tr_marker **marker);
void tr_cuda_destroy_marker(tr_marker *marker);
tr_status tr_cuda_mark(tr_queue *queue, tr_marker *marker);
tr_status tr_cuda_follow(tr_queue *queue, tr_marker *marker);
tr_status tr_cuda_wait_marker(tr_marker *marker, int timeout_ms, bool *is_done);
tr_status tr_cuda_elapsed(tr_marker *start, tr_marker *end, float *milliseconds);

// transfer.c
tr_status tr_cuda_transfer(tr_queue *queue, const tr_transfer *transfer);

// recording.c
tr_status tr_cuda_replay(tr_queue *queue, tr_recording **kept, tr_queuer *queuer,
                         const void *context);
void tr_cuda_forget(tr_recording *kept);

// run.c
tr_status tr_cuda_run(tr_queue *queue, tr_job *job, const tr_plan *p);
