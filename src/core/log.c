// The plog file. It is opened for each line, so a program that closes or deletes it does no harm.
// A log that cannot be written is dropped: it must never fail the call that it describes.
#include "core/log.h"

#include "core/fork.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LINE_BYTES = 2048, FILE_BYTES = 4 << 20, UNSET = -1 };

TR_FORK_SAFE_MUTEX(log_mutex, TR_LOCK_LOG)
static atomic_int chosen_level = UNSET;
static char path[PATH_MAX];
static pid_t path_owner;

void tr_set_log_level(tr_log_level level)
{
    chosen_level = (int)level;
}

static tr_log_level least_level(void)
{
    int chosen = chosen_level;
    if (chosen != UNSET)
        return (tr_log_level)chosen;
    const char *text = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    bool is_level = text && text[0] >= '0' && text[0] <= '0' + TR_LOG_OFF && !text[1];
    return is_level ? (tr_log_level)(text[0] - '0') : TR_LOG_ERROR;
}

tr_timestamp tr_log_time(void)
{
    struct timespec now;
    struct tm local;
    clock_gettime(CLOCK_REALTIME, &now);
    // localtime_r has a lock of its own, which must not be held across a fork.
    pthread_mutex_lock(&log_mutex);
    localtime_r(&now.tv_sec, &local);
    pthread_mutex_unlock(&log_mutex);

    tr_timestamp stamp;
    size_t used = strftime(stamp.text, sizeof stamp.text, "%Y-%m-%d-%H:%M:%S", &local);
    int micros = (int)(now.tv_nsec / 1000);
    snprintf(stamp.text + used, sizeof stamp.text - used, ".%03d.%03d", micros / 1000,
             micros % 1000);
    return stamp;
}

// Names this process's file after the time of its first line. Leaves "" if there is no home.
static void choose_path(const tr_timestamp *stamp)
{
    char digits[sizeof "YYYYMMDDhhmmssmmm"] = "";
    size_t count = 0;
    for (const char *c = stamp->text; *c && count < sizeof digits - 1; c++)
        if (*c >= '0' && *c <= '9')
            digits[count++] = *c;

    const char *home = getenv("HOME");
    path_owner = getpid();
    if (!home || !*home ||
        snprintf(path, sizeof path, "%s/ascend/log/debug/plog/plog-%d_%s.log", home, path_owner,
                 digits) >= (int)sizeof path)
        path[0] = '\0';
}

static int open_file(void)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    int file = open(path, flags, 0640);
    if (file >= 0 || errno != ENOENT)
        return file;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0750);
        *slash = '/';
    }
    return open(path, flags, 0640);
}

// A full file replaces the one before it, so a process keeps at most two.
static void append_to_file(const char *line, size_t length)
{
    int file = open_file();
    if (file < 0)
        return;
    bool is_full =
        write(file, line, length) > 0 && lseek(file, 0, SEEK_CUR) > FILE_BYTES - LINE_BYTES;
    close(file);
    if (is_full) {
        char older[sizeof path + sizeof ".1"];
        snprintf(older, sizeof older, "%s.1", path);
        rename(path, older);
    }
}

static void emit(const tr_timestamp *stamp, const char *line, size_t length)
{
    const char *terminal = getenv("ASCEND_SLOG_PRINT_TO_STDOUT");
    if (terminal && strcmp(terminal, "1") == 0) {
        fwrite(line, 1, length, stdout);
        fflush(stdout);
        return;
    }
    pthread_mutex_lock(&log_mutex);
    if (path_owner != getpid())
        choose_path(stamp);
    if (path[0])
        append_to_file(line, length);
    pthread_mutex_unlock(&log_mutex);
}

void tr_log_line(tr_source source, tr_log_level level, const char *module, const char *format,
                 va_list arguments)
{
    static const char *const level_names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    if ((size_t)level >= TR_COUNT_OF(level_names) || level < least_level())
        return;

    tr_timestamp stamp = tr_log_time();
    char line[LINE_BYTES];
    snprintf(line, sizeof line, "[%s] %s(%d,%.64s):%s [%.128s:%d]%d %.128s:", level_names[level],
             module, getpid(), program_invocation_short_name, stamp.text, basename(source.file),
             source.line, gettid(), source.function);
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    length = strlen(line);
    line[length++] = '\n';
    emit(&stamp, line, length);
}

void tr_log_at(tr_source source, tr_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tr_log_line(source, level, "TOPROPE", format, arguments);
    va_end(arguments);
}
