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

// Does now what needs the dynamic loader's lock. A thread may hold that and wait for the watch
// lock, if a library's constructor calls us, so call this without the watch lock.
void tr_prepare_stacks(void);

// The current call, to at most `depth` frames, ours included. Unwinding costs by the frame.
void tr_take_site(tr_site *site, const char *who, int depth);
// The place that a signal interrupted, for its handler.
void tr_take_fault_site(tr_site *site, const char *who);

// Adds the program's own innermost frames to a hash, alike in every process of one program.
uint64_t tr_hash_place(uint64_t hash, const tr_site *site);
// The program's own frames, one to a line.
void tr_print_stack(tr_buffer *to, const tr_site *site);
