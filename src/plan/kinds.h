// The kinds of step. The build lists the headers of plan/steps/ in step_kinds.h, as the constants
// TR_STEP_MAP, ... and the macro TR_STEP_KINDS(X), which calls X(MAP, map), ... No header that
// kernels use includes this one, so a new kind recompiles no kernel.
#pragma once

#include "plan/tiling.h"
#include "step_kinds.h"

#define TR_DECLARE_TILE(KIND, kind) \
    void tr_tile_##kind(const tr_step *step, int cores, tr_tiling *tiling);
TR_STEP_KINDS(TR_DECLARE_TILE)
