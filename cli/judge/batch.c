#include "judge/batch.h"

#include "core/host.h"
#include "judge/library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(sizeof(tr_result) <= PIPE_BUF, "workers share one pipe");

enum { NO_CASE = -1, PIPE_BYTES = 1 << 20, BAR_WIDTH = 30 };
// The reference is slow by design, and so is a sanitizer's check at exit.
enum { OWN_STAGE_PATIENCE = 10 };
static const double longest_tick = 0.1;

// Whoever exchanges `index` for NO_CASE reports that case: the worker, or the watchdog.
typedef struct {
    int64_t index;
    int stage;
    // The rest is the watchdog's.
    pid_t process; // 0 if there is none
    int64_t seen_index;
    int seen_stage;
    double waited;
} worker;

typedef struct {
    int64_t next;
    worker worker[];
} shared_state;

typedef struct {
    const tr_settings *settings;
    const tr_case_batch *batch;
    shared_state *shared;
    int pipe[2];
    int64_t done, findings;
    bool is_over;
    tr_status status;
} supervisor;

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    interrupted = number;
}

void tr_catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool tr_is_interrupted(void)
{
    return interrupted;
}

int tr_fork_child(void)
{
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(0);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    }
    return child;
}

static void run_case(const supervisor *s, bool *is_open, tr_result *result)
{
    const tr_settings *settings = s->settings;
    tr_enter_stage(TR_STAGE_RUNTIME);
    if (!*is_open && ((settings->against && tr_start_peer(settings, s->batch) != TR_OK) ||
                      tr_open_library(settings->sdk, settings->device) != TR_OK)) {
        tr_conclude(result, TR_UNUSABLE, "", "%s", tr_last_cause());
        return;
    }
    *is_open = true;
    tr_enter_stage(TR_STAGE_READING);
    tr_case c;
    if (!s->batch->make(s->batch->context, result->index, &c, result))
        return;
    tr_judge(settings, &c, settings->against ? tr_ask_peer : NULL, result);
    tr_case_release(&c);
}

static _Noreturn void work(const supervisor *s, worker *self)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    tr_publish_stage(&self->stage);
    bool is_open = false;
    // After a stray write, or the loss of its peer, a worker is not to be trusted.
    for (tr_verdict last = TR_PASSED;
         last != TR_STRAY_WRITE && last != TR_CRASH && last != TR_UNUSABLE;) {
        tr_result result = {.index = __atomic_fetch_add(&s->shared->next, 1, __ATOMIC_RELAXED)};
        if (result.index >= s->batch->count)
            break;
        __atomic_store_n(&self->index, result.index, __ATOMIC_SEQ_CST);
        run_case(s, &is_open, &result);
        if (__atomic_exchange_n(&self->index, NO_CASE, __ATOMIC_SEQ_CST) == NO_CASE ||
            write(s->pipe[1], &result, sizeof result) != sizeof result)
            break;
        last = result.verdict;
    }
    tr_enter_stage(TR_STAGE_IDLE);
    tr_stop_peer();
    exit(0); // not _exit, so that a leak checker runs
}

static void give_up(supervisor *s, const char *who, const char *why)
{
    if (s->status == TR_OK)
        s->status = tr_fail(TR_INVALID, who, "%s", why);
    s->is_over = true;
}

static void deliver(supervisor *s, const tr_result *result)
{
    if (s->is_over)
        return;
    s->done++;
    s->findings += tr_is_finding(result->verdict);
    if (result->verdict == TR_UNUSABLE)
        give_up(s, s->settings->sdk, result->detail);
    else if (!s->batch->take(s->batch->context, result))
        s->is_over = true;
}

static void drain(supervisor *s)
{
    tr_result results[64];
    for (ssize_t bytes = sizeof results; bytes == sizeof results;) {
        bytes = read(s->pipe[0], results, sizeof results);
        for (ssize_t i = 0; i < bytes / (ssize_t)sizeof *results; i++)
            deliver(s, &results[i]);
    }
}

