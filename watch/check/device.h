// The checked device: a back end over cpu or reference that defers its work and hides its memory.
#pragma once

#include "backend/backend.h"

// Puts the checked device over `real`, which may later be changed for the other host back end.
const tr_backend *tr_check_backend(const tr_backend *real);
const tr_backend *tr_checked_backend(void);
