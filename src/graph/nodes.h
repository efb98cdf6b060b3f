// A graph as its client built it. Until it is sealed, callers hold the lock of graph/cache.h.
#pragma once

#include "ops/call.h"
#include "toprope/graph.h"

enum { TR_MAX_NODES = 1 << 20, TR_MAX_GRAPH_TENSORS = 4096, TR_MAX_NAME_BYTES = 1024 };

typedef struct {
    const char *source;    // a node's name; NULL for an optional input that is left out
    int output;            // which of that node's
    int node;              // once the graph is sealed
    const tr_param *param; // that it feeds; NULL for an output of the graph
} tr_edge;

typedef enum { TR_NODE_INPUT, TR_NODE_CONSTANT, TR_NODE_OP } tr_node_kind;

typedef struct {
    tr_node_kind kind;
    const char *name;
    const char *label; // for messages: node "sum" (AddV2)

    const toprope_tensor *form; // of an input or a constant
    int feed;                   // an input's place among the feeds

    const tr_op *op;
    tr_edge *edge;
    toprope_attr *attr;
    int edges, attrs, outputs;

    // Once the graph is sealed:
    int first_value;     // its outputs' place among those of all nodes
    bool decides_shapes; // some operator's planning reads a value that depends on this node's
} tr_node;

struct toprope_graph {
    const char *label;
    tr_node *node;
    tr_edge *output;
    int nodes, inputs, outputs;
    tr_arena arena;

    int *order; // the nodes that the outputs need, each after its sources; NULL until it is sealed
    int *input; // the node of each feed
    int needed, values;

    struct tr_program *programs; // the most recently used first
    _Atomic int64_t compilations;
};

void tr_graph_init(toprope_graph *g, const char *name);
// Its programs are the caller's to release first.
void tr_graph_release(toprope_graph *g);

// A refusal leaves the graph as it was.
tr_status tr_add_input(toprope_graph *g, const char *name, const toprope_tensor *form);
tr_status tr_add_constant(toprope_graph *g, const char *name, const toprope_tensor *value);
tr_status tr_add_node(toprope_graph *g, const char *name, const char *op,
                      const char *const *sources, int source_count, const toprope_attr *attrs,
                      int attr_count);
tr_status tr_add_output(toprope_graph *g, const char *source);

// Resolves the edges and orders the nodes, unless that was done. Nothing can be added afterwards.
tr_status tr_seal(toprope_graph *g);

// The node's operator under its label, so that every refusal names the node.
static inline tr_op tr_labelled_op(const tr_node *node)
{
    tr_op op = *node->op;
    op.name = node->label;
    return op;
}

static inline int tr_value_index(const toprope_graph *g, const tr_edge *edge)
{
    return g->node[edge->node].first_value + edge->output;
}

static inline tr_status tr_graph_lacks_memory(const toprope_graph *g)
{
    tr_fail(TR_NO_MEMORY, g->label, "there is no host memory left for it");
    return TR_NO_MEMORY;
}
