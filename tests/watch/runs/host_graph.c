// A graph that overflows, run on host memory as a GE session runs it.
#include "../programs/program.h"

#include "toprope/graph.h"

static void play(bool is_fixed)
{
    (void)is_fixed;
    toprope_graph *graph;
    toprope_tensor in = {ACL_FLOAT, 1, {COUNT}, (float[]){1, 2, 3, 1e30F}, BYTES};
    toprope_tensor out = {ACL_FLOAT, 1, {COUNT}, (float[COUNT]){0}, BYTES};
    OK(toprope_graph_create(getenv("GRAPH") ? getenv("GRAPH") : "square", &graph));
    OK(toprope_graph_add_input(graph, "x", &in));
    OK(toprope_graph_add_node(graph, "y", "Mul", (const char *[]){"x", "x"}, 2, NULL, 0));
    OK(toprope_graph_add_output(graph, "y"));
    for (int i = 0; i < 3; i++)
        OK(toprope_graph_run_on_host(graph, &in, 1, &out, 1));
    OK(toprope_graph_destroy(graph));
}
