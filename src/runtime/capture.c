// Every static function here runs under the runtime's lock.
#include "runtime/capture.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct tr_capture {
    struct tr_capture *next;
    uint64_t id;
    tr_model *model;
    pthread_t thread;
    bool is_strict;
    int streams; // the first began the capture
    tr_stream *stream[TR_MAX_CAPTURE_STREAMS];
    tr_progress progress[TR_MAX_CAPTURE_STREAMS];
} capture;

static capture *captures;
static atomic_int strict_captures;
static uint64_t last_id;

static int position_of(const capture *c, const tr_stream *stream)
{
    int position = 0;
    while (c->stream[position] != stream)
        position++;
    return position;
}

static void enlist(capture *c, tr_stream *stream)
{
    c->stream[c->streams++] = stream;
    stream->capture = c;
}

static tr_status begin(tr_stream *stream, bool is_strict, const char *who)
{
    TR_TRY(tr_check_not_capturing(stream, who));
    capture *c = malloc(sizeof *c);
    if (!c)
        return tr_fail(TR_NO_MEMORY, who, "no memory for a capture");
    *c = (capture){.next = captures,
                   .id = ++last_id,
                   .model = tr_create_model(who),
                   .thread = pthread_self(),
                   .is_strict = is_strict};
    if (!c->model) {
        free(c);
        return TR_NO_MEMORY;
    }
    enlist(c, stream);
    captures = c;
    strict_captures += is_strict;
    return TR_OK;
}

tr_status tr_begin_capture(tr_stream *stream, bool is_strict, const char *who)
{
    tr_lock_runtime();
    tr_status status = begin(stream, is_strict, who);
    tr_unlock_runtime();
    return status;
}

// Whether the first stream has waited for all the work of the others.
static bool is_joined(const capture *c)
{
    for (int i = 1; i < c->streams; i++)
        if (c->progress[0].done[i] != c->progress[i].done[i])
            return false;
    return true;
}

static void dissolve(capture *c)
{
    for (int i = 0; i < c->streams; i++)
        c->stream[i]->capture = NULL;
    capture **link = &captures;
    while (*link != c)
        link = &(*link)->next;
    *link = c->next;
    strict_captures -= c->is_strict;
    free(c);
}

static tr_status end(tr_stream *stream, tr_model **model, const char *who)
{
    capture *c = stream->capture;
    if (!c || c->stream[0] != stream)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "no capture was begun on this stream");
    tr_model *made = c->model;
    bool is_whole = is_joined(c);
    dissolve(c);
    if (!is_whole) {
        tr_destroy_model(made);
        return tr_fail(ACL_ERROR_RT_STREAM_UNJOINED, who,
                       "the capture has work on another stream that this one never waited for");
    }
    made->is_complete = true;
    *model = made;
    return TR_OK;
}

tr_status tr_end_capture(tr_stream *stream, tr_model **model, const char *who)
{
    tr_lock_runtime();
    tr_status status = end(stream, model, who);
    tr_unlock_runtime();
    return status;
}

tr_model *tr_capturing_model(const tr_stream *stream)
{
    if (!stream->capture)
        return NULL;
    tr_lock_runtime();
    const capture *c = stream->capture;
    tr_model *model = c ? c->model : NULL;
    tr_unlock_runtime();
    return model;
}

bool tr_is_in_strict_capture(void)
{
    if (!strict_captures)
        return false;
    bool is_found = false;
    tr_lock_runtime();
    for (const capture *c = captures; c; c = c->next)
        is_found |= c->is_strict && pthread_equal(c->thread, pthread_self());
    tr_unlock_runtime();
    return is_found;
}

// Counts one more piece of work on the stream. NULL if another thread has just ended the capture.
static tr_model *model_for_work(const tr_stream *stream, const char *who)
{
    capture *c = stream->capture;
    if (!c) {
        tr_fail(ACL_ERROR_RT_STREAM_CAPTURED, who, "the stream's capture ended during this call");
        return NULL;
    }
    int position = position_of(c, stream);
    c->progress[position].done[position]++;
    return c->model;
}

tr_status tr_capture_plan(tr_stream *stream, const tr_plan *p, void *const slot_data[])
{
    tr_lock_runtime();
    tr_model *model = model_for_work(stream, p->name);
    tr_status status = model ? tr_record_plan(model, p, slot_data) : ACL_ERROR_RT_STREAM_CAPTURED;
    tr_unlock_runtime();
    return status;
}

tr_status tr_capture_transfer(tr_stream *stream, const tr_transfer *transfer, const char *who)
{
    tr_lock_runtime();
    tr_model *model = model_for_work(stream, who);
    tr_status status =
        model ? tr_record_transfer(model, transfer, who) : ACL_ERROR_RT_STREAM_CAPTURED;
    tr_unlock_runtime();
    return status;
}

void tr_capture_record(tr_stream *stream, tr_event *event)
{
    tr_lock_runtime();
    const capture *c = stream->capture;
    if (c) {
        event->progress = c->progress[position_of(c, stream)];
        event->capture_id = c->id;
    }
    tr_unlock_runtime();
}

static tr_status join(tr_stream *stream, const tr_event *event, const char *who)
{
    capture *c = captures;
    while (c && c->id != event->capture_id)
        c = c->next;
    if (!c)
        return TR_OK; // that capture is over, and the event was never really recorded
    if (stream->capture != c) {
        TR_TRY(tr_check_not_capturing(stream, who));
        if (c->streams == TR_MAX_CAPTURE_STREAMS)
            return tr_fail(ACL_ERROR_INVALID_PARAM, who, "a capture can span at most %d streams",
                           TR_MAX_CAPTURE_STREAMS);
        enlist(c, stream);
    }
    tr_progress *own = &c->progress[position_of(c, stream)];
    for (int i = 0; i < c->streams; i++)
        own->done[i] = tr_max64(own->done[i], event->progress.done[i]);
    return TR_OK;
}

tr_status tr_capture_wait(tr_stream *stream, const tr_event *event, const char *who)
{
    tr_lock_runtime();
    tr_status status = join(stream, event, who);
    tr_unlock_runtime();
    return status;
}
