// A graph in Graphviz's DOT language.
#pragma once

#include "graph/nodes.h"

#include <stdio.h>

// The graph need not be sealed, or even sound: a picture helps most when it is not.
void tr_print_dot(const toprope_graph *g, FILE *file);
