// What the kernels of the window step share: one thread's place in the work, and the moves between
// the operands and its scratch.
#pragma once

#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/region.h"

// How a stage lies over x along one axis. Stages that agree in this have the same padding.
typedef struct {
    int64_t places, phases, under, over;
} tr_margins;

typedef struct {
    const tr_job *job;
    const tr_view *view; // the operands
    const tr_window_params *window;
    const tr_window_layout *layout;
    tr_window_variant variant;
    int64_t size; // of the compute type
    char *scratch;
    tr_region all_taps;
    const int32_t *tap_offset; // bytes from an output's first tap in the stage to each of a chunk's
    tr_margins padded[AXES];   // of the last stage
    tr_region block;
} tr_window_cursor;

static inline tr_region tr_region_of(const tr_tiling *tiling, const tr_block *block)
{
    tr_region region;
    for (int loop = 0; loop < AXES; loop++) {
        int axis = tr_window_order[tiling->variant][loop];
        region.origin[axis] = block->origin[loop];
        region.extent[axis] = block->extent[loop];
    }
    return region;
}

// Lists the offsets in the stage, in bytes and in row-major order, of a box of taps or of places.
#define tr_list_offsets TR_KERNEL(list_offsets)
void tr_list_offsets(const tr_window_cursor *c, const int64_t *extent, bool of_taps,
                     int32_t *offset);

// Fills the stage for these outputs and taps. `axis` is the step's own, unless it is transposed.
#define tr_stage TR_KERNEL(stage)
void tr_stage(tr_window_cursor *c, const tr_window_axis *axis, const tr_region *outputs,
              const tr_region *taps);

// Sets the first elements of the stage, in x's dtype, to the padding.
#define tr_fill_with_padding TR_KERNEL(fill_with_padding)
void tr_fill_with_padding(const tr_window_cursor *c, int64_t count);

// Converts the block's weights for some taps, from its channel `first` on. `stride` says where they
// go in the scratch, in elements along each axis of the weights.
#define tr_fetch_weights TR_KERNEL(fetch_weights)
void tr_fetch_weights(const tr_window_cursor *c, const tr_region *taps, int64_t first,
                      int64_t channels, const int64_t *stride);
// Converts the block's biases, or zeros, as rows of groups that are `stride` elements apart.
#define tr_fetch_biases TR_KERNEL(fetch_biases)
const char *tr_fetch_biases(const tr_window_cursor *c, int64_t stride);
// Sets `count` elements to the one at `value`.
#define tr_repeat_element TR_KERNEL(repeat_element)
void tr_repeat_element(char *to, const char *value, int64_t count, int64_t size);
// Where the block's sums lie once they have out's dtype.
#define tr_converted_sums TR_KERNEL(converted_sums)
char *tr_converted_sums(const tr_window_cursor *c);
// Writes the block's sums to out. Those of pixels are converted already.
#define tr_store_sums TR_KERNEL(store_sums)
void tr_store_sums(const tr_window_cursor *c);

// Runs a whole step whose variant regroups. It may stop at a result that is not finite.
#define tr_run_winograd TR_KERNEL(run_winograd)
tr_status tr_run_winograd(const tr_job *job, const tr_tiling *tiling, bool *is_finite);

// Ways to compute a block.
typedef void tr_window_block(tr_window_cursor *c);
tr_window_block TR_KERNEL(fold_block_f32), TR_KERNEL(fold_block_f64), TR_KERNEL(pool_maxima);
tr_window_block TR_KERNEL(multiply_patches), TR_KERNEL(scatter_products), TR_KERNEL(fold_columns);
