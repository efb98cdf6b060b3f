// What is looked up by a step's kind.
#include "plan/kinds.h"

static const struct {
    const char *name;
    void (*tile)(const tr_step *step, int cores, tr_tiling *tiling);
} kinds[] = {
#define ROW(KIND, kind) [TR_STEP_##KIND] = {#kind, tr_tile_##kind},
    TR_STEP_KINDS(ROW)};

const char *tr_step_name(tr_step_kind kind)
{
    return kinds[kind].name;
}

void tr_tile(const tr_step *step, int cores, tr_tiling *tiling)
{
    kinds[step->kind].tile(step, cores, tiling);
}
