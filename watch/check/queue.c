#include "check/queue.h"

#include "check/finding.h"
#include "core/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WAITING = 8192, MOST_WAITING_BYTES = 1 << 30 };

typedef struct item {
    struct item *next;
    tr_deferred work;
} item;

// The first `count` items of a queue.
typedef struct {
    tr_queue *queue;
    uint64_t count;
} point;

// Points that come before something; at most one for each queue.
typedef struct {
    point *point;
    int points;
} history;

// Never freed, since points name it: a new queue takes a destroyed one's place and counts on.
struct tr_queue {
    tr_queue *real; // NULL once destroyed
    item *first, *last;
    uint64_t queued, done;
    uint64_t polled; // the count that a query last found unfinished
    size_t bytes;
    history after; // what it has waited for
    tr_status failure;
    struct tr_queue *next;
};

struct tr_marker {
    point at;
    history after;
    int64_t nanoseconds;
    int keepers; // the client, and each waiting item that will set its time
};

static const tr_backend *real;
static tr_queue *queues;
static bool has_queued;

static void forget_parent(void)
{
    has_queued = false;
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}

bool tr_has_queued_work(void)
{
    return has_queued;
}

static void run_oldest(tr_queue *queue)
{
    item *oldest = queue->first;
    queue->first = oldest->next;
    queue->bytes -= oldest->work.bytes;
    queue->done++;
    if (oldest->work.action)
        oldest->work.action(oldest->work.context);
    free(oldest);
}

static void reach(point target)
{
    while (target.queue->done < target.count)
        run_oldest(target.queue);
}

static point end_of(tr_queue *queue)
{
    return (point){queue, queue->queued};
}

void tr_finish_queue(tr_queue *queue)
{
    reach(end_of(queue));
}

void tr_finish_all_queues(void)
{
    for (tr_queue *queue = queues; queue; queue = queue->next)
        tr_finish_queue(queue);
}

void tr_defer(tr_queue *queue, tr_deferred work)
{
    item *added = tr_zeroed(1, sizeof *added);
    added->work = work;
    tr_lock_watch();
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    queue->queued++;
    has_queued = true;
    queue->bytes += work.bytes;
    while (queue->queued - queue->done > MOST_WAITING || queue->bytes > MOST_WAITING_BYTES)
        run_oldest(queue);
    tr_unlock_watch();
}

static point *find_point(const history *h, const tr_queue *queue)
{
    for (int i = 0; i < h->points; i++)
        if (h->point[i].queue == queue)
            return &h->point[i];
    return NULL;
}

static void add_point(history *h, point added)
{
    point *known = find_point(h, added.queue);
    if (known) {
        known->count = added.count > known->count ? added.count : known->count;
    } else if (added.count > added.queue->done) {
        h->point = tr_resized(h->point, h->points + 1, sizeof added);
        h->point[h->points++] = added;
    }
}

static void add_history(history *h, const history *more)
{
    for (int i = 0; i < more->points; i++)
        add_point(h, more->point[i]);
}

bool tr_any_unordered(const tr_queue *queue, bool (*visit)(const tr_use *use, void *context),
                      void *context)
{
    for (const tr_queue *other = queues; other; other = other->next) {
        const point *known = queue && other->first ? find_point(&queue->after, other) : NULL;
        uint64_t ordered = other == queue ? other->queued : known ? known->count : 0;
        uint64_t count = other->done;
        for (const item *i = ordered < other->queued ? other->first : NULL; i; i = i->next)
            if (++count > ordered && i->work.use && visit(i->work.use, context))
                return true;
    }
    return false;
}

tr_queue *tr_real_queue(const tr_queue *queue)
{
    return queue->real;
}

void tr_keep_failure(tr_queue *queue, tr_status status)
{
    if (queue->failure == TR_OK)
        queue->failure = status;
}

static tr_status create_queue(int device, tr_queue **made)
{
    tr_queue *inner;
    TR_TRY(real->create_queue(device, &inner));
    tr_lock_watch();
    tr_queue **link = &queues;
    while (*link && (*link)->real)
        link = &(*link)->next;
    if (!*link)
        *link = tr_zeroed(1, sizeof **link);
    *made = *link;
    (*made)->real = inner;
    tr_unlock_watch();
    return TR_OK;
}

