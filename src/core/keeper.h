// Lets the checker take the recycler's place, to know where each handle was made and destroyed.
#pragma once

#include "core/recycler.h"

typedef struct {
    // As tr_find_cell and tr_return_cell. A cell's `next` is the keeper's.
    tr_cell *(*take)(tr_handle_kind kind, size_t bytes, const char *who);
    void (*give_back)(tr_cell *cell);
    // Argument `name` of `who` is neither null nor a live handle of this kind.
    void (*refused)(tr_handle_kind kind, const void *handle, const char *who, const char *name);
} tr_handle_keeper;

// Set before the first handle is made, or never.
extern const tr_handle_keeper *tr_keeper;

const char *tr_handle_type_name(tr_handle_kind kind); // "aclTensor"
