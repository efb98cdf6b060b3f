// What the samplers of operators on images share.
#pragma once

#include "sample/sample.h"

// Those that the operator works along: 1 or 3 if its name says so, and otherwise 2.
int tr_image_axes(const tr_sample *s);
// The first `outer` extents may be 0. Beside one that is, the others are kept small.
tr_shape tr_draw_image(tr_sample *s, int outer, int axes);
// Halves extents until the reference is quick.
tr_shape tr_limit_places(tr_shape places);
void tr_set_image(tr_sample *s, const char *names, tr_shape shape, bool is_channels_last);
// Indices into planes of this shape.
void tr_set_plane_indices(tr_sample *s, tr_shape shape, tr_shape plane);
// Makes each of the gradients present if outputMask asks for it.
void tr_follow_output_mask(tr_sample *s);