static void destroy_queue(tr_queue *queue)
{
    tr_lock_watch();
    tr_finish_queue(queue);
    real->destroy_queue(queue->real);
    queue->real = NULL;
    queue->after.points = 0;
    queue->failure = TR_OK;
    tr_unlock_watch();
}

// The first query finds waiting work unfinished and the second finishes it, so a program that
// polls goes on, and one that ignores the answer is caught.
static bool wait_for(point target, int timeout_ms)
{
    tr_queue *queue = target.queue;
    if (timeout_ms == 0 && queue->done < target.count && queue->polled < target.count) {
        reach((point){queue, queue->polled});
        queue->polled = target.count;
        return false;
    }
    reach(target);
    return true;
}

static tr_status wait_queue(tr_queue *queue, int timeout_ms, bool *is_done)
{
    tr_lock_watch();
    *is_done = wait_for(end_of(queue), timeout_ms);
    tr_status status = queue->failure;
    queue->failure = TR_OK;
    tr_unlock_watch();
    return status;
}

static bool take_fault(tr_queue *queue, tr_named_fault *fault)
{
    return real->take_fault(queue->real, fault);
}

static tr_status create_marker(int device, tr_marker **marker)
{
    (void)device;
    *marker = tr_zeroed(1, sizeof **marker);
    (*marker)->keepers = 1;
    return TR_OK;
}

static void drop_marker(tr_marker *marker)
{
    tr_lock_watch();
    if (--marker->keepers == 0) {
        free(marker->after.point);
        free(marker);
    }
    tr_unlock_watch();
}

static void time_marker(void *context)
{
    tr_marker *marker = context;
    bool is_latest = marker->at.queue->done == marker->at.count && !marker->nanoseconds;
    if (is_latest) // or it has since been recorded again
        marker->nanoseconds = tr_nanoseconds();
    drop_marker(marker);
}

static tr_status mark(tr_queue *queue, tr_marker *marker)
{
    tr_lock_watch();
    bool is_idle = !queue->first;
    marker->keepers++;
    marker->nanoseconds = 0;
    marker->at = (point){queue, queue->queued + 1};
    marker->after.points = 0;
    add_history(&marker->after, &queue->after);
    tr_defer(queue, (tr_deferred){.action = time_marker, .context = marker});
    if (is_idle)
        tr_finish_queue(queue);
    tr_unlock_watch();
    return TR_OK;
}

static void reach_and_free(void *target)
{
    reach(*(point *)target);
    free(target);
}

static tr_status follow(tr_queue *queue, tr_marker *marker)
{
    point *target = tr_zeroed(1, sizeof *target);
    tr_lock_watch();
    *target = marker->at;
    add_history(&queue->after, &marker->after);
    add_point(&queue->after, marker->at);
    tr_defer(queue, (tr_deferred){.action = reach_and_free, .context = target});
    tr_unlock_watch();
    return TR_OK;
}

static tr_status wait_marker(tr_marker *marker, int timeout_ms, bool *is_done)
{
    tr_lock_watch();
    *is_done = wait_for(marker->at, timeout_ms);
    tr_unlock_watch();
    return TR_OK;
}

static void need_reached(const tr_marker *marker, const char *name)
{
    if (marker->at.queue->done >= marker->at.count)
        return;
    tr_site site;
    tr_take_site(&site, "aclrtEventElapsedTime", TR_STACK_DEPTH);
    tr_report_finding((tr_finding){TR_FOUND_UNSYNCHRONISED, &site, .argument = name},
                      "may not have been reached yet; synchronise it first");
    reach(marker->at);
}

static tr_status elapsed(tr_marker *start, tr_marker *end, float *milliseconds)
{
    tr_lock_watch();
    need_reached(end, "endEvent");
    need_reached(start, "startEvent");
    *milliseconds = (float)((double)(end->nanoseconds - start->nanoseconds) / 1e6);
    tr_unlock_watch();
    return TR_OK;
}

void tr_check_queues(tr_backend *backend, const tr_backend *real_backend)
{
    real = real_backend;
    backend->create_queue = create_queue;
    backend->destroy_queue = destroy_queue;
    backend->wait_queue = wait_queue;
    backend->take_fault = take_fault;
    backend->create_marker = create_marker;
    backend->destroy_marker = drop_marker;
    backend->mark = mark;
    backend->follow = follow;
    backend->wait_marker = wait_marker;
    backend->elapsed = elapsed;
}
