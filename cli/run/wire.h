// What a watched process (watch/) tells `toprope run`, in datagrams on a Unix socket. The command
// does all the merging and writing, so it sees every process and outlives one that crashes.
#pragma once

#include "core/base.h"

// Set for the watched program, to these words with commas between.
#define TR_WATCH_OPTIONS "TOPROPE_WATCH_OPTIONS" // check, nan, trace, record, data
#define TR_WATCH_FOLDER "TOPROPE_WATCH_FOLDER"   // for a recording's data files

enum { TR_MOST_PAYLOAD = 96 << 10 };

typedef enum {
    TR_MESSAGE_HELLO,   // the process has opened its devices
    TR_MESSAGE_FINDING, // the text is the report, or nothing if the process has sent this stack
    TR_MESSAGE_EVENTS,  // an array of tr_trace_event
    TR_MESSAGE_CASE,    // the operator, a zero byte, and its arguments if they fit
    TR_MESSAGE_TROUBLE, // why the watcher could not do its own job
} tr_message_kind;

typedef struct {
    tr_message_kind kind;
    int finding; // a tr_finding_kind
    int process;
    uint64_t key;   // equal for repeats, in any process; a finding has one only with its text
    uint64_t stack; // of a finding: equal only where the whole stack is
} tr_message;

// A message that a process builds in a mapped file beside the socket. If the file is still there at
// the end, the process crashed or left by _exit, and the command takes the message from it.
#define TR_UNSENT_PREFIX "unsent-"
typedef struct {
    tr_message message;
    size_t bytes;
    char payload[TR_MOST_PAYLOAD + 1];
} tr_unsent;

// X(enumerator, name, is_error)
#define TR_FINDINGS(X)                            \
    X(UNSYNCHRONISED, "unsynchronised", true)     \
    X(BUFFER_CHANGED, "buffer-changed", true)     \
    X(RACE, "race", true)                         \
    X(HOST_ACCESS, "host-access", true)           \
    X(COPY_KIND, "copy-kind", true)               \
    X(NEVER_WRITTEN, "never-written", true)       \
    X(USE_AFTER_FREE, "use-after-free", true)     \
    X(DOUBLE_FREE, "double-free", true)           \
    X(BAD_FREE, "bad-free", true)                 \
    X(OUT_OF_BOUNDS, "out-of-bounds", true)       \
    X(WORKSPACE, "workspace", true)               \
    X(USED_EXECUTOR, "used-executor", true)       \
    X(DESTROYED_HANDLE, "destroyed-handle", true) \
    X(LEAK, "leak", true)                         \
    X(NAN, "nan", true)                           \
    X(VENDOR_LIMIT, "vendor-limit", false)        \
    X(UNPINNED_COPY, "unpinned-copy", false)

#define TR_FINDING_ENUMERATOR(kind, ...) TR_FOUND_##kind,
typedef enum { TR_FINDINGS(TR_FINDING_ENUMERATOR) TR_FINDING_KINDS } tr_finding_kind;

typedef enum {
    TR_EVENT_CALL,   // a span on a thread
    TR_EVENT_WORK,   // a span of an operator or a copy; on a thread if it is a blocking copy
    TR_EVENT_MEMORY, // `bytes` is the change, and the name says of which memory
} tr_event_kind;

typedef struct {
    tr_event_kind kind;
    int thread, stream; // streams count from 1; 0 puts the event on the thread
    int64_t start, end; // nanoseconds of the monotonic clock
    int64_t bytes;
    char name[64];
    char arguments[160];
} tr_trace_event;
