// Streams, events and graphs. Work runs only when something waits for it.
#include "cuda/stand_in/stand_in.h"

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <vector>

using stand_in::lock;
using work = std::function<void()>;

struct CUgraph_st {
    std::vector<work> nodes;
};

struct CUgraphExec_st {
    std::shared_ptr<const CUgraph_st> graph;
    int card;
};

struct CUstream_st {
    int card;
    bool is_blocking;
    std::deque<work> waiting;
    std::optional<CUgraph_st> capture;
};

static void run_one(cudaStream_t stream)
{
    work next = std::move(stream->waiting.front());
    stream->waiting.pop_front();
    stand_in::running_card = stream->card;
    next();
}

static void run_all(cudaStream_t stream)
{
    while (!stream->waiting.empty())
        run_one(stream);
}

// One recording of an event.
struct point {
    cudaStream_t stream;
    std::optional<std::chrono::steady_clock::time_point> time;
};

static void run_to(const point &at)
{
    while (!at.time)
        run_one(at.stream);
}

struct CUevent_st {
    int card;
    std::shared_ptr<point> last;
};

static std::set<cudaStream_t> &streams()
{
    static auto *all = new std::set<cudaStream_t>;
    return *all;
}

static cudaStream_t resolve(cudaStream_t stream)
{
    static auto *legacy = new CUstream_st[stand_in::CARDS]{{0, true, {}, {}}, {1, true, {}, {}}};
    if (stream == cudaStreamLegacy)
        return &legacy[stand_in::current_card()];
    if (!streams().count(stream))
        stand_in::die("%p is not a live stream", static_cast<void *>(stream));
    return stream;
}

cudaError_t stand_in::enqueue(cudaStream_t stream, std::function<void()> next)
{
    auto held = lock();
    if (stream == cudaStreamLegacy)
        for (cudaStream_t other : streams())
            if (other->is_blocking && other->card == current_card())
                run_all(other);
    stream = resolve(stream);
    if (stream->card != current_card())
        die("work for card %d while card %d is current", stream->card, current_card());
    if (stream->capture)
        stream->capture->nodes.push_back(std::move(next));
    else
        stream->waiting.push_back(std::move(next));
    return cudaSuccess;
}

bool stand_in::is_capturing(cudaStream_t stream)
{
    auto held = lock();
    return resolve(stream)->capture.has_value();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    auto held = lock();
    *pStream = new CUstream_st{stand_in::current_card(), flags != cudaStreamNonBlocking, {}, {}};
    streams().insert(*pStream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    auto held = lock();
    if (stand_in::is_capturing(stream))
        stand_in::die("a wait for a stream that is being captured");
    run_all(resolve(stream));
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    auto held = lock();
    cudaStreamSynchronize(stream);
    streams().erase(stream);
    delete stream;
    return cudaSuccess;
}

// Each query finds a little more done.
cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    auto held = lock();
    if (resolve(stream)->waiting.empty())
        return cudaSuccess;
    run_one(stream);
    return cudaErrorNotReady;
}

cudaError_t cudaDeviceSynchronize()
{
    auto held = lock();
    for (cudaStream_t stream : streams())
        if (stream->card == stand_in::current_card())
            cudaStreamSynchronize(stream);
    return cudaStreamSynchronize(cudaStreamLegacy);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/)
{
    *event = new CUevent_st{stand_in::current_card(), {}};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    auto held = lock();
    if (event->card != resolve(stream)->card)
        return cudaErrorInvalidResourceHandle;
    event->last = std::make_shared<point>(point{stream, {}});
    return stand_in::enqueue(stream,
                             [at = event->last] { at->time = std::chrono::steady_clock::now(); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/)
{
    auto held = lock();
    return stand_in::enqueue(stream, [at = event->last] { run_to(*at); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    auto held = lock();
    run_to(*event->last);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    auto held = lock();
    return event->last->time ? cudaSuccess : cudaStreamQuery(event->last->stream);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    auto held = lock();
    if (start->card != end->card)
        return cudaErrorInvalidResourceHandle;
    if (!start->last->time || !end->last->time)
        return cudaErrorNotReady;
    *ms = std::chrono::duration<float, std::milli>(*end->last->time - *start->last->time).count();
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/)
{
    auto held = lock();
    resolve(stream)->capture.emplace();
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    auto held = lock();
    *pGraph = new CUgraph_st(resolve(stream)->capture.value());
    stream->capture.reset();
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/)
{
    *pGraphExec =
        new CUgraphExec_st{std::make_shared<CUgraph_st>(*graph), stand_in::current_card()};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    if (graphExec->card != stand_in::current_card())
        return cudaErrorInvalidValue;
    return stand_in::enqueue(stream, [graph = graphExec->graph] {
        for (const work &node : graph->nodes)
            node();
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    auto held = lock();
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    auto held = lock();
    delete graphExec;
    return cudaSuccess;
}
