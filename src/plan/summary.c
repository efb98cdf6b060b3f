#include "plan/summary.h"

#include "plan/tiling.h"

toprope_step tr_summarise(const tr_step *step, int cores)
{
    tr_tiling tiling;
    tr_tile(step, cores, &tiling);
    toprope_step summary = {.kind = tr_step_name(step->kind),
                            .kernel = tiling.kernel,
                            .rank = tiling.nest.rank,
                            .unit = tiling.unit,
                            .blocks = tiling.blocks,
                            .threads = tiling.threads,
                            .scratch_bytes = tiling.scratch};
    for (int loop = 0; loop < summary.rank; loop++) {
        int64_t extent = tiling.nest.shape[loop];
        summary.loops[loop] = extent;
        summary.full[loop] = tr_min64(tiling.tile[loop], extent);
        summary.tail[loop] = (extent - 1) % tiling.tile[loop] + 1;
    }
    return summary;
}
