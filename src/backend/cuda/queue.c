#include "backend/cuda/queue.h"

#include "acl/acl_base.h"
#include "core/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 50, BLOCKS_PER_PROCESSOR = 64 };

static pthread_mutex_t cards_mutex = PTHREAD_MUTEX_INITIALIZER;
static tr_cuda_card cards[TR_MAX_DEVICES];
static tr_queue *spare_queues[TR_MAX_DEVICES];

// A pool of our own, so that keeping freed memory changes nothing for the rest of the process.
static tr_status create_pool(tr_cuda_card *card)
{
    struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = card->device}};
    uint64_t kept_bytes = UINT64_MAX;
    TR_CUDA_TRY("cuda", cudaMemPoolCreate, &card->scratch, &properties);
    return TR_CUDA_STATUS("cuda", cudaMemPoolSetAttribute, card->scratch,
                          cudaMemPoolAttrReleaseThreshold, &kept_bytes);
}

static tr_status ready_card(int device)
{
    tr_cuda_card *card = &cards[device];
    if (card->blas)
        return TR_OK;
    card->device = device;
    TR_CUDA_TRY("cuda", cudaDeviceGetAttribute, &card->processors, cudaDevAttrMultiProcessorCount,
                device);
    if (!card->scratch)
        TR_TRY(create_pool(card));
    cublasLtHandle_t blas;
    cublasStatus_t status = cublasLtCreate(&blas);
    if (status != CUBLAS_STATUS_SUCCESS)
        return tr_fail(ACL_ERROR_RT_INTERNAL_ERROR, "cuda", "cublasLtCreate failed with %s",
                       cublasLtGetStatusName(status));
    card->blas = blas;
    return TR_OK;
}

// The temporaries of graphs are not in the pool, but in a store of CUDA's own.
tr_status tr_cuda_trim_scratch(int device)
{
    tr_cuda_settle();
    TR_TRY(tr_cuda_select(device));
    pthread_mutex_lock(&cards_mutex);
    if (cards[device].scratch)
        cudaMemPoolTrimTo(cards[device].scratch, 0);
    pthread_mutex_unlock(&cards_mutex);
    return TR_CUDA_STATUS("cuda", cudaDeviceGraphMemTrim, device);
}

static cudaError_t clear_claim(const tr_queue *queue)
{
    return cudaMemsetAsync(queue->fault_claim, 0, sizeof *queue->fault_claim, queue->stream);
}

// The stream is a blocking one, so that a copy with no stream sees its work, as on the CPU.
static tr_status equip(tr_queue *queue)
{
    TR_CUDA_TRY("cuda", cudaStreamCreateWithFlags, &queue->stream, cudaStreamDefault);
    TR_CUDA_TRY("cuda", cudaMalloc, (void **)&queue->fault_claim, sizeof *queue->fault_claim);
    TR_CUDA_TRY("cuda", cudaHostAlloc, (void **)&queue->fault, sizeof *queue->fault,
                cudaHostAllocPortable | cudaHostAllocMapped);
    *queue->fault = (tr_cuda_fault){0};
    return tr_cuda_check(clear_claim(queue), "cuda", "cudaMemsetAsync");
}

static tr_status make_queue(int device, tr_queue **made)
{
    tr_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return tr_fail(TR_NO_MEMORY, "cuda", "no memory for a stream");
    *queue = (tr_queue){.card = &cards[device], .fault_mutex = PTHREAD_MUTEX_INITIALIZER};
    tr_status status = equip(queue);
    if (status == TR_OK) {
        *made = queue;
        return TR_OK;
    }
    if (queue->stream)
        cudaStreamDestroy(queue->stream);
    cudaFree(queue->fault_claim);
    if (queue->fault)
        cudaFreeHost(queue->fault);
    free(queue);
    return status;
}

tr_status tr_cuda_create_queue(int device, tr_queue **queue)
{
    TR_TRY(tr_cuda_select(device));
    pthread_mutex_lock(&cards_mutex);
    tr_status status = ready_card(device);
    *queue = spare_queues[device];
    if (*queue)
        spare_queues[device] = (*queue)->next_spare;
    pthread_mutex_unlock(&cards_mutex);
    return status == TR_OK && !*queue ? make_queue(device, queue) : status;
}

