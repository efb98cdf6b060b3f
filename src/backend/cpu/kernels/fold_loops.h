// Folding a piece of a group of lines into one value for each line, on one lane type.
#pragma once

#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/pieces.h"

// What each element x contributes; a and b belong to its line.
typedef enum {
    // These are added up.
    TERM_VALUE,
    TERM_MAGNITUDE,
    TERM_SQUARE,
    TERM_DEVIATION, // (x - a)^2
    TERM_POWER,     // |x|^order
    TERM_NONZERO,
    TERM_EXP,  // exp(x - a), which also goes to `other`
    TERM_LOSS, // other * (b - (x - a))
    // Of these the largest is taken, or NaN if there is one.
    TERM_LARGEST,
    TERM_LARGEST_NUMBER, // passes over NaN, which is faster
    TERM_LARGEST_MAGNITUDE,
    TERM_NEGATED_MAGNITUDE,
    TERM_MATCH, // if x is a or NaN, its distance from the end of the piece; else 0
} term;

// Rows narrower than a vector have room for one, and so has each array.
typedef struct {
    tr_rows x, other;
    int64_t rows, cols;
    bool is_across;
    const scalar *a, *b;
    scalar order;
    int64_t ahead[2]; // bytes from x to what is worth prefetching meanwhile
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
#else
#define IS_NAN(x) 0
#endif

#define ITSELF(i) (i)
#define FLIP_1(i) ((i) ^ 1)
#define FLIP_2(i) (((i) ^ 2) % SCALARS)
#define FLIP_4(i) (((i) ^ 4) % SCALARS)

static inline bool is_added(term t)
{
    return t < TERM_LARGEST;
}

TR_INLINE lane neutral(term t)
{
#ifdef TR_LANE_FLOAT
    return lane_of(is_added(t) ? 0 : -INFINITY);
#else
    return lane_of(is_added(t) || (scalar)-1 > 0 ? 0 : (scalar)INT64_MIN);
#endif
}

TR_INLINE lane combine(term t, lane so_far, lane x)
{
    if (is_added(t))
        return so_far + x;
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

// As lane_load and stored_size, but i64 lanes also widen i32.
TR_INLINE lane load_terms(tr_dtype dtype, const char *from)
{
    if (LANE_DTYPE != TR_I64 || dtype != TR_I32)
        return lane_load(dtype, from);
    int32_t narrow[SCALARS];
    memcpy(narrow, from, sizeof narrow);
#define WIDENED(i) (scalar) narrow[i]
    return (lane){EACH_SCALAR(WIDENED)};
}

TR_INLINE int64_t term_size(tr_dtype dtype)
{
    return LANE_DTYPE == TR_I64 && dtype == TR_I32 ? (int64_t)sizeof(int32_t) : stored_size(dtype);
}

typedef struct {
    lane a, b;
    lane left; // elements from here to the end of the piece
} fold_place;

// Takes in the vector at a row and column.
TR_INLINE lane fold_in(fold_form form, const fold_piece *p, int64_t row, int64_t col, fold_place at,
                       lane so_far)
{
    lane x = load_terms(form.dtype, p->x.data + row * p->x.stride + col * term_size(form.dtype));
    switch (form.term) {
#ifdef TR_LANE_FLOAT
    case TERM_MAGNITUDE:
    case TERM_LARGEST_MAGNITUDE:
        x = lane_abs(x);
        break;
    case TERM_NEGATED_MAGNITUDE:
        x = -lane_abs(x);
        break;
    case TERM_VALUE:
        // Widening and adding compete for the same execution units, and multiplying does not.
        if (LANE_DTYPE == TR_F64 || form.dtype == TR_F16)
            return lane_fma(x, lane_of(1), so_far);
        break;
    case TERM_SQUARE:
        return lane_fma(x, x, so_far);
    case TERM_DEVIATION:
        return lane_fma(x - at.a, x - at.a, so_far);
    case TERM_POWER:
        x = lane_pow(lane_abs(x), lane_of(p->order));
        break;
    case TERM_NONZERO:
        x = lane_select(x != 0, lane_of(1), lane_of(0));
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
    case TERM_MATCH:
        x = lane_select((x == at.a) | IS_NAN(x), at.left, lane_of(0));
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

TR_INLINE bool reads_a(term t)
{
    return t == TERM_DEVIATION || t == TERM_EXP || t == TERM_LOSS || t == TERM_MATCH;
}

TR_INLINE scalar fold_row(fold_form form, const fold_piece *p, int64_t row)
{
    const lane places = {EACH_SCALAR(ITSELF)};
    fold_place at = {lane_of(reads_a(form.term) ? p->a[row] : 0),
                     lane_of(form.term == TERM_LOSS ? p->b[row] : 0),
                     lane_of((scalar)p->cols) - places};
    // An exponential hides the latency by itself, and its constants need the registers.
    const int apart = form.term == TERM_EXP ? 1 : form.chains;
    lane chain[MOST_CHAINS];
    for (int k = 0; k < apart; k++)
        chain[k] = neutral(form.term);
    int64_t col = 0;
    for (; col + form.chains * LANES <= p->cols; col += form.chains * LANES) {
        prefetch_beside(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < form.chains; k++, at.left -= (scalar)LANES)
            chain[k % apart] = fold_in(form, p, row, col + k * LANES, at, chain[k % apart]);
    }
    lane total = chain[0];
    if (apart == MOST_CHAINS)
        total = combine(form.term, combine(form.term, total, chain[1]),
                        combine(form.term, chain[2], chain[3]));
        // The last vector may overlap the one before, or reach into the padding of a short row.
#pragma GCC unroll 1
    for (; col < p->cols; col += LANES) {
        int64_t first = tr_max64(tr_min64(col, p->cols - LANES), 0);
        at.left = lane_of((scalar)(p->cols - first)) - places;
        lane_mask is_new = (places >= (scalar)(col - first)) & (places < (scalar)(p->cols - first));
        total = lane_select(is_new, fold_in(form, p, row, first, at, total), total);
    }
    return combine_within(form.term, total);
}

TR_INLINE void fold_strip(fold_form form, const fold_piece *p, int64_t col, int vectors)
{
    lane chain[MOST_CHAINS];
    fold_place at[MOST_CHAINS];
    for (int k = 0; k < vectors; k++) {
        chain[k] = neutral(form.term);
        at[k].a = reads_a(form.term) ? lane_load(LANE_DTYPE, (const char *)(p->a + col + k * LANES))
                                     : lane_of(0);
        at[k].b = form.term == TERM_LOSS
                      ? lane_load(LANE_DTYPE, (const char *)(p->b + col + k * LANES))
                      : lane_of(0);
    }
    lane left = lane_of((scalar)p->rows);
    for (int64_t row = 0; row < p->rows; row++, left -= 1) {
        if (vectors == form.chains)
            prefetch_beside(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++) {
            at[k].left = left;
            chain[k] = fold_in(form, p, row, col + k * LANES, at[k], chain[k]);
        }
    }
    for (int k = 0; k < vectors; k++)
        lane_store(LANE_DTYPE, (char *)(p->result + col + k * LANES), chain[k], false);
}

TR_INLINE void fold_as(fold_form form, const fold_piece *shared)
{
    const fold_piece p = *shared; // a copy, which no store can change
    if (!p.is_across) {
        for (int64_t row = 0; row < p.rows; row++)
            p.result[row] = fold_row(form, &p, row);
        return;
    }
    int64_t col = 0;
    for (; form.chains > 1 && col + form.chains * LANES <= p.cols; col += form.chains * LANES)
        fold_strip(form, &p, col, form.chains);
    for (; col < p.cols; col += LANES)
        fold_strip(form, &p, tr_max64(tr_min64(col, p.cols - LANES), 0), 1);
}

// A loop for each dtype that the lane can load.
TR_INLINE void fold_fast(term t, const fold_piece *p)
{
    if (LANE_DTYPE == TR_F32 && p->x.dtype == TR_F16)
        fold_as((fold_form){t, TR_F16, MOST_CHAINS}, p);
    else if (LANE_DTYPE == TR_F32 && p->x.dtype == TR_BF16)
        fold_as((fold_form){t, TR_BF16, MOST_CHAINS}, p);
    else if (LANE_DTYPE == TR_F64 && p->x.dtype == TR_F32)
        fold_as((fold_form){t, TR_F32, MOST_CHAINS}, p);
    else if (LANE_DTYPE == TR_I64 && t == TERM_VALUE && p->x.dtype == TR_I32)
        fold_as((fold_form){t, TR_I32, MOST_CHAINS}, p);
    else
        fold_as((fold_form){t, LANE_DTYPE, MOST_CHAINS}, p);
}

// One loop for them all.
TR_INLINE void fold_small(term t, const fold_piece *p, int chains)
{
    fold_as((fold_form){t, p->x.dtype, chains}, p);
}

// Integer lanes have only TERM_VALUE, TERM_LARGEST and TERM_MATCH.
static void fold(term t, const fold_piece *p)
{
    switch (t) {
#ifdef TR_LANE_FLOAT
    case TERM_MAGNITUDE:
        fold_small(TERM_MAGNITUDE, p, MOST_CHAINS);
        break;
    case TERM_SQUARE:
        fold_fast(TERM_SQUARE, p);
        break;
    case TERM_DEVIATION:
        fold_fast(TERM_DEVIATION, p);
        break;
    case TERM_POWER:
        fold_small(TERM_POWER, p, 1);
        break;
    case TERM_NONZERO:
        fold_small(TERM_NONZERO, p, 1);
        break;
    case TERM_EXP:
        if (LANE_DTYPE == TR_F32)
            fold_fast(TERM_EXP, p);
        else
            fold_small(TERM_EXP, p, 1);
        break;
    case TERM_LARGEST_NUMBER:
        fold_fast(TERM_LARGEST_NUMBER, p);
        break;
    case TERM_LOSS:
        fold_small(TERM_LOSS, p, MOST_CHAINS);
        break;
    case TERM_LARGEST_MAGNITUDE:
        fold_small(TERM_LARGEST_MAGNITUDE, p, MOST_CHAINS);
        break;
    case TERM_NEGATED_MAGNITUDE:
        fold_small(TERM_NEGATED_MAGNITUDE, p, 1);
        break;
#endif
    case TERM_LARGEST:
        fold_fast(TERM_LARGEST, p);
        break;
    case TERM_MATCH:
        fold_fast(TERM_MATCH, p);
        break;
    default:
        fold_fast(TERM_VALUE, p);
    }
}

// What the pieces of a line are combined in.
#ifdef TR_LANE_FLOAT
typedef double wide;
#define WIDE_DTYPE TR_F64
#else
typedef scalar wide;
#define WIDE_DTYPE LANE_DTYPE
#endif

// Whether `later` replaces `so_far` as the largest. The first NaN stays.
static inline bool exceeds(wide later, wide so_far)
{
    return !(later <= so_far) & !IS_NAN(so_far);
}

// Takes one piece's results into the totals of its lines.
static void accumulate(term t, wide *restrict totals, const scalar *restrict results, int64_t count,
                       bool is_first)
{
    for (int64_t i = 0; is_first && i < count; i++)
        totals[i] = results[i];
    for (int64_t i = 0; !is_first && is_added(t) && i < count; i++)
        totals[i] += results[i];
    for (int64_t i = 0; !is_first && !is_added(t) && i < count; i++)
        totals[i] = exceeds(results[i], totals[i]) ? results[i] : totals[i];
}

// The dtype in which the lane reads values of `dtype`.
static inline tr_dtype loadable(tr_dtype dtype)
{
    bool widens = (LANE_DTYPE == TR_F32 && tr_dtype_in(dtype, TR_HALVES)) ||
                  (LANE_DTYPE == TR_F64 && dtype == TR_F32) ||
                  (LANE_DTYPE == TR_I64 && dtype == TR_I32);
    return widens ? dtype : LANE_DTYPE;
}
