// libtoprope_watch.so: what runs inside a program under `toprope run --check`, `--trace` or
// `--record`. Like the command, it ends the process if it runs out of memory for its own records.
#pragma once

#include "case/memory.h"
#include "run/wire.h"
#include "runtime/watch.h"

typedef struct {
    bool checks, checks_nan, traces, records, records_data;
} tr_watch_options;
extern tr_watch_options tr_watched;

void tr_send_to(const char *address); // the socket, before any message
void tr_send(tr_message message, const void *payload, size_t bytes);
// Says that the watcher could not write a file.
void tr_send_trouble(const char *path, int error);
// A template for mkstemp, for free(): where the command looks for a tr_unsent.
char *tr_path_for_unsent(void);

typedef void tr_action(void *context);

// Runs the action once the queue's earlier work is done, and before its later work begins. Under
// the checker that is when something synchronises; otherwise this waits.
void tr_when_reached(tr_queue *queue, tr_action *action, void *context);

// For such an action: reads device or pinned memory.
void tr_peek(void *to, const void *from, size_t bytes);

// Adds bytes to a hash.
uint64_t tr_hash(uint64_t hash, const void *bytes, size_t count);
