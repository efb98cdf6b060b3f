// toprope run: a program with the SDK in its environment, and perhaps a watcher inside it.
#include "command.h"

#include "case/memory.h"
#include "run/findings.h"
#include "run/recording.h"
#include "run/supervise.h"
#include "run/timeline.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// The program is looked up after set_env.sh has changed PATH.
static const char script[] = ". \"$TOPROPE_SDK/set_env.sh\" || exit 2\n"
                             "case $1 in */*) [ -f \"$1\" ] && [ -x \"$1\" ];; *) command -v -- "
                             "\"$1\" >/dev/null;; esac &&\n"
                             "    exec \"$@\"\n"
                             "printf \"toprope run: '%s' is neither an executable file nor a "
                             "program on PATH\\n\" \"$1\" >&2\n"
                             "exit 2\n";

typedef struct {
    const char *path; // NULL if it was not asked for
    FILE *file;
} output;

typedef struct {
    bool checks, checks_nan, suppresses, records_data;
    output trace, recording;
    bool was_used, has_trouble;
} watch;

// Options end at the program's name, so that its own are left alone. Returns an exit code.
static int read_options(int argc, char **argv, watch *w)
{
    static const struct option options[] = {
        {"check", optional_argument, NULL, 'c'}, {"suppress", required_argument, NULL, 's'},
        {"trace", required_argument, NULL, 't'}, {"record", required_argument, NULL, 'r'},
        {"record-data", no_argument, NULL, 'd'}, {0}};
    while (optind < argc && argv[optind][0] == '-') {
        const char *given = argv[optind];
        if (given[1] != '-' && strcmp(given, "-h") != 0)
            return tr_complain("unknown option %s; see toprope run --help", given);
        int option = tr_next_option(argc, argv, options);
        if (option == -1)
            break;
        w->checks |= option == 'c';
        w->suppresses |= option == 's';
        w->records_data |= option == 'd';
        if (option == 'c' && optarg)
            w->checks_nan = tr_choice_option("check", (const char *[]){"nan", NULL}) == 0;
        if (option == 's' && tr_read_suppressions(optarg) != TR_OK)
            return tr_complain_of_cause();
        if (option == 't' || option == 'r')
            (option == 't' ? &w->trace : &w->recording)->path = optarg;
    }
    if (w->suppresses && !w->checks)
        return tr_complain("--suppress needs --check");
    if (w->records_data && !w->recording.path)
        return tr_complain("--record-data needs --record FILE.csv");
    return optind < argc ? TR_EXIT_OK : tr_complain("which program? See toprope run --help");
}

