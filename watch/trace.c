#include "trace.h"

#include "core/host.h"
#include "plan/kinds.h"
#include "plan/steps/bag.h"
#include "runtime/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static tr_unsent *batch; // NULL until the first event
static char *batch_path;

static tr_backend inner;
static const tr_queue **streams; // by number less one; NULL where a new stream may take the number
static int stream_count;

static _Thread_local int own_thread;
static _Thread_local int64_t call_start;

// False if there is no room for it, or the command has ended.
static bool open_batch(void)
{
    batch_path = tr_path_for_unsent();
    int file = mkostemp(batch_path, O_CLOEXEC);
    int error = file < 0 ? errno : posix_fallocate(file, 0, sizeof *batch);
    void *mapped =
        error ? MAP_FAILED : mmap(NULL, sizeof *batch, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        tr_send_trouble(batch_path, error ? error : errno);
    } else {
        batch = mapped;
        batch->message = (tr_message){.kind = TR_MESSAGE_EVENTS, .process = getpid()};
    }
    close(file);
    return batch;
}

static void send_batch(void)
{
    tr_send(batch->message, batch->payload, batch->bytes);
    batch->bytes = 0;
}

static void add(const tr_trace_event *event)
{
    tr_lock_watch();
    if (batch || (!batch_path && open_batch())) {
        memcpy(batch->payload + batch->bytes, event, sizeof *event);
        batch->bytes += sizeof *event;
        if (batch->bytes + sizeof *event > TR_MOST_PAYLOAD)
            send_batch();
    }
    tr_unlock_watch();
}

void tr_end_trace(void)
{
    tr_lock_watch();
    if (batch) {
        send_batch();
        unlink(batch_path);
    }
    tr_unlock_watch();
}

static void forget_parent(void)
{
    if (batch)
        munmap(batch, sizeof *batch);
    free(batch_path);
    batch = NULL;
    batch_path = NULL;
    own_thread = 0;
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}

static tr_trace_event new_event(tr_event_kind kind, const char *name)
{
    if (!own_thread)
        own_thread = gettid();
    tr_trace_event event = {.kind = kind, .thread = own_thread};
    memcpy(event.name, name, strnlen(name, sizeof event.name - 1));
    return event;
}

// The first place of a queue, or of NULL, in `streams`, or stream_count.
static int place_of(const tr_queue *queue)
{
    int place = 0;
    while (place < stream_count && streams[place] != queue)
        place++;
    return place;
}

static int number_of(const tr_queue *queue)
{
    tr_lock_watch();
    int place = place_of(queue);
    int number = queue && place < stream_count ? place + 1 : 0;
    tr_unlock_watch();
    return number;
}

static void add_call(const char *name, int64_t start, int stream)
{
    tr_trace_event call = new_event(TR_EVENT_CALL, name);
    call.start = start;
    call.end = tr_nanoseconds();
    if (stream)
        snprintf(call.arguments, sizeof call.arguments, "stream %d", stream);
    add(&call);
}

static void start_work(void *span)
{
    ((tr_trace_event *)span)->start = tr_nanoseconds();
}

static void end_work(void *context)
{
    tr_trace_event *span = context;
    span->end = tr_nanoseconds();
    add(span);
    free(span);
}

static tr_trace_event *begin_span(tr_queue *queue, const tr_trace_event *event)
{
    tr_trace_event *span = tr_resized(NULL, 1, sizeof *span);
    *span = *event;
    span->stream = number_of(queue);
    call_start = tr_nanoseconds();
    tr_when_reached(queue, start_work, span);
    return span;
}

void tr_end_span(tr_queue *queue, tr_trace_event *span)
{
    tr_trace_event call = new_event(TR_EVENT_CALL, span->name);
    tr_when_reached(queue, end_work, span);
    call.start = call_start;
    call.end = tr_nanoseconds();
    if (queue)
        add(&call);
}

static int64_t bytes_of(const tr_view *view)
{
    int64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++)
        count *= view->stride[axis] ? view->shape[axis] : tr_min64(view->shape[axis], 1);
    return view->dtype == TR_I4 ? count / 2 : tr_capped_mul(count, tr_dtype_size(view->dtype));
}

