// Chain: several map steps of one shape, run block by block so that the values between them stay in
// the cache. The bits are those of running the steps one by one.
//
// Operands: the outputs, then the inputs, all of one shape. What is updated in place is both, and
// is not read as an input once it has been written. Each link is a map whose operands need no
// conversion pass (tr_map_converts) and cannot be bad data (tr_divides), and is rounded to its own
// dtype.
#pragma once

#include "plan/steps/map.h"

enum { TR_MAX_LINKS = 32 };

typedef enum {
    TR_PLACE_OPERAND,
    TR_PLACE_BUFFER, // a value that only later links read
    TR_PLACE_NUMBER, // one element, held in the place itself; never the input of a copy
} tr_place_kind;

typedef struct {
    tr_place_kind kind;
    int index; // of the operand or the buffer
    tr_dtype dtype;
    char number[TR_MAX_ELEMENT_SIZE];
} tr_place;

typedef struct {
    tr_map_params map;
    tr_place place[1 + TR_MAX_INPUTS]; // the result, then the inputs
} tr_link;

// A step holds only the links that are used.
typedef struct {
    int links, buffers;
    tr_link link[TR_MAX_LINKS];
} tr_chain_params;

// The last link writes an output.
tr_status tr_chain(tr_plan *p, const tr_chain_params *chain, const tr_view *const operand[],
                   int outputs, int operands);

typedef enum {
    TR_CHAIN_BUFFERS,   // link after link over the whole block
    TR_CHAIN_ROWS,      // the same, but a block is some rows of the last two loops
    TR_CHAIN_REGISTERS, // all links over a few vectors; for f32 copies and the functions below
} tr_chain_variant;
#define TR_REGISTER_FUNCTIONS(X) X(add) X(sub) X(mul) X(mul_no_nan) X(div)

// Any other block runs as one row. The scratch is a piece of this size for each buffer, then one
// for each operand.
enum { TR_CHAIN_PIECE_BYTES = 8 << 10 };
