// The pages of pinned memory. They are mapped twice, so that the program's side can be shut while
// the device is to write them.
#pragma once

#include "check/allocations.h"

// Gives the block its pages and its backing. False, with errno set, if it cannot.
bool tr_map_pinned(tr_allocation *block);
void tr_unmap_pinned(tr_allocation *block);

// Shuts the bytes [first, end), as far as whole pages can, until the same bytes are released.
void tr_guard_pages(const tr_allocation *block, const char *first, const char *end);
void tr_release_pages(const tr_allocation *block, const char *first, const char *end);
// Whatever guards it.
void tr_open_page(const char *address);
