// Which steps the CUDA back end has kernels for. It is a part of the engine, so that
// `toprope ops --cuda` needs neither the plug-in nor a card.
#pragma once

#include "plan/step.h"

// X(KIND, kind, operands, bytes of parameters). A step that has outgrown either number is one that
// the kernels do not know, and goes to the host.
#define TR_CUDA_KINDS(X)                       \
    X(ATTENTION, attention, 9, 48)             \
    X(ATTENTION_GRAD, attention_grad, 14, 48)  \
    X(BAG, bag, 7, 16)                         \
    X(CHAIN, chain, TR_MAX_OPERANDS, SIZE_MAX) \
    X(COMPACT, compact, 5, 64)                 \
    X(DISTANCE, distance, 4, 8)                \
    X(DROPOUT, dropout, 3, 8)                  \
    X(GATHER, gather, 3, 24)                   \
    X(JOIN, join, TR_MAX_OPERANDS, 4)          \
    X(LOCATE, locate, 9, 200)                  \
    X(MAP, map, 7, 8)                          \
    X(MATMUL, matmul, 5, 16)                   \
    X(PAD, pad, 2, 88)                         \
    X(PAD_GRAD, pad_grad, 2, 88)               \
    X(RANDOM, random, 3, 64)                   \
    X(REDUCE, reduce, 6, 24)                   \
    X(ROPE, rope, 5, 4)                        \
    X(ROUTE, route, 3, 0)                      \
    X(ROW, row, 8, 16)                         \
    X(ROW_GRAD, row_grad, 6, 12)               \
    X(SCAN, scan, 2, 8)                        \
    X(SCATTER, scatter, 3, 24)                 \
    X(SEGMENTS, segments, 3, 1)                \
    X(SEQUENCE, sequence, 1, 72)               \
    X(SORT, sort, 3, 24)                       \
    X(WINDOW, window, 4, 272)

// Why the step must make a round trip to the host, or NULL if kernels take it. Addresses and vast
// sizes may still send it there.
const char *tr_cuda_obstacle(const tr_step *step);
