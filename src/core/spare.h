// Working memory that a thread keeps between calls, so that they fault in no fresh pages. It is
// freed when the thread ends.
#pragma once

#include "core/base.h"

typedef enum { TR_SPARE_SCRATCH, TR_SPARE_TEMPORARIES, TR_SPARE_KINDS } tr_spare_kind;

typedef struct {
    char *data; // as from tr_host_allocate
    size_t bytes;
    bool is_sparse; // set before a loan if few of its pages will be touched
} tr_spare;

// Makes `spare` hold at least `bytes`, without keeping its contents. False if there is no memory.
bool tr_spare_reserve(tr_spare *spare, size_t bytes);

// Lends at least `bytes` until tr_spare_return on the same thread. Loans may nest.
bool tr_spare_borrow(tr_spare_kind kind, size_t bytes, tr_spare *loan);
void tr_spare_return(tr_spare_kind kind, tr_spare loan);
