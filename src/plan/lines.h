// How steps that work along some axes see their operands. A line is the elements that differ only
// in those axes. A block is a group of lines, and it passes through the cache one piece at a time.
#pragma once

#include "plan/tiling.h"

typedef struct {
    unsigned axes; // a bit set, not empty
    int leader; // has the full shape, and its memory order counts; any before it are outputs with
                // one value for each line
    bool keeps_order;      // there is one axis, and a line must run from its index 0
    int64_t turns_below;   // if not 0, shorter lines are turned on their side, given enough of them
    int64_t most_points;   // in a piece whose vectors run along lines
    int64_t column_points; // if not 0, about how many a piece of columns has
    int64_t most_lines;    // in a group whose vectors run across lines
} tr_line_spec;

// The pieces depend on shapes and strides alone, so they can fix the order of a sum.
typedef struct {
    tr_tiling pieces; // its nest is the loops within a line, and each block is a piece
    int64_t length;   // of a line
    int64_t points;   // the most of one line in a piece
    int64_t width;    // the most lines in a group
    int64_t stack;    // the most turns of the second loop in a group, each with width / stack lines
    bool is_across;   // a vector holds one element of several lines, not several of one
} tr_lines;

// A buffered piece has rows of at least this many elements, so that each holds a vector.
enum { TR_NARROWEST_ROW = 8 };

// Begins a tiling whose blocks are whole groups, in place of tr_tiling_begin. Its nest is the loops
// that count lines. `cost` is the bytes of traffic that one element of the leader is worth.
void tr_tiling_begin_lines(tr_tiling *tiling, tr_lines *lines, const tr_step *step,
                           const tr_line_spec *spec, int cores, int64_t cost);
// Makes the groups smaller if that leaves the threads too few; across lines, by whole strips.
void tr_share_groups(tr_tiling *tiling, const tr_lines *lines, int64_t strip);
// The lines of such a tiling's nest.
void tr_lines_of(tr_lines *lines, const tr_nest *nest, const tr_step *step,
                 const tr_line_spec *spec);

// Along lines, whether kernels may take four at a time. The tiling then keeps groups in fours.
static inline bool tr_goes_in_fours(const tr_lines *lines)
{
    return lines->width == 4 || lines->width >= 7;
}

// The elements in a line of `view`.
int64_t tr_line_length(const tr_view *view, unsigned axes);
// `view` with extent 1 on the axes: one element for each line.
tr_view tr_line_heads(const tr_view *view, unsigned axes);

// Bytes that hold one piece of a group, or one value for each of its lines, in any real dtype.
int64_t tr_piece_bytes(const tr_lines *lines);
int64_t tr_line_values_bytes(const tr_lines *lines);
