// Reports of the program's mistakes. All the checker's functions that are not in check.h expect the
// watch lock to be held.
#pragma once

#include "check/allocations.h"

typedef struct {
    tr_finding_kind kind;
    const tr_site *site;        // of the call that is at fault
    const char *argument;       // or NULL
    const tr_site *other;       // an earlier call that matters, or NULL,
    const char *relation;       // and how: "it was destroyed by"
    const tr_allocation *block; // the memory concerned, or NULL
    const tr_view *view;        // the argument's, or NULL
} tr_finding;

// Repeats are findings of one kind about one argument, from one place in the program.
void tr_report_finding(tr_finding finding, const char *format, ...) TR_PRINTF(2, 3);
