#include "graph/dot.h"

#include "ops/form.h"

#include <inttypes.h>

static void print_escaped(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', file);
        fputc(*text, file);
    }
}

// The prefix keeps nodes apart from the outputs' markers.
static void print_id(FILE *file, const char *before, const char *name)
{
    fprintf(file, "%s\"n:", before);
    print_escaped(file, name);
    fputc('"', file);
}

static void print_attr(FILE *file, const toprope_attr *attr)
{
    fputs("\\n", file);
    print_escaped(file, attr->name);
    fputs(" = ", file);
    if (attr->kind == TOPROPE_ATTR_INT)
        fprintf(file, "%" PRId64, attr->integer);
    else if (attr->kind == TOPROPE_ATTR_REAL)
        fprintf(file, "%g", attr->real);
    else
        print_escaped(file, attr->kind == TOPROPE_ATTR_STRING ? attr->string : "[...]");
}

static void print_node(FILE *file, const tr_node *node)
{
    static const char *const shapes[] = {
        [TR_NODE_INPUT] = "ellipse", [TR_NODE_CONSTANT] = "note", [TR_NODE_OP] = "box"};
    print_id(file, "  ", node->name);
    fprintf(file, " [shape=%s, label=\"", shapes[node->kind]);
    print_escaped(file, node->name);
    fprintf(file, "\\n%s", node->op ? node->op->name : tr_form_text(node->form).text);
    for (int i = 0; i < node->attrs; i++)
        print_attr(file, &node->attr[i]);
    fputs("\"];\n", file);
}

static void end_edge(FILE *file, const tr_edge *edge, const char *label)
{
    fprintf(file, " [label=\"%s\"", label);
    if (edge->output)
        fprintf(file, ", taillabel=\"%d\"", edge->output);
    fputs("];\n", file);
}

void tr_print_dot(const toprope_graph *g, FILE *file)
{
    fputs("digraph {\n  label=\"", file);
    print_escaped(file, g->label);
    fputs("\";\n", file);
    for (int k = 0; k < g->nodes; k++) {
        const tr_node *node = &g->node[k];
        print_node(file, node);
        for (int i = 0; i < node->edges; i++) {
            const tr_edge *edge = &node->edge[i];
            if (!edge->source)
                continue;
            print_id(file, "  ", edge->source);
            print_id(file, " -> ", node->name);
            end_edge(file, edge, edge->param->name);
        }
    }
    for (int i = 0; i < g->outputs; i++) {
        fprintf(file, "  \"output %d\" [shape=plaintext];\n", i);
        print_id(file, "  ", g->output[i].source);
        fprintf(file, " -> \"output %d\"", i);
        end_edge(file, &g->output[i], "");
    }
    fputs("}\n", file);
}
