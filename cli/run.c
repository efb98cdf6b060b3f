// toprope run: a program with the SDK in its environment.
#include "command.h"

#include "case/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The program is looked up after set_env.sh has changed PATH.
static const char script[] = ". \"$TOPROPE_SDK/set_env.sh\" || exit 2\n"
                             "case $1 in */*) [ -f \"$1\" ] && [ -x \"$1\" ];; *) command -v -- "
                             "\"$1\" >/dev/null;; esac &&\n"
                             "    exec \"$@\"\n"
                             "printf \"toprope run: '%s' is neither an executable file nor a "
                             "program on PATH\\n\" \"$1\" >&2\n"
                             "exit 2\n";

static int run(int argc, char **argv)
{
    int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
    if (first >= argc)
        return tr_complain("which program? See toprope run --help");
    if (first == 1 && argv[1][0] == '-')
        return tr_complain("unknown option %s; see toprope run --help", argv[1]);

    const char *shell[] = {"sh", "-c", script, "toprope"};
    size_t words = (size_t)(argc - first);
    char **command = tr_zeroed(TR_COUNT_OF(shell) + words + 1, sizeof *command);
    memcpy(command, shell, sizeof shell);
    memcpy(command + TR_COUNT_OF(shell), argv + first, words * sizeof *command);
    setenv("TOPROPE_SDK", tr_own_sdk(), 1);
    execv("/bin/sh", command);
    int code = tr_complain("cannot start /bin/sh: %s", strerror(errno));
    free(command);
    return code;
}

TR_COMMAND(run, "Run a program with the SDK in its environment",
           "COMMAND [ARGUMENT...]\n\n"
           "The same as sourcing the SDK's set_env.sh first. The exit code is the program's,\n"
           "or 2 if there is no such program.\n",
           run)
