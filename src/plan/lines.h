// How steps that work along some axes see their operands. A line is the elements that differ only
// in those axes. A block is a group of lines, and it passes through the cache one piece at a time.
#pragma once

#include "plan/tiling.h"

typedef struct {
    unsigned axes;       // a bit set, not empty
    int leader;          // the operand that has the full shape, and whose memory order counts
    bool keeps_order;    // there is one axis, and a line must run from its index 0
    int64_t most_points; // in a piece whose vectors run along lines
    int64_t most_lines;  // in a group whose vectors run across lines
} tr_line_spec;

// The pieces depend on shapes and strides alone, so they can fix the order of a sum.
typedef struct {
    tr_tiling pieces; // its nest is the loops within a line, and each block is a piece
    int64_t length;   // of a line
    int64_t points;   // the most of one line in a piece
    int64_t width;    // the most lines in a group
    bool is_across;   // a vector holds one element of several lines, not several of one
} tr_lines;

// A buffered piece has rows of at least this many elements, so that each holds a vector.
enum { TR_NARROWEST_ROW = 8 };

// The loops that count lines. Groups lie along the innermost.
void tr_nest_lines(tr_nest *nest, const tr_step *step, const tr_line_spec *spec);
// `nest` is from tr_nest_lines.
void tr_lines_of(tr_lines *lines, const tr_nest *nest, const tr_step *step,
                 const tr_line_spec *spec);

// The elements in a line of `view`.
int64_t tr_line_length(const tr_view *view, unsigned axes);
// `view` with extent 1 on the axes: one element for each line.
tr_view tr_line_heads(const tr_view *view, unsigned axes);

// Bytes that hold one piece of a group, or one value for each of its lines, in any real dtype.
int64_t tr_piece_bytes(const tr_lines *lines);
int64_t tr_line_values_bytes(const tr_lines *lines);