void tr_cuda_destroy_queue(tr_queue *queue)
{
    tr_named_fault unreported;
    tr_cuda_drain(queue);
    tr_cuda_take_fault(queue, &unreported);
    pthread_mutex_lock(&cards_mutex);
    queue->next_spare = spare_queues[queue->card->device];
    spare_queues[queue->card->device] = queue;
    pthread_mutex_unlock(&cards_mutex);
}

tr_status tr_cuda_drain(tr_queue *queue)
{
    if (queue->is_recording)
        return TR_CUDA_DECLINED;
    return TR_CUDA_STATUS("cuda", cudaStreamSynchronize, queue->stream);
}

tr_status tr_cuda_poll(cudaError_t (*query)(void *), void *subject, int timeout_ms, bool *is_done)
{
    int64_t deadline = tr_nanoseconds() + (int64_t)timeout_ms * 1000000;
    cudaError_t answer;
    while ((answer = query(subject)) == cudaErrorNotReady && tr_nanoseconds() < deadline)
        usleep(POLL_MICROSECONDS);
    *is_done = answer == cudaSuccess;
    return answer == cudaErrorNotReady ? TR_OK : tr_cuda_check(answer, "cuda", "the queued work");
}

static cudaError_t query_stream(void *stream)
{
    return cudaStreamQuery(stream);
}

tr_status tr_cuda_wait_queue(tr_queue *queue, int timeout_ms, bool *is_done)
{
    if (timeout_ms != TR_FOREVER)
        return tr_cuda_poll(query_stream, queue->stream, timeout_ms, is_done);
    *is_done = true;
    return tr_cuda_drain(queue);
}

static bool has_fault(const tr_queue *queue)
{
    return __atomic_load_n(&queue->fault->is_ready, __ATOMIC_ACQUIRE);
}

bool tr_cuda_take_fault(tr_queue *queue, tr_named_fault *fault)
{
    if (!has_fault(queue))
        return false;
    pthread_mutex_lock(&queue->fault_mutex);
    bool is_taken = has_fault(queue);
    if (is_taken) {
        fault->fault = queue->fault->fault;
        snprintf(fault->who, sizeof fault->who, "%s", queue->fault->who);
        __atomic_store_n(&queue->fault->is_ready, 0, __ATOMIC_RELEASE);
        if (tr_cuda_select(queue->card->device) == TR_OK)
            clear_claim(queue);
    }
    pthread_mutex_unlock(&queue->fault_mutex);
    return is_taken;
}

void tr_cuda_keep_fault(tr_queue *queue, const tr_fault *fault, const char *who)
{
    pthread_mutex_lock(&queue->fault_mutex);
    if (!has_fault(queue)) {
        cudaMemsetAsync(queue->fault_claim, 1, sizeof *queue->fault_claim, queue->stream);
        queue->fault->fault = *fault;
        snprintf(queue->fault->who, sizeof queue->fault->who, "%s", who);
        __atomic_store_n(&queue->fault->is_ready, 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&queue->fault_mutex);
}

tr_status tr_cuda_borrow(tr_queue *queue, size_t bytes, tr_spare *loan)
{
    void *block;
    TR_TRY(tr_cuda_select(queue->card->device));
    cudaError_t error = cudaMallocFromPoolAsync(&block, bytes, queue->card->scratch, queue->stream);
    if (error == cudaErrorMemoryAllocation)
        return tr_fail(TR_NO_MEMORY, "cuda", "no memory for temporaries of %zu bytes", bytes);
    TR_TRY(tr_cuda_check(error, "cuda", "cudaMallocFromPoolAsync"));
    *loan = (tr_spare){.data = block, .bytes = bytes};
    return TR_OK;
}

void tr_cuda_give_back(tr_queue *queue, tr_spare loan)
{
    cudaFreeAsync(loan.data, queue->stream);
}

tr_cuda_grid tr_cuda_grid_of(const tr_queue *queue, int64_t blocks)
{
    int64_t most = (int64_t)queue->card->processors * BLOCKS_PER_PROCESSOR;
    return (tr_cuda_grid){queue->stream, (unsigned)tr_max64(tr_min64(blocks, most), 1)};
}
