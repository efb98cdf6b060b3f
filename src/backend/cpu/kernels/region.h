// Boxes over the axes of images, and walks over their parts.
#pragma once

#include "plan/window_axes.h"

// A box of outputs, inputs or taps.
typedef struct {
    int64_t origin[AXES], extent[AXES];
} tr_region;

static inline int64_t tr_region_count(const tr_region *region, int first_axis)
{
    int64_t count = 1;
    for (int axis = first_axis; axis < AXES; axis++)
        count *= region->extent[axis];
    return count;
}

// The parts of `whole` are boxes of at most `most`, in row-major order.
static inline tr_region tr_first_part(const tr_region *whole, const int64_t *most)
{
    tr_region part = *whole;
    for (int axis = 0; axis < AXES; axis++)
        part.extent[axis] = tr_min64(most[axis], whole->extent[axis]);
    return part;
}

// False after the last.
static inline bool tr_next_part(const tr_region *whole, const int64_t *most, tr_region *part)
{
    for (int axis = WIDTH; axis >= 0; axis--) {
        int64_t end = whole->origin[axis] + whole->extent[axis];
        part->origin[axis] += part->extent[axis];
        bool wraps = part->origin[axis] == end;
        if (wraps)
            part->origin[axis] = whole->origin[axis];
        part->extent[axis] = tr_min64(most[axis], end - part->origin[axis]);
        if (!wraps)
            return true;
    }
    return false;
}

static inline int64_t tr_offset_of(const int64_t *index, const int64_t *stride)
{
    int64_t offset = 0;
    for (int axis = 0; axis < AXES; axis++)
        offset += index[axis] * stride[axis];
    return offset;
}
