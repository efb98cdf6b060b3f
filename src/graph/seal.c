// From named sources to an order in which the nodes can run. No recursion: graphs can be deep.
#include "graph/nodes.h"

#include <stdlib.h>
#include <string.h>

enum { UNSEEN = -1, DONE = -2 };

typedef struct {
    const char *name;
    int node;
} entry;

typedef struct {
    toprope_graph *g;
    entry *by_name;
    int *next_edge; // of a node on the stack; else UNSEEN or DONE
    int *stack;
    int *order, ordered;
} sealing;

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static tr_status sort_names(const sealing *s)
{
    const toprope_graph *g = s->g;
    for (int i = 0; i < g->nodes; i++)
        s->by_name[i] = (entry){g->node[i].name, i};
    qsort(s->by_name, (size_t)g->nodes, sizeof(entry), compare_entries);
    for (int i = 1; i < g->nodes; i++)
        if (compare_entries(&s->by_name[i - 1], &s->by_name[i]) == 0)
            return tr_fail(TR_INVALID, g->label, "two nodes are named \"%.80s\"",
                           s->by_name[i].name);
    return TR_OK;
}

// False if there is no such node, or it has no such output.
static bool resolve(const sealing *s, tr_edge *edge)
{
    const entry *found = bsearch(&(entry){edge->source, 0}, s->by_name, (size_t)s->g->nodes,
                                 sizeof(entry), compare_entries);
    edge->node = found ? found->node : -1;
    if (!found)
        return false;
    const tr_node *node = &s->g->node[edge->node];
    return node->kind == TR_NODE_OP ? tr_gives_output(node->op, edge->output) : edge->output == 0;
}

static tr_status refuse_edge(const tr_edge *edge, const char *who, const char *role,
                             const char *name)
{
    if (edge->node < 0)
        return tr_fail(ACL_ERROR_OP_INPUT_NOT_MATCH, who,
                       "%s%s is missing: the graph has no node or input \"%.80s\"", role, name,
                       edge->source);
    return tr_fail(ACL_ERROR_OP_INPUT_NOT_MATCH, who, "%s%s is missing: \"%.80s\" has no output %d",
                   role, name, edge->source, edge->output);
}

static tr_status resolve_all(const sealing *s)
{
    toprope_graph *g = s->g;
    for (tr_node *node = g->node; node < g->node + g->nodes; node++)
        for (int i = 0; i < node->edges; i++)
            if (node->edge[i].source && !resolve(s, &node->edge[i]))
                return refuse_edge(&node->edge[i], node->label, "input ",
                                   node->edge[i].param->name);
    for (tr_edge *output = g->output; output < g->output + g->outputs; output++)
        if (!resolve(s, output))
            return refuse_edge(output, g->label, "an output", "");
    return TR_OK;
}

// Depth first, which keeps the steps of a chain together and the values that wait few.
static tr_status order_from(sealing *s, int root)
{
    if (s->next_edge[root] == DONE)
        return TR_OK;
    s->next_edge[root] = 0;
    s->stack[0] = root;
    for (int depth = 1; depth > 0;) {
        int top = s->stack[depth - 1];
        const tr_node *node = &s->g->node[top];
        if (s->next_edge[top] == node->edges) {
            s->next_edge[top] = DONE;
            s->order[s->ordered++] = top;
            depth--;
            continue;
        }
        int i = s->next_edge[top]++;
        int source = node->edge[i].node;
        if (source < 0 || s->next_edge[source] == DONE)
            continue;
        if (s->next_edge[source] != UNSEEN)
            return tr_fail(
                TR_INVALID, node->label,
                "input %s closes a cycle: it comes from \"%.80s\", which needs this node",
                node->edge[i].param->name, node->edge[i].source);
        s->next_edge[source] = 0;
        s->stack[depth++] = source;
    }
    return TR_OK;
}

static tr_status order_all(sealing *s)
{
    toprope_graph *g = s->g;
    for (int i = 0; i < g->nodes; i++)
        s->next_edge[i] = UNSEEN;
    for (int i = 0; i < g->outputs; i++)
        TR_TRY(order_from(s, g->output[i].node));
    g->needed = s->ordered;
    for (int i = 0; i < g->nodes; i++)
        TR_TRY(order_from(s, i));
    return TR_OK;
}

static void annotate(toprope_graph *g)
{
    for (int k = g->needed - 1; k >= 0; k--) {
        tr_node *node = &g->node[g->order[k]];
        node->first_value = g->values;
        g->values += node->outputs;
        for (int i = 0; i < node->edges; i++)
            if (node->edge[i].source &&
                (node->decides_shapes || node->edge[i].param->kind == TR_PARAM_VALUE))
                g->node[node->edge[i].node].decides_shapes = true;
    }
    for (int i = 0; i < g->nodes; i++)
        if (g->node[i].kind == TR_NODE_INPUT)
            g->input[g->node[i].feed] = i;
}

static tr_status seal(sealing *s)
{
    if (!s->by_name || !s->next_edge || !s->stack || !s->order)
        return tr_graph_lacks_memory(s->g);
    TR_TRY(sort_names(s));
    TR_TRY(resolve_all(s));
    TR_TRY(order_all(s));
    s->g->order = s->order;
    s->g->input = s->order + s->g->nodes;
    s->order = NULL;
    annotate(s->g);
    return TR_OK;
}

tr_status tr_seal(toprope_graph *g)
{
    if (g->order)
        return TR_OK;
    if (!g->outputs || !g->nodes)
        return tr_fail(TR_INVALID, g->label, "it has no %s", g->nodes ? "output" : "node");
    size_t nodes = (size_t)g->nodes;
    sealing s = {.g = g,
                 .by_name = malloc(nodes * sizeof(entry)),
                 .next_edge = malloc(nodes * sizeof(int)),
                 .stack = malloc(nodes * sizeof(int)),
                 .order = malloc((nodes + (size_t)g->inputs) * sizeof(int))};
    tr_status status = seal(&s);
    free(s.by_name);
    free(s.next_edge);
    free(s.stack);
    free(s.order);
    return status;
}
