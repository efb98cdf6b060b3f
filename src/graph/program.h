// A program: a sealed graph compiled for one set of feeds, as a single plan.
//
//     lower   plans each node, and joins the plans into a draft with a slot for each value
//     fuse    replaces runs of map steps by chains (plan/fuse.h)
//     place   copies the draft to the program, with its intermediates in one shared slot
//
// In both plans, the first slots are the feeds and the next are the results.
#pragma once

#include "graph/nodes.h"

#include <stdatomic.h>

// A value that decides shapes is computed on the host while compiling, and kept to compare.
enum { TR_MAX_DECIDING_BYTES = 1 << 20 };

typedef struct {
    tr_view view;
    const void *value; // on the host; NULL unless it decides shapes
} tr_feed;

typedef struct tr_program {
    struct tr_program *next;
    atomic_int users; // the graph's list, and each call that is using it
    tr_feed *feed;
    int64_t steps, intermediate_bytes;
    tr_plan plan; // its arena also holds `feed` and the constants that compiling made
} tr_program;

// The program points into the graph. The caller is its one user.
tr_status tr_compile(const toprope_graph *g, const tr_feed *feed, tr_program **program);
void tr_free_program(tr_program *program);
bool tr_program_suits(const tr_program *program, const tr_feed *feed, int feeds);

// The passes. What the program will need is kept in `keeper`.
tr_status tr_lower(const toprope_graph *g, const tr_feed *feed, tr_plan *draft, tr_plan *keeper);
tr_status tr_place_values(tr_plan *draft, tr_program *program);

// Adds a slot like `slot`, which shares its data, as the last of `p`.
tr_status tr_import_slot(tr_plan *p, const tr_slot *slot);
// Where a slot of one plan lies in another.
typedef struct {
    int slot;
    int64_t bytes;
} tr_home;
// Adds a step of another plan, whose slot i lies at home[i].
tr_status tr_import_step(tr_plan *p, const tr_step *step, const tr_home *home);
// A copy that lives as long as the plan. NULL as tr_plan_take.
void *tr_keep_bytes(tr_plan *p, const void *data, size_t bytes);
// Zeroed items that live as long as the plan. NULL as tr_plan_take.
void *tr_take_array(tr_plan *p, int count, size_t size);
