// Call stacks: cheap to take, and given names only when a report shows them.
#pragma once

#include "watch.h"

enum { TR_STACK_DEPTH = 20 };

// A call that the program made.
typedef struct {
    char who[64];
    int depth;
    void *frame[TR_STACK_DEPTH];
} tr_site;

// The current call, to at most `depth` frames, ours included. Unwinding costs by the frame.
void tr_take_site(tr_site *site, const char *who, int depth);
// The place that a signal interrupted, for its handler.
void tr_take_fault_site(tr_site *site, const char *who);

// Of the program's own innermost frames. It is the same in every process of one program.
uint64_t tr_site_key(const tr_site *site);
// The program's own frames, one to a line.
void tr_print_stack(tr_buffer *to, const tr_site *site);