static int64_t visited_elements(const tr_step *step, int i)
{
    if (step->kind == TR_STEP_BAG && i == TR_BAG_TABLE)
        return tr_capped_mul(step->operand[TR_BAG_INDEX].shape[0], step->operand[i].shape[1]);
    return tr_count(&step->operand[i]);
}

// Each argument counts once if it is read and once if it is written, and no more of it than the
// steps visit: a lookup reads only some rows of its table.
static int64_t moved_bytes(const tr_plan *p)
{
    int64_t(*visited)[2] = tr_zeroed(p->slots, sizeof *visited);
    for (const tr_step *step = p->first; step; step = step->next)
        for (int i = 0; i < step->operands; i++) {
            const tr_view *view = &step->operand[i];
            if (view->slot == TR_NO_SLOT || p->slot[view->slot]->kind != TR_SLOT_ARGUMENT)
                continue;
            int64_t *sum = &visited[view->slot][i < step->outputs];
            int64_t room = bytes_of(&p->slot[view->slot]->view) - *sum;
            *sum += tr_min64(room,
                             tr_capped_mul(visited_elements(step, i), tr_dtype_size(view->dtype)));
        }
    int64_t total = 0;
    for (int i = 0; i < p->slots; i++)
        total += visited[i][0] + visited[i][1];
    free(visited);
    return total;
}

tr_trace_event *tr_trace_plan(tr_queue *queue, const tr_plan *p)
{
    tr_trace_event event = new_event(TR_EVENT_WORK, p->name);
    event.bytes = moved_bytes(p);
    tr_describe_arguments(p, event.arguments, sizeof event.arguments);
    return begin_span(queue, &event);
}

tr_trace_event *tr_trace_transfer(tr_queue *queue, const tr_transfer *transfer, const char *who)
{
    tr_trace_event event = new_event(TR_EVENT_WORK, who);
    event.bytes = (int64_t)(transfer->rows * transfer->width);
    return begin_span(queue, &event);
}

void tr_trace_memory(int64_t bytes, bool is_pinned)
{
    tr_trace_event event = new_event(TR_EVENT_MEMORY, is_pinned ? "pinned" : "device");
    event.start = event.end = tr_nanoseconds();
    event.bytes = bytes;
    add(&event);
}

static tr_status create_queue(int device, tr_queue **queue)
{
    TR_TRY(inner.create_queue(device, queue));
    tr_lock_watch();
    int place = place_of(NULL);
    if (place == stream_count)
        streams = tr_resized(streams, ++stream_count, sizeof(tr_queue *));
    streams[place] = *queue;
    tr_unlock_watch();
    return TR_OK;
}

static void destroy_queue(tr_queue *queue)
{
    tr_lock_watch();
    streams[place_of(queue)] = NULL;
    tr_unlock_watch();
    inner.destroy_queue(queue);
}

// Polls are left out: a program may make millions.
static tr_status wait_queue(tr_queue *queue, int timeout_ms, bool *is_done)
{
    int64_t start = tr_nanoseconds();
    tr_status status = inner.wait_queue(queue, timeout_ms, is_done);
    if (timeout_ms)
        add_call("synchronise stream", start, number_of(queue));
    return status;
}

static tr_status wait_marker(tr_marker *marker, int timeout_ms, bool *is_done)
{
    int64_t start = tr_nanoseconds();
    tr_status status = inner.wait_marker(marker, timeout_ms, is_done);
    if (timeout_ms)
        add_call("synchronise event", start, 0);
    return status;
}

static tr_status mark(tr_queue *queue, tr_marker *marker)
{
    add_call("record event", tr_nanoseconds(), number_of(queue));
    return inner.mark(queue, marker);
}

static tr_status follow(tr_queue *queue, tr_marker *marker)
{
    add_call("wait for event", tr_nanoseconds(), number_of(queue));
    return inner.follow(queue, marker);
}

void tr_trace_backend(tr_backend *backend)
{
    inner = *backend;
    backend->create_queue = create_queue;
    backend->destroy_queue = destroy_queue;
    backend->wait_queue = wait_queue;
    backend->wait_marker = wait_marker;
    backend->mark = mark;
    backend->follow = follow;
}