// If the file's name is forgotten, the next word is the program or its script, which must survive.
static bool open_output(output *out, const char *pattern)
{
    struct stat old;
    if (!out->path)
        return true;
    if (stat(out->path, &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0 &&
        fnmatch(pattern, out->path, FNM_CASEFOLD) != 0) {
        tr_complain("%s exists, and only a file named %s is replaced", out->path, pattern);
        return false;
    }
    out->file = fopen(out->path, "we");
    if (!out->file)
        tr_complain("cannot write %s: %s", out->path, strerror(errno));
    return out->file;
}

static bool close_output(const output *out)
{
    bool has_failed = out->file && ferror(out->file);
    if (!out->file || (fclose(out->file) == 0 && !has_failed))
        return true;
    tr_complain("cannot write %s: %s", out->path, strerror(errno));
    return false;
}

static bool prepare(watch *w)
{
    if (!open_output(&w->trace, "*.json") || !open_output(&w->recording, "*.csv"))
        return false;
    char *options = tr_format("%s%s%s%s%s", w->checks ? "check," : "", w->checks_nan ? "nan," : "",
                              w->trace.file ? "trace," : "", w->recording.file ? "record," : "",
                              w->records_data ? "data" : "");
    setenv(TR_WATCH_OPTIONS, options, 1);
    free(options);
    if (w->trace.file)
        tr_begin_timeline(w->trace.file);
    if (!w->recording.file)
        return true;
    fputs(TR_RECORDING_HEADER, w->recording.file);
    char *folder = tr_recording_folder(w->recording.path);
    if (!folder) {
        tr_complain_of_cause();
        return false;
    }
    setenv(TR_WATCH_FOLDER, folder, 1);
    free(folder);
    return true;
}

static void listen(const tr_message *message, const char *payload, size_t bytes, void *context)
{
    watch *w = context;
    w->was_used = true;
    if (message->kind == TR_MESSAGE_FINDING)
        tr_take_finding(message, payload);
    if (message->kind == TR_MESSAGE_EVENTS && w->trace.file)
        tr_take_events(w->trace.file, message->process, (const tr_trace_event *)payload,
                       bytes / sizeof(tr_trace_event));
    if (message->kind == TR_MESSAGE_CASE && w->recording.file)
        tr_take_case(w->recording.file, message->key, payload, bytes);
    if (message->kind == TR_MESSAGE_TROUBLE && !w->has_trouble)
        w->has_trouble = tr_complain("%s", payload);
}

static int exit_code_of(int ending)
{
    if (WIFEXITED(ending))
        return WEXITSTATUS(ending);
    tr_complain("the program ended by a signal: %s", strsignal(WTERMSIG(ending)));
    return 128 + WTERMSIG(ending);
}

static int run_watched(watch *w, char *const command[])
{
    if (!prepare(w))
        return TR_EXIT_USAGE;
    int ending = 0;
    int code = tr_supervise(command, listen, w, &ending) == TR_OK ? exit_code_of(ending)
                                                                  : tr_complain_of_cause();
    if (w->trace.file)
        tr_end_timeline(w->trace.file);
    if (w->recording.file)
        tr_end_recording(w->recording.path);
    w->has_trouble |= !close_output(&w->trace);
    w->has_trouble |= !close_output(&w->recording);
    bool has_errors = w->checks && w->was_used && tr_close_findings();
    if (code == 0 && !w->was_used)
        return tr_complain("the program never opened a device, so there was nothing to watch");
    return code             ? code
           : w->has_trouble ? TR_EXIT_USAGE
           : has_errors     ? TR_EXIT_FINDINGS
                            : TR_EXIT_OK;
}

static int run(int argc, char **argv)
{
    watch w = {0};
    TR_TRY(read_options(argc, argv, &w));
    const char *shell[] = {"/bin/sh", "-c", script, "toprope"};
    size_t words = (size_t)(argc - optind);
    char **command = tr_zeroed(TR_COUNT_OF(shell) + words + 1, sizeof *command);
    memcpy(command, shell, sizeof shell);
    memcpy(command + TR_COUNT_OF(shell), argv + optind, words * sizeof *command);
    setenv("TOPROPE_SDK", tr_own_sdk(), 1);
    int code;
    if (w.checks || w.trace.path || w.recording.path) {
        code = run_watched(&w, command);
    } else {
        execv(command[0], command);
        code = tr_complain("cannot start /bin/sh: %s", strerror(errno));
    }
    free(command);
    return code;
}

TR_COMMAND(
    run, "Run a program with the SDK in its environment",
    "[OPTION...] COMMAND [ARGUMENT...]\n\n"
    "With no option, the same as sourcing the SDK's set_env.sh first.\n\n"
    "  --check            behave like a real device, and report the program's mistakes\n"
    "  --check=nan        also name each operator that makes a NaN or an infinity\n"
    "  --suppress FILE    leave out the reports that its lines match: 'leak: libother.so'\n"
    "  --trace FILE.json  write a timeline for Perfetto, and print the time by operator\n"
    "  --record FILE.csv  write each distinct operator call as a case for toprope test\n"
    "  --record-data      with every input's values, not only those of indices\n\n"
    "The exit code is the program's. If that is 0, it is 1 when --check finds an error or a\n"
    "leak. It is 2 if there is no such program, or if it never opened a device to watch.\n",
    run)
