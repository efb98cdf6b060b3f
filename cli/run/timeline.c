#include "run/timeline.h"

#include "case/memory.h"
#include "core/host.h"
#include "report/report.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <locale.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// Streams are shown as threads, with numbers above those of any real one.
enum { FIRST_STREAM_TRACK = 1 << 24 };

typedef struct {
    char name[64]; // first, so that a total compares as a string
    int64_t calls, nanoseconds;
    double bytes;
} total;

typedef struct {
    int id;
    int streams;
    int64_t *busy_until; // for each stream, by its number less one
    int64_t held[2];     // device memory, then pinned
} process;

static int64_t origin;
static void *totals_by_name;
static total **totals;
static size_t total_count;
static process *processes;
static size_t process_count;
static int64_t peak[2];

void tr_begin_timeline(FILE *file)
{
    origin = tr_nanoseconds();
    setlocale(LC_CTYPE, "C.UTF-8"); // for tr_plain_text
    fputs("{\"traceEvents\":[", file);
}

static void begin_event(FILE *file, const char *phase, int pid, int track)
{
    static const char *separator = "\n";
    fprintf(file, "%s{\"ph\":\"%s\",\"pid\":%d,\"tid\":%d", separator, phase, pid, track);
    separator = ",\n";
}

// Names of graphs and their inputs are the program's own bytes, and may be cut within a letter.
static void mend_text(char *text)
{
    tr_arena arena;
    tr_arena_init(&arena);
    memcpy(text, tr_plain_text(&arena, text), strlen(text));
    tr_arena_release(&arena);
}

static void print_text(FILE *file, const char *before, const char *text)
{
    char quoted[6 * sizeof((tr_trace_event *)0)->arguments + 8];
    cJSON string = {.type = cJSON_String, .valuestring = (char *)text};
    cJSON_PrintPreallocated(&string, quoted, sizeof quoted, false);
    fputs(before, file);
    fputs(quoted, file);
}

static void print_time(FILE *file, const char *field, int64_t nanoseconds)
{
    fprintf(file, ",\"%s\":%" PRId64 ".%03" PRId64, field, nanoseconds / 1000, nanoseconds % 1000);
}

static process *find_process(int id)
{
    for (size_t i = process_count; i-- > 0;)
        if (processes[i].id == id)
            return &processes[i];
    processes = tr_resized(processes, process_count + 1, sizeof *processes);
    processes[process_count] = (process){.id = id};
    return &processes[process_count++];
}

static void add_to_total(const tr_trace_event *event)
{
    int (*compare)(const void *, const void *) = (int (*)(const void *, const void *))strcmp;
    total **known = tfind(event->name, &totals_by_name, compare);
    total *sum = known ? *known : tr_zeroed(1, sizeof *sum);
    if (!known) {
        memcpy(sum->name, event->name, sizeof sum->name);
        tsearch(sum, &totals_by_name, compare);
        totals = tr_resized(totals, total_count + 1, sizeof(total *));
        totals[total_count++] = sum;
    }
    sum->calls++;
    sum->nanoseconds += event->end - event->start;
    sum->bytes += (double)event->bytes;
}

static void write_memory(FILE *file, process *of, const tr_trace_event *event)
{
    int sort = strcmp(event->name, "pinned") == 0;
    // A child of fork() may free what its parent was counted for.
    of->held[sort] = tr_max64(of->held[sort] + event->bytes, 0);
    peak[sort] = tr_max64(peak[sort], of->held[sort]);
    begin_event(file, "C", of->id, event->thread);
    print_time(file, "ts", event->start - origin);
    fprintf(file, ",\"name\":\"%s memory\",\"args\":{\"bytes\":%" PRId64 "}}",
            sort ? "pinned" : "device", of->held[sort]);
}

static void add_track(FILE *file, process *of)
{
    of->busy_until = tr_resized(of->busy_until, of->streams + 1, sizeof *of->busy_until);
    of->busy_until[of->streams++] = 0;
    begin_event(file, "M", of->id, FIRST_STREAM_TRACK + of->streams);
    fprintf(file, ",\"name\":\"thread_name\",\"args\":{\"name\":\"stream %d\"}}", of->streams);
}

// Threads that share a CPU stream run their work side by side, but a track shows one at a time.
static void print_place(FILE *file, process *of, const tr_trace_event *event)
{
    int64_t start = event->start;
    int64_t end = event->end;
    while (of->streams < event->stream)
        add_track(file, of);
    if (event->stream) {
        int64_t *busy_until = &of->busy_until[event->stream - 1];
        start = tr_max64(start, *busy_until);
        end = *busy_until = tr_max64(start, end);
    }
    begin_event(file, "X", of->id,
                event->stream ? FIRST_STREAM_TRACK + event->stream : event->thread);
    print_time(file, "ts", start - origin);
    print_time(file, "dur", end - start);
}

static void write_span(FILE *file, process *of, const tr_trace_event *event)
{
    print_place(file, of, event);
    print_text(file,
               event->kind == TR_EVENT_WORK ? ",\"cat\":\"work\",\"name\":"
                                            : ",\"cat\":\"call\",\"name\":",
               event->name);
    print_text(file, ",\"args\":{\"arguments\":", event->arguments);
    if (event->kind == TR_EVENT_WORK) {
        fprintf(file, ",\"bytes\":%" PRId64, event->bytes);
        add_to_total(event);
    }
    fputs("}}", file);
}

void tr_take_events(FILE *file, int process_id, const tr_trace_event *events, size_t count)
{
    process *of = find_process(process_id);
    for (size_t i = 0; i < count; i++) {
        tr_trace_event event = events[i];
        mend_text(event.name);
        mend_text(event.arguments);
        (event.kind == TR_EVENT_MEMORY ? write_memory : write_span)(file, of, &event);
    }
}

static int compare_times(const void *left, const void *right)
{
    const total *a = *(const total *const *)left;
    const total *b = *(const total *const *)right;
    return (a->nanoseconds < b->nanoseconds) - (a->nanoseconds > b->nanoseconds);
}

static void print_total(const total *row, const total *all)
{
    double nanoseconds = (double)tr_max64(row->nanoseconds, 1);
    fprintf(stderr, "%-40s %10" PRId64 " %12.3f %6.1f%% %8.2f\n", row->name, row->calls,
            (double)row->nanoseconds / 1e6,
            100 * (double)row->nanoseconds / (double)tr_max64(all->nanoseconds, 1),
            row->bytes / nanoseconds);
}

void tr_end_timeline(FILE *file)
{
    fputs("\n]}\n", file);
    total all = {.name = "all"};
    for (size_t i = 0; i < total_count; i++) {
        all.calls += totals[i]->calls;
        all.nanoseconds += totals[i]->nanoseconds;
        all.bytes += totals[i]->bytes;
    }
    if (totals)
        qsort(totals, total_count, sizeof(total *), compare_times);
    fprintf(stderr, "%-40s %10s %12s %7s %8s\n", "operator or copy", "calls", "ms", "share",
            "GB/s");
    for (size_t i = 0; i < total_count; i++)
        print_total(totals[i], &all);
    print_total(&all, &all);
    fprintf(stderr, "peak memory: %.2f MiB on devices, %.2f MiB pinned\n",
            (double)peak[0] / (1 << 20), (double)peak[1] / (1 << 20));
}
