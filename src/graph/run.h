// Using a graph: checks its feeds and results, finds its program and launches it.
#pragma once

#include "backend/backend.h"
#include "graph/program.h"

typedef enum { TR_GRAPH_COMPILE, TR_GRAPH_INFER, TR_GRAPH_RUN, TR_GRAPH_RUN_ON_HOST } tr_graph_mode;

typedef struct {
    tr_graph_mode mode;
    const toprope_tensor *feeds;
    int feed_count;
    toprope_tensor *results; // not for TR_GRAPH_COMPILE
    int result_count;
    aclrtStream stream;         // for TR_GRAPH_RUN
    toprope_graph_stats *stats; // may be NULL
} tr_graph_call;

// For a sealed graph.
tr_status tr_use_graph(toprope_graph *g, const tr_graph_call *call);

// Runs a plan whose first `arguments` slots are dense and in host memory, to its end. A back end
// that cannot reach that memory gets copies.
tr_status tr_run_on_host(const tr_backend *backend, const tr_plan *p, int arguments,
                         void *const slot_data[]);
