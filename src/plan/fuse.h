// Fusion: runs of map steps of one shape become chains, which pass over memory once.
#pragma once

#include "plan/plan.h"

// Rewrites the plan's steps; the results keep their bits. Maps of fewer than `least` elements stay
// as they are. After a failure the plan can only be released.
tr_status tr_fuse(tr_plan *p, int64_t least);

// For a plan that may run only once, where fusion pays if the maps outgrow a core's cache.
static inline tr_status tr_fuse_call(tr_plan *p)
{
    return p->first == p->last ? TR_OK : tr_fuse(p, 1 << 17);
}
