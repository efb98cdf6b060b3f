// A graph's programs, and the lock that guards them and every graph that is being built.
#pragma once

#include "graph/program.h"

enum { TR_MAX_PROGRAMS = 32 }; // for each graph; the least recently used goes first

void tr_lock_graphs(void);
void tr_unlock_graphs(void);

// These take the lock themselves, but never hold it while compiling.

// The sealed graph's program for these feeds, compiled if there is none. It lasts until
// tr_drop_program.
tr_status tr_hold_program(toprope_graph *g, const tr_feed *feed, tr_program **program);
void tr_drop_program(tr_program *program);
// Once no call is using the graph.
void tr_drop_programs(toprope_graph *g);