static void stop(worker *w)
{
    if (w->process > 0) {
        kill(w->process, SIGKILL);
        while (waitpid(w->process, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    w->process = 0;
}

static void report_death(supervisor *s, worker *w, int how)
{
    char text[120];
    const char *stage = tr_stage_names[w->stage];
    if (WIFSIGNALED(how))
        snprintf(text, sizeof text, "SIG%s in %s", sigabbrev_np(WTERMSIG(how)), stage);
    else
        snprintf(text, sizeof text, "exit with code %d in %s", WEXITSTATUS(how), stage);
    tr_result result = {.index = w->index};
    tr_conclude(&result, TR_CRASH, text, "%s", text);
    drain(s);
    if (result.index != NO_CASE)
        deliver(s, &result);
    else if (how != 0 && !s->settings->is_foreign)
        give_up(s, "a worker failed outside any case", text);
}

// Time counts only while this process runs too, so that a suspended run finds no hangs.
static void watch(supervisor *s, worker *w, double tick)
{
    int64_t index = __atomic_load_n(&w->index, __ATOMIC_SEQ_CST);
    int stage = __atomic_load_n(&w->stage, __ATOMIC_RELAXED);
    w->waited = index == w->seen_index && stage == w->seen_stage ? w->waited + tick : 0;
    w->seen_index = index;
    w->seen_stage = stage;
    double limit = s->settings->timeout * (stage <= TR_STAGE_RUNTIME ? OWN_STAGE_PATIENCE : 1);
    if (w->waited < limit || !__atomic_compare_exchange_n(&w->index, &index, NO_CASE, false,
                                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return;
    stop(w);
    tr_result result = {.index = index, .seconds = limit};
    tr_conclude(&result, TR_HANG, tr_stage_names[stage], "no return from %s within %g s",
                tr_stage_names[stage], limit);
    drain(s);
    if (index != NO_CASE)
        deliver(s, &result);
}

// Returns whether the worker is running.
static bool tend(supervisor *s, worker *w, double tick)
{
    int how;
    if (w->process && waitpid(w->process, &how, WNOHANG) == w->process) {
        w->process = 0;
        report_death(s, w, how);
    }
    if (w->process)
        watch(s, w, tick);
    if (!w->process && !s->is_over &&
        __atomic_load_n(&s->shared->next, __ATOMIC_RELAXED) < s->batch->count) {
        *w = (worker){.index = NO_CASE};
        pid_t child = tr_fork_child();
        if (child == 0)
            work(s, w);
        if (child < 0)
            give_up(s, "cannot start a worker", strerror(errno));
        w->process = child;
    }
    return w->process != 0;
}

static void draw_progress(const supervisor *s)
{
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)((double)s->done / (double)s->batch->count * BAR_WIDTH));
    fprintf(stderr, "\r[%-*s] %" PRId64 "/%" PRId64 ", %" PRId64 " failed", BAR_WIDTH, bar, s->done,
            s->batch->count, s->findings);
}

static void supervise(supervisor *s)
{
    bool shows_progress = s->batch->shows_progress && s->batch->count && isatty(STDERR_FILENO);
    int64_t last = tr_nanoseconds();
    for (int64_t round = 0, running = 1; running && !s->is_over && !interrupted; round++) {
        usleep(round < 20 ? 500 : 5000);
        int64_t now = tr_nanoseconds();
        double tick = (double)(now - last) * 1e-9;
        last = now;
        running = 0;
        for (int i = 0; i < s->settings->jobs; i++)
            running += tend(s, &s->shared->worker[i], tick < longest_tick ? tick : longest_tick);
        drain(s);
        if (shows_progress && round % 20 == 0)
            draw_progress(s);
    }
    for (int i = 0; i < s->settings->jobs; i++)
        stop(&s->shared->worker[i]);
    drain(s);
    if (shows_progress)
        fputs("\r\033[K", stderr);
}

tr_status tr_run_batch(const tr_settings *settings, const tr_case_batch *batch)
{
    supervisor s = {.settings = settings, .batch = batch};
    if (pipe2(s.pipe, O_CLOEXEC) != 0)
        return tr_fail(TR_INVALID, "cannot make a pipe", "%s", strerror(errno));
    fcntl(s.pipe[0], F_SETFL, O_NONBLOCK);
    fcntl(s.pipe[0], F_SETPIPE_SZ, PIPE_BYTES);
    size_t bytes = sizeof(shared_state) + (size_t)settings->jobs * sizeof(worker);
    s.shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (s.shared == MAP_FAILED) {
        give_up(&s, "cannot share memory with workers", strerror(errno));
    } else {
        supervise(&s);
        munmap(s.shared, bytes);
    }
    close(s.pipe[0]);
    close(s.pipe[1]);
    return s.status;
}
