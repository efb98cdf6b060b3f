// The window step by Winograd's minimal filtering, F(2x2, 3x3). A square of 2 by 2 outputs sees a
// patch of 4 by 4 inputs. Once both the patch and the kernel are transformed to 16 points, it takes
// one product at each point for each pair of channels: 16 in place of 36.
//
// It suits a kernel of 3 by 3 that moves in ones, and a result of 3 by 3, which is such a kernel's
// gradient. Transformed operands lie as [point][group of channels][square][channel].
#pragma once

#include "plan/steps/window.h"

enum {
    TR_WINOGRAD_POINTS = 16,
    TR_WINOGRAD_GROUP = 16,   // channels, in the widest instruction set; the others divide it
    TR_WINOGRAD_DEPTH = 128,  // the most channels, or squares, in one sum
    TR_WINOGRAD_KERNELS = 32, // in a group, that are staged at a time
};

// False unless the step allows it, and it saves time. That depends on shapes alone.
bool tr_choose_winograd(const tr_step *step, tr_window_variant *variant);
// Sets the tile, along out's axes.
void tr_tile_winograd(const tr_step *step, const tr_tiling *tiling, int64_t *tile);

// sums = left * right at each point. For results those are patches and kernels; for a kernel's
// gradient, squares and patches.
typedef struct {
    int64_t offset, point_stride; // bytes
} tr_winograd_matrix;

typedef struct {
    int64_t piece[TR_WINDOW_AXES]; // squares at a time, along the image, the height and the width
    tr_winograd_matrix left, right, sums;
    int64_t stage, raw, tables, table_bytes; // offsets in the scratch; there are three tables
    int64_t bytes;
} tr_winograd_layout;

void tr_winograd_lay_out(const tr_step *step, const tr_tiling *tiling, tr_winograd_layout *layout);
