// A model: recorded work that can be replayed. It owns copies of its plans and of the host bytes
// that it uploads, and keeps alive the blocks that it uses.
#pragma once

#include "plan/plan.h"
#include "runtime/stream.h"

typedef struct {
    struct tr_record *first, *last;
    atomic_bool is_complete; // its capture has ended
    tr_recording *recording; // the back end's own form of the records, once it has been replayed
} tr_model;

// Reports the failure when it returns NULL.
tr_model *tr_create_model(const char *who);
void tr_destroy_model(tr_model *model);

// The work's bounds have been checked. On failure the model is as it was.
tr_status tr_record_plan(tr_model *model, const tr_plan *p, void *const slot_data[]);
tr_status tr_record_transfer(tr_model *model, const tr_transfer *transfer, const char *who);

// Runs nothing if some mapped memory that the model uses has been unmapped.
tr_status tr_replay(tr_model *model, tr_stream *stream, const char *who);
