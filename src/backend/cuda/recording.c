// A captured model as a CUDA graph, made when the model is first replayed.
#include "backend/cuda/queue.h"

#include <stdlib.h>

struct tr_recording {
    const tr_queue *queue; // the graph's kernels report bad data to this one
    cudaGraphExec_t graph; // NULL if some of the work needs the host
};

static tr_status capture(tr_queue *recorder, tr_queuer *queuer, const void *context,
                         cudaGraphExec_t *executable)
{
    TR_CUDA_TRY("cuda", cudaStreamBeginCapture, recorder->stream, cudaStreamCaptureModeRelaxed);
    tr_status status = queuer(recorder, context);
    cudaGraph_t graph = NULL;
    cudaError_t error = cudaStreamEndCapture(recorder->stream, &graph);
    if (status == TR_OK)
        status = tr_cuda_check(error, "cuda", "cudaStreamEndCapture");
    if (status == TR_OK)
        status = TR_CUDA_STATUS("cuda", cudaGraphInstantiate, executable, graph, 0);
    if (graph)
        cudaGraphDestroy(graph);
    return status;
}

// On a stream of its own, since other threads may be using the queue's.
static tr_status record(tr_recording *r, const tr_queue *queue, tr_queuer *queuer,
                        const void *context)
{
    if (r->graph)
        cudaGraphExecDestroy(r->graph);
    *r = (tr_recording){0};
    tr_queue recorder = {.card = queue->card,
                         .is_recording = true,
                         .fault_claim = queue->fault_claim,
                         .fault = queue->fault};
    TR_CUDA_TRY("cuda", cudaStreamCreateWithFlags, &recorder.stream, cudaStreamNonBlocking);
    tr_status status = capture(&recorder, queuer, context, &r->graph);
    cudaStreamDestroy(recorder.stream);
    if (status == TR_CUDA_DECLINED)
        tr_log_message(TR_LOG_WARNING, "cuda: a captured model needs the host, so it is replayed "
                                       "call by call and not as a CUDA graph");
    else
        TR_TRY(status);
    r->queue = queue;
    return TR_OK;
}

static tr_status launch(tr_queue *queue, tr_recording **kept, tr_queuer *queuer,
                        const void *context)
{
    TR_TRY(tr_cuda_select(queue->card->device));
    if (!*kept && !(*kept = calloc(1, sizeof **kept)))
        return tr_fail(TR_NO_MEMORY, "cuda", "no memory for a graph");
    tr_recording *r = *kept;
    if (r->queue != queue)
        TR_TRY(record(r, queue, queuer, context));
    if (!r->graph)
        return TR_CUDA_DECLINED;
    return TR_CUDA_STATUS("cuda", cudaGraphLaunch, r->graph, queue->stream);
}

tr_status tr_cuda_replay(tr_queue *queue, tr_recording **kept, tr_queuer *queuer,
                         const void *context)
{
    tr_cuda_lock_capture();
    tr_status status = launch(queue, kept, queuer, context);
    tr_cuda_unlock_capture();
    return status == TR_CUDA_DECLINED ? queuer(queue, context) : status;
}

// CUDA lets a launched graph finish before it frees it.
void tr_cuda_forget(tr_recording *kept)
{
    if (kept->graph)
        cudaGraphExecDestroy(kept->graph);
    free(kept);
}
