// What a fold takes from each vector of a piece, and how it combines them, on one lane type.
#pragma once

#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/pieces.h"

// What each element x contributes; a and b belong to its line.
typedef enum {
    // These are added up.
    TERM_VALUE,
    TERM_MAGNITUDE,
    TERM_SQUARE,
    TERM_OFFSET,      // x - a
    TERM_DEVIATION,   // (x - a)^2
    TERM_POWER,       // |x|^order, on f64 lanes
    TERM_ROUGH_POWER, // the same, a few bits short of f64
    TERM_SMALL_POWER, // the same, where twice the order is a small integer
    TERM_NONZERO,
    TERM_NUMBER, // x, or 0 for NaN
    TERM_EXP,    // exp(x - a), which also goes to `other`
    TERM_LOSS,   // other * (b - (x - a))
    // Of these the largest is taken, or NaN if there is one. They see x with the bits of `flip`
    // flipped.
    TERM_LARGEST,
    TERM_LARGEST_NUMBER, // passes over NaN, which is faster, and ignores `flip`
    TERM_LARGEST_MAGNITUDE,
    TERM_MATCH, // if x is a or NaN, its distance from the end of the piece; else 0
    // This is multiplied.
    TERM_FACTOR,
} term;

// Rows narrower than a vector have room for one, and so has each array.
typedef struct {
    tr_rows x, other;
    int64_t rows, cols;
    bool is_across;
    const scalar *a, *b;
    scalar order;
    scalar flip;      // 0, or REVERSAL to find the smallest
    bool is_in_fours; // along lines, rows are folded four at a time; the shape alone must decide it
    int64_t ahead[2]; // bytes from x to what is worth prefetching meanwhile
    int64_t next;     // in their place for streams: bytes from x to the next piece, or 0
    scalar *result;
} fold_piece;

// Constants, so that each use is compiled on its own.
typedef struct {
    term term;
    tr_dtype dtype;
    int chains; // vectors at a time: enough to hide the latency of combining them
} fold_form;

enum { MOST_CHAINS = 4 };

#ifdef TR_LANE_FLOAT
#define IS_NAN(x) ((x) != (x))
#define REVERSAL ((scalar)-0.0)
#define REVERSED(x) (-(x))
#else
#define IS_NAN(x) 0
#define REVERSAL ((scalar)-1)
#define REVERSED(x) (~(x))
#endif

#define ITSELF(i) (i)
#define FLIP_1(i) ((i) ^ 1)
#define FLIP_2(i) (((i) ^ 2) % SCALARS)
#define FLIP_4(i) (((i) ^ 4) % SCALARS)
#define FLIP_PARTS(i) ((i) ^ (SCALARS / 2))

TR_INLINE bool lane_is(tr_dtype dtype)
{
    return dtype == LANE_DTYPE;
}

static inline bool is_added(term t)
{
    return t < TERM_LARGEST;
}

TR_INLINE bool reads_a(term t)
{
    return t == TERM_OFFSET || t == TERM_DEVIATION || t == TERM_EXP || t == TERM_LOSS ||
           t == TERM_MATCH;
}

static inline bool is_power(term t)
{
    return t == TERM_POWER || t == TERM_ROUGH_POWER || t == TERM_SMALL_POWER;
}

TR_INLINE lane neutral(term t)
{
    if (t == TERM_FACTOR)
        return lane_of(1);
#ifdef TR_LANE_FLOAT
    return lane_of(is_added(t) ? 0 : -INFINITY);
#else
    return lane_of(is_added(t) || (scalar)-1 > 0 ? 0
                                                 : (scalar)((uint64_t)1 << (8 * LANE_SIZE - 1)));
#endif
}

TR_INLINE lane combine(term t, lane so_far, lane x)
{
    if (is_added(t))
        return so_far + x;
    if (t == TERM_FACTOR)
        return so_far * x;
#ifdef TR_LANE_FLOAT
    if (t != TERM_MATCH && t != TERM_LARGEST_NUMBER)
        return lane_maximum(x, so_far);
#endif
    return lane_max(x, so_far);
}

TR_INLINE scalar combine_within(term t, lane x)
{
    if (SCALARS > 4)
        x = combine(t, x, LANE_SHUFFLE(x, x, FLIP_4));
    if (SCALARS > 2)
        x = combine(t, x, LANE_SHUFFLE(x, x, FLIP_2));
    return combine(t, x, LANE_SHUFFLE(x, x, FLIP_1))[0];
}

// combine_within for each of four, which all go through the same operations.
TR_INLINE void combine_four(term t, const lane x[4], scalar *result, int64_t apart)
{
    lane pair[2];
    for (int64_t k = 0; k < 2; k++)
        pair[k] = combine(t, (lane)vec_zip((vu8)x[2 * k], (vu8)x[2 * k + 1], LANE_SIZE, false),
                          (lane)vec_zip((vu8)x[2 * k], (vu8)x[2 * k + 1], LANE_SIZE, true));
    if (LANE_SIZE == 4)
        pair[0] = combine(t, (lane)vec_zip((vu8)pair[0], (vu8)pair[1], 8, false),
                          (lane)vec_zip((vu8)pair[0], (vu8)pair[1], 8, true));
    for (int k = 0; VEC_BYTES > 16 && k < LANE_SIZE / 4; k++)
        pair[k] = combine(t, pair[k], LANE_SHUFFLE(pair[k], pair[k], FLIP_PARTS));
    for (int k = 0; k < 4; k++)
        result[k * apart] = pair[k / (16 / LANE_SIZE)][k % (16 / LANE_SIZE)];
}

