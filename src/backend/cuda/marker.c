// Markers, as CUDA events.
#include "backend/cuda/queue.h"

#include <stdlib.h>

// CUDA records an event only on a stream of its own card, so a marker has one for each that it
// has met.
struct tr_marker {
    pthread_mutex_t mutex;
    cudaEvent_t event[TR_MAX_DEVICES];
    cudaEvent_t _Atomic placed;
};

static tr_status ready_event(tr_marker *marker, int device)
{
    TR_TRY(tr_cuda_select(device));
    if (marker->event[device])
        return TR_OK;
    return TR_CUDA_STATUS("cuda", cudaEventCreateWithFlags, &marker->event[device],
                          cudaEventDefault);
}

tr_status tr_cuda_create_marker(int device, tr_marker **marker)
{
    *marker = malloc(sizeof **marker);
    if (!*marker)
        return tr_fail(TR_NO_MEMORY, "cuda", "no memory for an event");
    **marker = (tr_marker){.mutex = PTHREAD_MUTEX_INITIALIZER};
    tr_status status = ready_event(*marker, device);
    if (status != TR_OK)
        free(*marker);
    return status;
}

void tr_cuda_destroy_marker(tr_marker *marker)
{
    for (int device = 0; device < TR_MAX_DEVICES; device++)
        if (marker->event[device])
            cudaEventDestroy(marker->event[device]);
    free(marker);
}

static tr_status place(tr_queue *queue, tr_marker *marker)
{
    int device = queue->card->device;
    TR_TRY(ready_event(marker, device));
    TR_CUDA_TRY("cuda", cudaEventRecord, marker->event[device], queue->stream);
    marker->placed = marker->event[device];
    return TR_OK;
}

tr_status tr_cuda_mark(tr_queue *queue, tr_marker *marker)
{
    pthread_mutex_lock(&marker->mutex);
    tr_status status = place(queue, marker);
    pthread_mutex_unlock(&marker->mutex);
    return status;
}

tr_status tr_cuda_follow(tr_queue *queue, tr_marker *marker)
{
    TR_TRY(tr_cuda_select(queue->card->device));
    return TR_CUDA_STATUS("cuda", cudaStreamWaitEvent, queue->stream, marker->placed,
                          cudaEventWaitDefault);
}

static cudaError_t query_event(void *event)
{
    return cudaEventQuery(event);
}

tr_status tr_cuda_wait_marker(tr_marker *marker, int timeout_ms, bool *is_done)
{
    if (timeout_ms != TR_FOREVER)
        return tr_cuda_poll(query_event, marker->placed, timeout_ms, is_done);
    *is_done = true;
    return TR_CUDA_STATUS("cuda", cudaEventSynchronize, marker->placed);
}

// It waits, because on the CPU a marker has been reached as soon as it is placed.
tr_status tr_cuda_elapsed(tr_marker *start, tr_marker *end, float *milliseconds)
{
    TR_CUDA_TRY("cuda", cudaEventSynchronize, start->placed);
    TR_CUDA_TRY("cuda", cudaEventSynchronize, end->placed);
    return TR_CUDA_STATUS("cuda", cudaEventElapsedTime, milliseconds, start->placed, end->placed);
}
