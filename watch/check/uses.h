// The client's memory that one call reads and writes, and the mistakes in when it does so.
#pragma once

#include "check/finding.h"
#include "check/queue.h"

typedef struct {
    char name[32];
    tr_view view;
    const char *data;        // the view's storage
    const char *first, *end; // its span
    bool is_tensor;
    bool is_workspace; // conflicts only with another, since clients overlap it with live data
    bool reads, writes;
    char *as_queued; // a copy of pinned memory that is read
} tr_access;

struct tr_use {
    tr_site site;
    int finiteness; // of the inputs, for --check=nan
    int accesses;
    tr_access access[];
};

static inline tr_view tr_rows_view(size_t rows, size_t width, size_t pitch)
{
    return (tr_view){.shape = {(int64_t)rows, (int64_t)width},
                     .stride = {(int64_t)pitch, 1},
                     .rank = 2,
                     .dtype = TR_U8};
}

tr_use *tr_new_use(const char *who, int most_accesses);
// For a view that has elements.
tr_access *tr_add_access(tr_use *use, const char *name, const tr_view *view, const void *data);

// Judges the use against the work that is waiting. With no queue, it happens at once.
void tr_begin_use(tr_queue *queue, tr_use *use);

typedef struct {
    const tr_use *use; // NULL if there is none
    const tr_access *access;
} tr_waiting;

// A waiting access to any of these bytes; one that writes, if there are several.
tr_waiting tr_waiting_access(const char *first, size_t bytes);
// For memory that is about to go: reports work that still needs it, and lets that finish.
void tr_check_idle(const char *first, size_t bytes, const tr_site *site, const char *name);
