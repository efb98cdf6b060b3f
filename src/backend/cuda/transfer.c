// Copies and fills between any of ordinary host memory, pinned memory and the cards.
#include "backend/cuda/queue.h"

#include "backend/host.h"

#include <string.h>

enum {
    LONGEST_PITCH = INT32_MAX,
    // Ordinary host memory up to this size travels in kernels' arguments, with no wait.
    CARRIED_BYTES = 4 * TR_CUDA_PARCEL_BYTES,
    RECORDED_BYTES = 256 * TR_CUDA_PARCEL_BYTES,
};

typedef struct cudaPointerAttributes place;

static bool is_on_card(const place *p)
{
    return p->type == cudaMemoryTypeDevice || p->type == cudaMemoryTypeManaged;
}

static bool is_ordinary(const place *p)
{
    return p->type == cudaMemoryTypeUnregistered;
}

static bool overlaps(const tr_transfer *t)
{
    uintptr_t ahead = (uintptr_t)t->to - (uintptr_t)t->from;
    return ahead < (t->rows - 1) * t->from_pitch + t->width ||
           -ahead < (t->rows - 1) * t->to_pitch + t->width;
}

static tr_status queue_row(cudaStream_t stream, const tr_transfer *t, size_t row, const place *to,
                           const place *from)
{
    char *target = t->to + row * t->to_pitch;
    if (!t->from)
        return TR_CUDA_STATUS("cuda", cudaMemsetAsync, target, t->value, t->width, stream);
    const char *source = t->from + row * t->from_pitch;
    if (is_on_card(to) && is_on_card(from) && to->device != from->device)
        return TR_CUDA_STATUS("cuda", cudaMemcpyPeerAsync, target, to->device, source, from->device,
                              t->width, stream);
    return TR_CUDA_STATUS("cuda", cudaMemcpyAsync, target, source, t->width, cudaMemcpyDefault,
                          stream);
}

static tr_status queue_rows(const tr_queue *queue, const tr_transfer *t, const place *to,
                            const place *from)
{
    bool crosses_cards = is_on_card(to) && is_on_card(from) && to->device != from->device;
    if (crosses_cards && queue->is_recording)
        return TR_CUDA_DECLINED;
    if (t->from && t->rows > 1 && !crosses_cards && (t->to_pitch | t->from_pitch) <= LONGEST_PITCH)
        return TR_CUDA_STATUS("cuda", cudaMemcpy2DAsync, t->to, t->to_pitch, t->from, t->from_pitch,
                              t->width, t->rows, cudaMemcpyDefault, queue->stream);
    for (size_t row = 0; row < t->rows; row++)
        TR_TRY(queue_row(queue->stream, t, row, to, from));
    return TR_OK;
}

// CUDA leaves a copy between ranges that overlap undefined.
static tr_status queue_by_way_of(const tr_queue *queue, const tr_transfer *t, const place *card,
                                 char *buffer)
{
    tr_transfer out = {buffer, t->from, t->width, t->rows, t->width, t->from_pitch, 0};
    tr_transfer back = {t->to, buffer, t->width, t->rows, t->to_pitch, t->width, 0};
    const place own = {.type = cudaMemoryTypeDevice, .device = queue->card->device};
    TR_TRY(queue_rows(queue, &out, &own, card));
    return queue_rows(queue, &back, card, &own);
}

static tr_status queue_overlapping(tr_queue *queue, const tr_transfer *t, const place *card)
{
    void *buffer;
    TR_CUDA_TRY("cuda", cudaMallocAsync, &buffer, t->rows * t->width, queue->stream);
    tr_status status = queue_by_way_of(queue, t, card, buffer);
    cudaFreeAsync(buffer, queue->stream);
    return status;
}

static tr_status carry(const tr_queue *queue, const tr_transfer *t)
{
    for (size_t done = 0; done < t->width; done += TR_CUDA_PARCEL_BYTES) {
        tr_cuda_parcel parcel = {.to = t->to + done};
        parcel.bytes = (unsigned)tr_min64((int64_t)(t->width - done), TR_CUDA_PARCEL_BYTES);
        memcpy(parcel.content, t->from + done, parcel.bytes);
        TR_CUDA_TRY("cuda", tr_cuda_launch_parcel, tr_cuda_grid_of(queue, 1), &parcel);
    }
    return TR_OK;
}

static tr_status submit(tr_queue *queue, const tr_transfer *t, const place *to, const place *from)
{
    TR_TRY(tr_cuda_select(queue->card->device));
    if (!is_on_card(to) && !is_on_card(from)) {
        TR_TRY(tr_cuda_drain(queue));
        return tr_cpu_backend.transfer(NULL, t);
    }
    if (t->from && is_on_card(to) && is_on_card(from) && overlaps(t))
        return queue_overlapping(queue, t, to);
    if (!t->from || (!is_ordinary(to) && !is_ordinary(from)))
        return queue_rows(queue, t, to, from);
    if (is_ordinary(from) && to->device == queue->card->device && t->rows == 1 &&
        t->width <= (queue->is_recording ? RECORDED_BYTES : CARRIED_BYTES))
        return carry(queue, t);
    if (queue->is_recording)
        return TR_CUDA_DECLINED;
    // CUDA does not promise to be done with ordinary memory when it returns.
    TR_TRY(queue_rows(queue, t, to, from));
    return tr_cuda_drain(queue);
}

tr_status tr_cuda_transfer(tr_queue *queue, const tr_transfer *transfer)
{
    place to;
    place from = {.type = cudaMemoryTypeUnregistered};
    TR_CUDA_TRY("cuda", cudaPointerGetAttributes, &to, transfer->to);
    if (transfer->from)
        TR_CUDA_TRY("cuda", cudaPointerGetAttributes, &from, transfer->from);
    // A recorded copy never goes to ordinary memory, so this is a temporary that has no pages yet.
    if (queue && queue->is_recording && is_ordinary(&to))
        to = (place){.type = cudaMemoryTypeDevice, .device = queue->card->device};
    if (queue)
        return submit(queue, transfer, &to, &from);
    if (!is_on_card(&to) && !is_on_card(&from))
        return tr_cpu_backend.transfer(NULL, transfer);

    // The legacy stream waits for the earlier work of all its card's queues.
    const tr_cuda_card card = {.device = is_on_card(&from) ? from.device : to.device,
                               .processors = 1};
    tr_queue legacy = {.card = &card, .stream = cudaStreamLegacy};
    TR_TRY(submit(&legacy, transfer, &to, &from));
    return tr_cuda_drain(&legacy);
}
