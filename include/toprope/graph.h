/* Graphs of operators: build one, then run it on any shapes that fit its inputs.
 *
 * Nodes have unique names and may be added in any order. A source is a node's name, or "name:N" for
 * its output N. Every argument is copied. Once a graph has passed toprope_graph_check, which the
 * later calls make for you, it cannot change, and many threads may run it at once. */
#ifndef TOPROPE_GRAPH_H
#define TOPROPE_GRAPH_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct toprope_graph toprope_graph;

aclError toprope_graph_create(const char *name, toprope_graph **graph);
/* Null is allowed. */
aclError toprope_graph_destroy(toprope_graph *graph);

/* The next input. What form leaves open (ACL_DT_UNDEFINED, or TOPROPE_ANY as its rank or an extent)
 * is settled by each run's feed. */
aclError toprope_graph_add_input(toprope_graph *graph, const char *name,
                                 const toprope_tensor *form);
/* value->data is host memory. */
aclError toprope_graph_add_constant(toprope_graph *graph, const char *name,
                                    const toprope_tensor *value);
/* An operator by its graph or aclnn name. A null source leaves an optional input out. */
aclError toprope_graph_add_node(toprope_graph *graph, const char *name, const char *op,
                                const char *const *sources, int source_count,
                                const toprope_attr *attrs, int attr_count);
/* The next output. */
aclError toprope_graph_add_output(toprope_graph *graph, const char *source);

/* Refuses a repeated name, a source that is missing, a cycle, and a graph with no output. */
aclError toprope_graph_check(toprope_graph *graph);

/* In the calls below there is a feed for each input and a result for each output. A feed's data is
 * needed before a run only if shapes depend on it, as they may on an axis. */

/* Writes the dtype, rank, dims and bytes of each result. Reads data as host memory, unless it lies
 * in memory from aclrtMalloc. */
aclError toprope_graph_infer(toprope_graph *graph, const toprope_tensor *feeds, int feed_count,
                             toprope_tensor *results, int result_count);

typedef struct {
    int64_t steps;              /* after fusion */
    int64_t intermediate_bytes; /* that a run borrows */
    int64_t compilations;       /* of this graph so far */
} toprope_graph_stats;

/* Compiles for these feeds ahead of their first run. stats may be null. */
aclError toprope_graph_compile(toprope_graph *graph, const toprope_tensor *feeds, int feed_count,
                               toprope_graph_stats *stats);

/* Queues a run on device memory. Reads each result's data and bytes, and writes its dtype, rank and
 * dims. A result may overlap a feed, but not another result. */
aclError toprope_graph_run(toprope_graph *graph, const toprope_tensor *feeds, int feed_count,
                           toprope_tensor *results, int result_count, aclrtStream stream);
/* The same on ordinary host memory. The results are there when it returns. */
aclError toprope_graph_run_on_host(toprope_graph *graph, const toprope_tensor *feeds,
                                   int feed_count, toprope_tensor *results, int result_count);

/* Writes the graph as it stands, checked or not, in Graphviz's DOT language. */
aclError toprope_graph_write_dot(toprope_graph *graph, const char *path);

#ifdef __cplusplus
}
#endif

#endif
