#include "run/recording.h"

#include "case/memory.h"
#include "core/diag.h"
#include "run/keys.h"

#include <csv.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int rows, left_out;

char *tr_recording_folder(const char *path)
{
    char *full = realpath(path, NULL);
    const char *name = full ? basename(full) : NULL;
    char *folder = NULL;
    if (!full) {
        tr_fail(TR_INVALID, path, "%s", strerror(errno));
    } else if (strchr(name, '\'') && strchr(name, '"')) {
        tr_fail(TR_INVALID, path, "a case cannot quote a name that has both kinds of quote");
    } else {
        const char *dot = strrchr(name, '.');
        folder = tr_format("%.*s_data", (int)(dot ? dot - full : (ptrdiff_t)strlen(full)), full);
    }
    free(full);
    return folder;
}

void tr_take_case(FILE *file, uint64_t key, const char *text, size_t bytes)
{
    static void *written;
    if (!tr_add_key(&written, key))
        return;
    if (strlen(text) + 1 >= bytes) {
        fprintf(file, "# a call of %s was too long to record\n", text);
        left_out++;
        return;
    }
    const char *arguments = text + strlen(text) + 1;
    fprintf(file, "call %d,%s,", ++rows, text);
    csv_fwrite(file, arguments, strlen(arguments));
    fputc('\n', file);
}

void tr_end_recording(const char *path)
{
    fprintf(stderr, "toprope: recorded %d distinct call%s in %s\n", rows, rows == 1 ? "" : "s",
            path);
    if (left_out)
        fprintf(stderr, "toprope: %d more had over %d KiB of arguments, and were left out\n",
                left_out, TR_MOST_PAYLOAD >> 10);
}
