// Adding to a graph.
#include "graph/nodes.h"

#include "ops/form.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OUTPUT_DIGITS = 6 };

// In the graph's memory; NULL if there is none.
TR_PRINTF(2, 3) static char *keep_text(toprope_graph *g, const char *format, ...)
{
    char text[2 * TR_MAX_NAME_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t bytes = strlen(text) + 1;
    char *kept = tr_arena_take(&g->arena, bytes);
    return kept ? memcpy(kept, text, bytes) : NULL;
}

void tr_graph_init(toprope_graph *g, const char *name)
{
    *g = (toprope_graph){0};
    tr_arena_init(&g->arena);
    g->label = keep_text(g, "graph \"%.80s\"", name); // a fresh arena always has room for it
}

void tr_graph_release(toprope_graph *g)
{
    free(g->node);
    free(g->output);
    free(g->order);
    tr_arena_release(&g->arena);
}

static tr_status check_addition(const toprope_graph *g, int count, int most, const char *noun)
{
    if (g->order)
        return tr_fail(TR_INVALID, g->label, "it has been checked or run, so it cannot change");
    if (count == most)
        return tr_fail(TR_INVALID, g->label, "it has too many %s; the limit is %d", noun, most);
    return TR_OK;
}

static tr_status check_name(const toprope_graph *g, const char *name, size_t most)
{
    if (*name && strnlen(name, most + 1) <= most)
        return TR_OK;
    return tr_fail(TR_INVALID, g->label, "the name \"%.80s\" must have 1 to %d bytes", name,
                   TR_MAX_NAME_BYTES);
}

// The array with room for one more item, or NULL. Its capacity is the next power of two.
static void *with_room(void *items, int count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? realloc(items, (count ? 2 * (size_t)count : 1) * size) : items;
}

// Makes room for the node, which counts once it is appended.
static tr_status begin_node(toprope_graph *g, tr_node_kind kind, const char *name, tr_node *node)
{
    TR_TRY(check_addition(g, g->nodes, TR_MAX_NODES, "nodes"));
    TR_TRY(check_name(g, name, TR_MAX_NAME_BYTES));
    tr_node *nodes = with_room(g->node, g->nodes, sizeof *nodes);
    if (!nodes)
        return tr_graph_lacks_memory(g);
    g->node = nodes;
    *node = (tr_node){.kind = kind, .name = keep_text(g, "%s", name), .outputs = 1};
    node->label = keep_text(g, "\"%.80s\"", name);
    return node->name && node->label ? TR_OK : tr_graph_lacks_memory(g);
}

static tr_status append_leaf(toprope_graph *g, tr_node *node, const toprope_tensor *form,
                             void *data)
{
    toprope_tensor *kept = tr_arena_take(&g->arena, sizeof *kept);
    if (!kept)
        return tr_graph_lacks_memory(g);
    *kept = *form;
    kept->data = data;
    node->form = kept;
    g->node[g->nodes++] = *node;
    return TR_OK;
}

tr_status tr_add_input(toprope_graph *g, const char *name, const toprope_tensor *form)
{
    tr_node node;
    TR_TRY(check_addition(g, g->inputs, TR_MAX_GRAPH_TENSORS, "inputs"));
    TR_TRY(begin_node(g, TR_NODE_INPUT, name, &node));
    TR_TRY(tr_check_form(form, true, g->label, "input", node.label));
    node.feed = g->inputs;
    TR_TRY(append_leaf(g, &node, form, NULL));
    g->inputs++;
    return TR_OK;
}

tr_status tr_add_constant(toprope_graph *g, const char *name, const toprope_tensor *value)
{
    tr_node node;
    TR_TRY(begin_node(g, TR_NODE_CONSTANT, name, &node));
    TR_TRY(tr_check_form(value, false, g->label, "constant", node.label));
    tr_view view = tr_describe_form(value).view;
    TR_TRY(tr_check_buffer(&view, value->data, value->bytes, g->label, "constant", node.label));
    size_t bytes = tr_dense_bytes(&view);
    void *data = tr_arena_take(&g->arena, bytes);
    if (!data)
        return tr_graph_lacks_memory(g);
    return append_leaf(g, &node, value, bytes ? memcpy(data, value->data, bytes) : data);
}

static tr_status parse_source(toprope_graph *g, const char *source, tr_edge *edge)
{
    *edge = (tr_edge){.node = -1};
    if (!source)
        return TR_OK;
    TR_TRY(check_name(g, source, TR_MAX_NAME_BYTES + 1 + MAX_OUTPUT_DIGITS));
    const char *end = strrchr(source, ':');
    size_t digits = end ? strspn(end + 1, "0123456789") : 0;
    if (digits > 0 && digits <= MAX_OUTPUT_DIGITS && !end[1 + digits])
        edge->output = (int)strtol(end + 1, NULL, 10);
    else
        end = source + strlen(source);
    edge->source = keep_text(g, "%.*s", (int)(end - source), source);
    return edge->source ? TR_OK : tr_graph_lacks_memory(g);
}

static tr_status keep_edges(toprope_graph *g, tr_node *node, const char *const *sources, int count)
{
    const tr_op op = tr_labelled_op(node);
    tr_call call;
    TR_TRY(tr_begin_call(&call, &op, count, node->outputs));
    for (int i = 0; i < call.outputs; i++)
        if (tr_is_list(call.output_param[i]->kind))
            return tr_fail(TR_INVALID, op.name, "%s is a list of outputs, which no node may have",
                           call.output_param[i]->name);
    node->edges = count;
    node->edge = tr_arena_take(&g->arena, (size_t)count * sizeof *node->edge);
    if (!node->edge)
        return tr_graph_lacks_memory(g);
    for (int i = 0; i < count; i++) {
        const tr_param *param = call.input_param[i];
        if (tr_member_kind(param->kind) == TR_PARAM_INOUT)
            return tr_fail(TR_INVALID, op.name, "it changes %s in place, which no node may do",
                           param->name);
        if (!sources[i] && !param->is_optional)
            return tr_fail(ACL_ERROR_OP_INPUT_NOT_MATCH, op.name, "input %s is missing",
                           param->name);
        TR_TRY(parse_source(g, sources[i], &node->edge[i]));
        node->edge[i].param = param;
    }
    return TR_OK;
}

static tr_status keep_attrs(toprope_graph *g, tr_node *node, const toprope_attr *attrs, int count)
{
    TR_TRY(tr_check_attrs(attrs, count, node->label));
    node->attrs = count;
    node->attr = tr_arena_take(&g->arena, (size_t)count * sizeof *node->attr);
    if (!node->attr)
        return tr_graph_lacks_memory(g);
    for (int i = 0; i < count; i++) {
        void *memory = tr_arena_take(&g->arena, tr_attr_bytes(&attrs[i]));
        if (!memory)
            return tr_graph_lacks_memory(g);
        node->attr[i] = tr_copy_attr(&attrs[i], memory);
    }
    return TR_OK;
}

tr_status tr_add_node(toprope_graph *g, const char *name, const char *op,
                      const char *const *sources, int source_count, const toprope_attr *attrs,
                      int attr_count)
{
    tr_node node;
    TR_TRY(begin_node(g, TR_NODE_OP, name, &node));
    node.label = keep_text(g, "node \"%.64s\" (%.50s)", name, op);
    if (!node.label)
        return tr_graph_lacks_memory(g);
    TR_TRY(tr_require_op(op, node.label, &node.op));
    node.outputs = tr_output_count(node.op);
    TR_TRY(keep_edges(g, &node, sources, source_count));
    TR_TRY(keep_attrs(g, &node, attrs, attr_count));
    g->node[g->nodes++] = node;
    return TR_OK;
}

tr_status tr_add_output(toprope_graph *g, const char *source)
{
    TR_TRY(check_addition(g, g->outputs, TR_MAX_GRAPH_TENSORS, "outputs"));
    tr_edge *outputs = with_room(g->output, g->outputs, sizeof *outputs);
    if (!outputs)
        return tr_graph_lacks_memory(g);
    g->output = outputs;
    TR_TRY(parse_source(g, source, &outputs[g->outputs]));
    g->outputs++;
    return TR_OK;
}
