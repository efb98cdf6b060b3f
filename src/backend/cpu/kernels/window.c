// The window step: walks the blocks, and unfolds.
#include "backend/cpu/kernels/window.h"

#include <math.h>

typedef struct {
    const tr_job *job;
    const tr_tiling *tiling;
    tr_window_layout layout;
} window_work;

static void unfold_block(tr_window_cursor *c)
{
    const int64_t *stride = c->view[TR_WINDOW_OUT].stride;
    tr_region outputs = c->block;
    outputs.extent[CHANNEL] = 1;
    int64_t to_stride[AXES];
    int64_t from_stride[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        to_stride[axis] = stride[axis] * c->size;
        from_stride[axis] = c->layout->stage_axis[axis].place_stride * c->size;
    }
    char *to = c->job->data[TR_WINDOW_OUT] + tr_offset_of(outputs.origin, to_stride);
    const tr_box box = {AXES, outputs.extent, c->size};
    tr_region taps = tr_first_part(&c->all_taps, c->layout->chunk);
    int64_t channel = 0;
    do {
        tr_stage(c, c->window->axis, &outputs, &taps);
        for (int64_t tap = 0; tap < tr_region_count(&taps, CHANNEL); tap++, channel++)
            tr_move_box(&box, to + channel * to_stride[CHANNEL], to_stride,
                        c->scratch + c->layout->stage + c->tap_offset[tap], from_stride, false);
    } while (tr_next_part(&c->all_taps, c->layout->chunk, &taps));
}

static tr_window_block *choose_kernel(const tr_window_cursor *c)
{
    if (c->variant == TR_WINDOW_PANELS)
        return TR_KERNEL(multiply_patches);
    if (c->variant == TR_WINDOW_SCATTERS)
        return TR_KERNEL(scatter_products);
    if (c->variant == TR_WINDOW_COLUMNS)
        return TR_KERNEL(fold_columns);
    if (c->variant == TR_WINDOW_MAXIMA)
        return TR_KERNEL(pool_maxima);
    if (c->window->kind == TR_WINDOW_UNFOLD)
        return unfold_block;
    return c->window->compute == TR_F32 ? TR_KERNEL(fold_block_f32) : TR_KERNEL(fold_block_f64);
}

static void run_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const window_work *work = context;
    const tr_window_params *window = work->job->step->params;
    int32_t *tap_offset = (int32_t *)((char *)scratch + work->layout.taps);
    tr_window_cursor c = {.job = work->job,
                          .view = work->job->step->operand,
                          .window = window,
                          .layout = &work->layout,
                          .variant = work->tiling->variant,
                          .size = tr_dtype_size(window->compute),
                          .scratch = scratch,
                          .tap_offset = tap_offset};
    int64_t staged_taps[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        c.all_taps.extent[axis] = window->axis[axis].taps;
        bool is_staged = !tr_scatters(c.variant) || axis == CHANNEL;
        staged_taps[axis] = is_staged ? work->layout.chunk[axis] : 1;
    }
    tr_list_offsets(&c, staged_taps, true, tap_offset);

    tr_window_block *kernel = choose_kernel(&c);
    tr_block block;
    TR_FOR_BLOCKS (index, &block, work->tiling, begin, end) {
        c.block = tr_region_of(work->tiling, &block);
        kernel(&c);
    }
}

static tr_status run_plain(const tr_job *job, const tr_tiling *tiling)
{
    window_work work;
    work.job = job;
    work.tiling = tiling;
    tr_window_lay_out(job->step, tiling, &work.layout);
    return tr_parallel(tiling->blocks, tiling->threads, (size_t)tiling->scratch, run_blocks, &work);
}

// Without the short cuts, which turn some infinities into NaN.
static tr_status run_as_written(tr_job job)
{
    tr_window_params window = *(const tr_window_params *)job.step->params;
    tr_step step = *job.step;
    tr_tiling tiling;
    window.may_regroup = window.may_mirror = false;
    step.params = &window;
    job.step = &step;
    tr_tile(&step, tr_pool_threads(), &tiling);
    return run_plain(&job, &tiling);
}

static tr_status run_tiled(const tr_job *job)
{
    tr_tiling tiling;
    tr_tile(job->step, tr_pool_threads(), &tiling);
    if (!tr_regroups(tiling.variant))
        return run_plain(job, &tiling);
    bool is_finite;
    TR_TRY(tr_run_winograd(job, &tiling, &is_finite));
    return is_finite ? TR_OK : run_as_written(*job);
}

static bool is_finite_from(const tr_nest *nest, int loop, tr_dtype dtype, const char *data)
{
    for (int64_t i = 0; i < nest->shape[loop]; i++) {
        const char *at = data + i * nest->stride[0][loop];
        if (loop == nest->rank - 1 ? !isfinite(tr_read(dtype, at).re)
                                   : !is_finite_from(nest, loop + 1, dtype, at))
            return false;
    }
    return true;
}

static tr_status run_mirrored(tr_job job)
{
    const tr_view *weights = &job.step->operand[TR_WINDOW_WEIGHTS];
    tr_nest nest;
    tr_nest_of(&nest, weights, 1, 0);
    if (!is_finite_from(&nest, 0, weights->dtype, job.data[TR_WINDOW_WEIGHTS] + nest.start[0]))
        return run_as_written(job);
    tr_mirror mirror;
    tr_mirror_window(job.step, &mirror);
    job.step = &mirror.step;
    job.data[TR_WINDOW_WEIGHTS] += (mirror.operand[TR_WINDOW_WEIGHTS].offset - weights->offset) *
                                   tr_dtype_size(weights->dtype);
    return run_tiled(&job);
}

TR_CPU_STEP(window)(const tr_job *job)
{
    const tr_window_params *window = job->step->params;
    return window->may_mirror ? run_mirrored(*job) : run_tiled(job);
}