TR_INLINE vf64 vf64_from_halves(bool is_f16, const char *from)
{
    HALF_VEC_OF(int64_t) bits = {0};
    int64_t word = 0;
    memcpy(&word, from, VEC_BYTES / 4);
    bits[0] = word;
    union {
        vf32 all;
        vhalf_f32 first;
    } wide = {is_f16 ? widen_f16((vhalf)bits) : vf32_from_bf16((vhalf)bits)};
    return vf64_from_f32(wide.first);
}

// As lane_load and stored_size, but i64 lanes also widen i32, and f64 lanes 16-bit floats.
TR_INLINE lane load_terms(tr_dtype dtype, const char *from)
{
    if (lane_is(TR_F64) && tr_dtype_in(dtype, TR_HALVES))
        return (lane)vf64_from_halves(dtype == TR_F16, from);
    if (!lane_is(TR_I64) || dtype != TR_I32)
        return lane_load(dtype, from);
    int32_t narrow[SCALARS];
    memcpy(narrow, from, sizeof narrow);
#define WIDENED(i) (scalar) narrow[i]
    return (lane){EACH_SCALAR(WIDENED)};
}

TR_INLINE int64_t term_size(tr_dtype dtype)
{
    if (lane_is(TR_F64) && tr_dtype_in(dtype, TR_HALVES))
        return sizeof(uint16_t);
    return lane_is(TR_I64) && dtype == TR_I32 ? (int64_t)sizeof(int32_t) : stored_size(dtype);
}

typedef struct {
    lane a, b;
    lane left; // elements from here to the end of the piece
} fold_place;

TR_INLINE lane flipped(lane x, scalar flip)
{
    return (lane)((lane_mask)x ^ (lane_mask)lane_of(flip));
}

// The last vector of a row may overlap the one before, or reach into the padding of a short row.
// This is where the one that covers `col` starts.
TR_INLINE int64_t vector_start(int64_t col, int64_t cols)
{
    return tr_max64(tr_min64(col, cols - LANES), 0);
}

// The places of that vector that are in the row, from `col` on.
TR_INLINE lane_mask places_from(int64_t col, int64_t cols)
{
    const lane places = {EACH_SCALAR(ITSELF)};
    int64_t first = vector_start(col, cols);
    return (places >= (scalar)(col - first)) & (places < (scalar)(cols - first));
}

#ifdef TR_LANE_FLOAT
TR_INLINE lane small_power(lane x, scalar order)
{
    const int halves = (int)(2 * (order < 0 ? -order : order));
    if (halves % 2)
        x = lane_sqrt(x);
    if (order < 0)
        x = 1 / x;
    lane power = x;
#pragma GCC unroll 1
    for (int factors = halves % 2 ? halves : halves / 2; factors > 1; factors--)
        power *= x;
    return power;
}
#endif

// Takes in the vector at a row and column.
TR_INLINE lane fold_in(fold_form form, const fold_piece *p, int64_t row, int64_t col, fold_place at,
                       lane so_far)
{
    lane x = load_terms(form.dtype, p->x.data + row * p->x.stride + col * term_size(form.dtype));
    switch (form.term) {
#ifdef TR_LANE_FLOAT
    case TERM_MAGNITUDE:
        x = lane_abs(x);
        break;
    case TERM_LARGEST_MAGNITUDE:
        x = flipped(lane_abs(x), p->flip);
        break;
    case TERM_NUMBER:
        return lane_fma((lane)((lane_mask)x & ~IS_NAN(x)), lane_of(1), so_far);
    case TERM_VALUE:
        // Widening and adding compete for the same execution units, and multiplying does not.
        if (lane_is(TR_F64) || form.dtype == TR_F16)
            return lane_fma(x, lane_of(1), so_far);
        break;
    case TERM_SQUARE:
        return lane_fma(x, x, so_far);
    case TERM_OFFSET:
        x -= at.a;
        break;
    case TERM_DEVIATION:
        return lane_fma(x - at.a, x - at.a, so_far);
    case TERM_POWER:
        x = lane_pow(lane_abs(x), lane_of(p->order));
        break;
    case TERM_ROUGH_POWER:
        x = lane_exp(lane_log(lane_abs(x)) * p->order);
        break;
    case TERM_SMALL_POWER:
        x = small_power(lane_abs(x), p->order);
        break;
    case TERM_NONZERO:
        x = (lane)((x != 0) & (lane_mask)lane_of(1));
        break;
    case TERM_EXP:
        x = lane_exp_bounded(x - at.a);
        lane_store(LANE_DTYPE, p->other.data + row * p->other.stride + col * LANE_SIZE, x, false);
        break;
    case TERM_LOSS:
        return lane_fma(at.b - (x - at.a),
                        lane_load(form.dtype, p->other.data + row * p->other.stride +
                                                  col * term_size(form.dtype)),
                        so_far);
#endif
    case TERM_LARGEST:
        x = flipped(x, p->flip);
        break;
    case TERM_MATCH:
        x = lane_select((flipped(x, p->flip) == at.a) | IS_NAN(x), at.left, lane_of(0));
        break;
    default:
        break;
    }
    return combine(form.term, so_far, x);
}

// For the vectors of all chains.
TR_INLINE void prefetch_beside(fold_form form, const fold_piece *p, int64_t row, int64_t col)
{
    int64_t size = term_size(form.dtype);
    const char *x = p->x.data + row * p->x.stride + col * size;
    for (int64_t byte = 0; byte < form.chains * LANES * size; byte += CACHE_LINE) {
        vec_prefetch(x, p->ahead[0] + byte);
        if (form.term == TERM_EXP || form.term == TERM_DEVIATION)
            vec_prefetch(x, p->ahead[1] + byte);
    }
}
