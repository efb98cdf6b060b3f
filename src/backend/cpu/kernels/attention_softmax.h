// The running softmax of one row of attention. Rows of floats here are aligned and padded to whole
// vectors.
#pragma once

#include "backend/cpu/kernels/attention_scores.h"

// The keys so far have the weights exp(score - top).
typedef struct {
    lane top;   // in every place
    lane total; // of the weights, spread over the places
} running;

#define PLACE_XOR_2(i) ((i) ^ 2)
#define OTHER_HALF(i) ((i) ^ (SCALARS / 2))

TR_INLINE lane largest_everywhere(lane x)
{
    x = lane_max(x, LANE_SHUFFLE(x, x, PAIR_SWAPPED));
    x = lane_max(x, LANE_SHUFFLE(x, x, PLACE_XOR_2));
    return lane_max(x, LANE_SHUFFLE(x, x, OTHER_HALF));
}

TR_INLINE void scale_row(lane *row, lane factor, int64_t width)
{
    for (int64_t v = 0; v * LANES < width; v++)
        row[v] *= factor;
}

// Turns dot products into scores, and returns the largest. A NaN is passed over; it stays in the
// scores, and so reaches the total.
TR_INLINE lane add_bias(lane *scores, const lane *bias, lane scale, int64_t keys)
{
    lane top = HIDDEN;
    for (int64_t v = 0; v * LANES < keys; v++) {
        scores[v] = score_of(scores[v], scale, bias[v]);
        top = lane_max(scores[v], top);
    }
    return largest_everywhere(top);
}

// If `top` is a new largest, shrinks the row's sums so far to match. Returns what to take from a
// score before exp.
TR_INLINE lane raise_top(running *row, lane top, lane *sums, int64_t width)
{
    if (top[0] > row->top[0]) {
        lane factor = lane_exp_bounded(row->top - top);
        scale_row(sums, factor, width);
        *row = (running){top, row->total * factor};
    }
    return lane_select(row->top == HIDDEN, lane_of(0), row->top);
}

// Adds the row's sums over other keys.
static void merge(running *row, lane *sums, const running *other, const lane *other_sums,
                  int64_t width)
{
    lane factor = lane_exp_bounded(other->top - raise_top(row, other->top, sums, width));
    row->total += other->total * factor;
    for (int64_t v = 0; v * LANES < width; v++)
        sums[v] += other_sums[v] * factor;
}

// Turns scores into weights.
TR_INLINE void weigh(running *row, lane top, lane *scores, int64_t keys, lane *sums, int64_t width)
{
    lane base = raise_top(row, top, sums, width);
    lane total = lane_of(0);
    for (int64_t v = 0; v * LANES < keys; v++) {
        scores[v] = lane_exp_bounded(scores[v] - base);
        total += scores[v];
    }
    row->total += total;
}

TR_INLINE float total_of(const running *row)
{
    return vf32_four_sums(row->total, row->total, row->total, row->total)[0];
}

// Multiplies the sums by factor / total. Returns whether all are finite.
static bool normalise(const running *row, float factor, lane *sums, int64_t width)
{
    float total = total_of(row);
    lane inverse = lane_of(factor / total);
    lane_mask is_special = {0};
    for (int64_t v = 0; v * LANES < width; v++) {
        sums[v] = total == 0 ? lane_of(0) : sums[v] * inverse;
        is_special |= ~(lane_abs(sums[v]) < INFINITY);
    }
    return !vec_any(is_special);
}
