// The other side of a cross-check. A process holds one device, so each worker has a peer that
// makes the same case from its index, runs it on the other device and sends back the outputs.
// That device is always toprope's: another toolkit would only be compared with itself.
#include "judge/batch.h"

#include "judge/execute.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int channel = -1;
static pid_t peer;

static bool transmit(const void *data, size_t bytes)
{
    return !bytes || send(channel, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

static bool receive(void *data, size_t bytes)
{
    return !bytes || recv(channel, data, bytes, MSG_WAITALL) == (ssize_t)bytes;
}

static void answer_with_outputs(const tr_settings *settings, tr_scene *scene, tr_result *result)
{
    tr_outcome outcome;
    tr_execute_case(scene, &outcome);
    if (outcome.status != TR_OK)
        tr_conclude(result, TR_LEGAL_REFUSED, outcome.message, "on %s, %s gave %d: %s",
                    settings->against, outcome.where, outcome.status, outcome.message);
    transmit(result, sizeof *result);
    for (const tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++) {
        if (!tr_is_output(out->kind) || outcome.status != TR_OK)
            continue;
        char *dense = tr_output_of(scene, &outcome, out);
        transmit(dense, (size_t)out->bytes);
        free(dense);
    }
    tr_outcome_release(scene, &outcome);
}

// The worker has made this case and its scene already, so a failure here is not worth telling
// apart from a crash.
static _Noreturn void serve(const tr_settings *settings, const tr_case_batch *batch)
{
    tr_publish_stage(NULL);
    tr_result result = {0};
    if (tr_open_library(settings->own_sdk, settings->against) != TR_OK)
        tr_conclude(&result, TR_UNUSABLE, "", "%s", tr_last_cause());
    transmit(&result, sizeof result);
    while (result.verdict != TR_UNUSABLE && receive(&result, sizeof result)) {
        tr_case c;
        tr_scene scene;
        if (!batch->make(batch->context, result.index, &c, &result) ||
            !tr_is_callable(settings, &c, &result) || tr_scene_init(&scene, &c) != TR_OK)
            break;
        c.threads = 1;
        answer_with_outputs(settings, &scene, &result);
        tr_scene_release(&scene);
        tr_case_release(&c);
    }
    _exit(0);
}

tr_status tr_start_peer(const tr_settings *settings, const tr_case_batch *batch)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || (peer = tr_fork_child()) < 0)
        return tr_fail(TR_INVALID, "cannot start a worker", "%s", strerror(errno));
    channel = ends[peer == 0];
    close(ends[peer != 0]);
    if (peer == 0)
        serve(settings, batch);
    tr_result result = {.detail = "its process ended"};
    if (!receive(&result, sizeof result) || result.verdict != TR_PASSED)
        return tr_fail(TR_INVALID, settings->against, "%s", result.detail);
    return TR_OK;
}

bool tr_ask_peer(tr_scene *scene, tr_result *result)
{
    bool is_alive = transmit(result, sizeof *result) && receive(result, sizeof *result);
    for (tr_operand *out = scene->operand; out < scene->operand + scene->operands; out++) {
        if (!is_alive || result->verdict != TR_PASSED || !tr_is_output(out->kind))
            continue;
        out->want = tr_zeroed((size_t)out->bytes, 1);
        is_alive = receive(out->want, (size_t)out->bytes);
    }
    if (!is_alive)
        return tr_conclude(result, TR_CRASH, "the other device",
                           "the other device's process ended");
    return result->verdict == TR_PASSED;
}

void tr_stop_peer(void)
{
    if (peer > 0) {
        kill(peer, SIGKILL);
        waitpid(peer, NULL, 0);
    }
}
