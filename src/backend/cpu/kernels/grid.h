// The part of the grid step that exists once for each type of lane, in grid_<dtype>.c.
#pragma once

#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/region.h"

// Runs a box of images, channels and at most TR_GRID_CHUNK points.
typedef void tr_grid_chunk(const tr_job *job, const tr_region *region, void *scratch);
tr_grid_chunk TR_KERNEL(grid_chunk_f32), TR_KERNEL(grid_chunk_f64);

// f32 holds the places below this exactly, and their halves.
enum { TR_GRID_EXACT_PLACES = 1 << 22 };
