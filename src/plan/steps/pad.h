// Pad: out[i] = in[i + origin], where the mode says what lies beyond the ends of each axis.
//
// Operands: out and in, of one dtype and one rank of at least 1. `in` is not empty. The very bits
// are moved.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef enum {
    TR_PAD_CONSTANT,
    TR_PAD_REFLECT,   // the mirror image about the end entry, for less than the extent
    TR_PAD_REPLICATE, // the end entry
    TR_PAD_WRAP,      // the other end, for at most the extent
} tr_pad_mode;

typedef struct {
    int64_t origin[TR_MAX_RANK];
    tr_pad_mode mode;
    char constant[TR_MAX_ELEMENT_SIZE];
} tr_pad_params;

tr_status tr_pad(tr_plan *p, const tr_view *out, const tr_view *in, const tr_pad_params *pad);

// Entries first, first + 1, ... of an axis of out are entries source, source + step, ... of in's.
typedef struct {
    int64_t first, length, source, step;
} tr_stretch;

// A box of out that is one strided copy, or all the constant.
typedef struct {
    tr_stretch along[TR_MAX_RANK];
    bool is_border;
} tr_patch;

typedef tr_status tr_patch_visitor(void *context, const tr_patch *patch);

// Visits the patches that cover the box of out at `first`, which is not empty. One that is not a
// border comes before the others.
tr_status tr_visit_patches(const tr_pad_params *pad, const tr_view *in, const int64_t first[],
                           const int64_t extent[], tr_patch_visitor *visit, void *context);

// A patch's part of out, and the part of in that it copies.
tr_view tr_patch_target(const tr_view *out, const tr_patch *patch);
tr_view tr_patch_source(const tr_view *in, const tr_patch *patch);

// The axis of each loop of the nest, which has all of out's and moves only out. A block is small
// enough to stay in the cache while its patches are written.
void tr_pad_axes(const tr_step *step, int axis[TR_MAX_RANK]);
// The tiling, with blocks of at most `most` points.
void tr_tile_patches(const tr_step *step, int cores, int64_t most, tr_tiling *tiling);
