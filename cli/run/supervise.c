#include "run/supervise.h"

#include "case/memory.h"
#include "core/diag.h"
#include "runtime/watch.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int channel, signals;
    tr_listener *listen;
    void *context;
} post;

static tr_unsent received;

static void deliver(const post *p)
{
    received.payload[received.bytes] = '\0';
    p->listen(&received.message, received.payload, received.bytes, p->context);
}

static bool take_message(const post *p)
{
    struct iovec parts[] = {{&received.message, sizeof(tr_message)},
                            {received.payload, TR_MOST_PAYLOAD}};
    struct msghdr whole = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t bytes = recvmsg(p->channel, &whole, MSG_DONTWAIT) - (ssize_t)sizeof(tr_message);
    if (bytes < 0)
        return false;
    received.bytes = (size_t)bytes;
    deliver(p);
    return true;
}

static void take_unsent(const post *p, const char *folder)
{
    char *pattern = tr_format("%s/" TR_UNSENT_PREFIX "*", folder);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "re");
        if (!file)
            continue;
        if (fread(&received, sizeof received, 1, file) == 1 && received.bytes)
            deliver(p);
        fclose(file);
        unlink(found.gl_pathv[i]);
    }
    globfree(&found);
    free(pattern);
}

// The terminal signals the program by itself; a signal that was sent to us alone is passed on.
static int wait_for_program(const post *p, pid_t program)
{
    int status = 0;
    while (waitpid(program, &status, WNOHANG) == 0) {
        struct pollfd sources[] = {{p->channel, POLLIN, 0}, {p->signals, POLLIN, 0}};
        struct signalfd_siginfo signal;
        poll(sources, 2, -1);
        take_message(p);
        if (sources[1].revents && read(p->signals, &signal, sizeof signal) > 0 &&
            signal.ssi_signo != SIGCHLD && signal.ssi_code == SI_USER)
            kill(program, (int)signal.ssi_signo);
    }
    while (take_message(p))
        continue;
    return status;
}

static tr_status spawn_and_wait(post *p, char *const command[], int *ending)
{
    sigset_t caught;
    sigset_t usual;
    sigemptyset(&caught);
    const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < TR_COUNT_OF(numbers); i++)
        sigaddset(&caught, numbers[i]);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, the exit code would be lost
    sigprocmask(SIG_BLOCK, &caught, &usual);
    p->signals = signalfd(-1, &caught, SFD_CLOEXEC);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t program = 0;
    int error = p->signals < 0
                    ? errno
                    : posix_spawn(&program, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    signal(SIGPIPE, SIG_IGN); // a closed standard error must not cost the files
    if (error)
        return tr_fail(TR_INVALID, command[0], "cannot start it: %s", strerror(error));
    *ending = wait_for_program(p, program);
    return TR_OK;
}

tr_status tr_supervise(char *const command[], tr_listener *listen, void *context, int *ending)
{
    // Not under TMPDIR, which may be longer than a socket's address can be.
    char folder[] = P_tmpdir "/toprope-XXXXXX";
    if (!mkdtemp(folder))
        return tr_fail(TR_INVALID, P_tmpdir, "cannot make a folder there: %s", strerror(errno));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    setenv(TR_WATCH_VARIABLE, address.sun_path, 1);
    post p = {socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), -1, listen, context};
    tr_status status =
        p.channel >= 0 && bind(p.channel, (struct sockaddr *)&address, sizeof address) == 0
            ? spawn_and_wait(&p, command, ending)
            : tr_fail(TR_INVALID, address.sun_path, "cannot listen there: %s", strerror(errno));
    unlink(address.sun_path);
    take_unsent(&p, folder);
    rmdir(folder);
    close(p.channel);
    return status;
}
