// The grid step: the taps of a chunk of points are listed once, and serve every channel.
#include "backend/cpu/kernels/grid.h"

#include "plan/grid_position.h"

// f32 lanes keep places as f32 and offsets as i32.
static bool fits_f32_lanes(const tr_step *step)
{
    const tr_view *image = tr_grid_image(step);
    int64_t reach = 0;
    for (int axis = image->rank - TR_GRID_AXES; axis < image->rank; axis++) {
        if (image->shape[axis] > TR_GRID_EXACT_PLACES)
            return false;
        reach += (image->shape[axis] - 1) * tr_abs64(image->stride[axis]);
    }
    for (int i = 0; i < TR_GRID_VIEWS; i++)
        if (step->operand[i].slot != TR_NO_SLOT && step->operand[i].dtype == TR_F64)
            return false;
    return reach <= INT32_MAX;
}

static void run_block(const tr_job *job, const tr_block *block, tr_grid_chunk *run, void *scratch)
{
    // The nest is [image, channel, depth, height, width]. A region has a group before those.
    tr_region whole = {.origin = {[CHANNEL] = block->origin[1], [IMAGE] = block->origin[0]},
                       .extent = {[GROUP] = 1, [CHANNEL] = block->extent[1], [IMAGE] = 1}};
    for (int axis = DEPTH; axis < AXES; axis++) {
        whole.origin[axis] = block->origin[axis - 1];
        whole.extent[axis] = block->extent[axis - 1];
    }
    int64_t most[AXES] = {[GROUP] = 1, [CHANNEL] = whole.extent[CHANNEL], [IMAGE] = 1};
    tr_grow_box(most, whole.extent, DEPTH, TR_GRID_CHUNK);
    tr_region chunk = tr_first_part(&whole, most);
    do
        run(job, &chunk, scratch);
    while (tr_next_part(&whole, most, &chunk));
}

static void run_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    tr_grid_chunk *run =
        fits_f32_lanes(work->job->step) ? TR_KERNEL(grid_chunk_f32) : TR_KERNEL(grid_chunk_f64);
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        run_block(work->job, &block, run, scratch);
}

TR_CPU_STEP(grid)(const tr_job *job)
{
    return tr_run_blocks(job, run_blocks);
}
