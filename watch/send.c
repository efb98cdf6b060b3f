// Messages to `toprope run`.
#include "watch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un command = {.sun_family = AF_UNIX};

void tr_send_to(const char *address)
{
    snprintf(command.sun_path, sizeof command.sun_path, "%s", address);
}

// A socket for each message, because programs close descriptors that they do not know.
void tr_send(tr_message message, const void *payload, size_t bytes)
{
    int callers_errno = errno;
    message.process = getpid();
    struct iovec parts[] = {{&message, sizeof message}, {(void *)payload, bytes}};
    struct msghdr whole = {
        .msg_name = &command, .msg_namelen = sizeof command, .msg_iov = parts, .msg_iovlen = 2};
    int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (TEMP_FAILURE_RETRY(sendmsg(channel, &whole, 0)) < 0 && message.kind == TR_MESSAGE_FINDING)
        fprintf(stderr, "toprope: cannot reach toprope run (%s) to say: %.*s\n", strerror(errno),
                (int)bytes, (const char *)payload);
    close(channel);
    errno = callers_errno;
}

void tr_send_trouble(const char *path, int error)
{
    char *why = tr_format("cannot write %s: %s", path, strerror(error));
    tr_send((tr_message){.kind = TR_MESSAGE_TROUBLE}, why, strlen(why));
    free(why);
}

char *tr_path_for_unsent(void)
{
    int folder = (int)(basename(command.sun_path) - command.sun_path);
    return tr_format("%.*s" TR_UNSENT_PREFIX "XXXXXX", folder, command.sun_path);
}
