// A step: one unit of work that every back end implements.
//
// Each header in plan/steps/ defines one kind: its meaning, its parameters, the function that adds
// it to a plan and its tiling. plan/kinds.h lists them.
#pragma once

#include "core/view.h"

enum { TR_MAX_OPERANDS = 14 };

typedef int tr_step_kind;

typedef struct tr_step {
    struct tr_step *next;
    tr_step_kind kind;
    int outputs, operands;
    unsigned in_place;  // bit i: operand i may be the very same elements as an output
    const void *params; // the kind's own struct: plain data, with no pointers
    size_t params_size;
    const tr_view *operand; // outputs first; an absent one has slot TR_NO_SLOT
} tr_step;

const char *tr_step_name(tr_step_kind kind);
