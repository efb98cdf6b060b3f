// Random: fills a tensor with independent draws, which depend on the seed, the offset and the
// element's row-major index alone.
//
// Operands: out; then a seed and an offset, which may be absent together. Each is one 64-bit
// integer that is added to the one in the parameters.
//
// Word i of the stream is part i % 4 of Philox4x32-10, with the seed as its key and (i / 4, offset)
// as its counter. The elements take tr_random_words words each, in order. A fraction u is the top
// 24 bits of a word, or in f64 the top 53 of two words, of which the first is the low half.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef enum {
    TR_UNIFORM, // min(shift + scale * u, top)
    // shift + scale * z. Elements 2k and 2k + 1, with fractions u and v, have
    // z = sqrt(-2 log(1 - u)) times the cosine and the sine of 2 pi v.
    TR_NORMAL_DRAW,
    TR_EXPONENTIAL, // -scale * log(u), where u has its last bit set
    TR_WHOLE,       // first + the high half of (two words * count), where 0 stands for 2^64
    TR_COIN,        // whether the 24 bits of a fraction are below `count`
    TR_COIN_BITS,   // out is u8, and holds eight such coins from its lowest bit up
} tr_distribution;

enum { TR_RANDOM_OUT, TR_RANDOM_SEED, TR_RANDOM_OFFSET, TR_RANDOM_OPERANDS };
enum { TR_COIN_BITS_USED = 24 };

typedef struct {
    tr_distribution distribution;
    uint64_t seed, offset;
    double shift, scale, top;
    uint64_t first, count;
} tr_random_params;

// Where the numbers come from. The tensors are for captured graphs, and may be NULL together.
typedef struct {
    uint64_t seed, offset;
    const tr_view *seed_tensor, *offset_tensor;
} tr_generator;

// Takes the seed and the offset of `random` from the generator.
tr_status tr_draw_random(tr_plan *p, const tr_view *out, const tr_generator *generator,
                         tr_random_params random);

// The type of a draw, before it is converted to out's.
TR_INLINE tr_dtype tr_random_dtype(tr_distribution distribution, tr_dtype out)
{
    if (distribution >= TR_WHOLE)
        return distribution == TR_WHOLE ? TR_I64 : TR_U8;
    return out == TR_F64 ? TR_F64 : TR_F32;
}

TR_INLINE int tr_random_words(tr_distribution distribution, tr_dtype out)
{
    if (distribution == TR_COIN_BITS)
        return 8;
    return tr_dtype_size(tr_random_dtype(distribution, out)) == 8 ? 2 : 1;
}

// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
#define TR_PHILOX_FACTOR_0 0xd2511f53U
#define TR_PHILOX_FACTOR_1 0xcd9e8d57U
#define TR_PHILOX_BUMP_0 0x9e3779b9U
#define TR_PHILOX_BUMP_1 0xbb67ae85U
enum { TR_PHILOX_ROUNDS = 10 };

// The nest is that of tr_nest_by_index. A block takes at most this many words.
enum { TR_RANDOM_BLOCK_WORDS = 2048 };
