// Resamples in vectors that run along the axis. Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/resample_lanes.h"
#include "plan/window_axes.h"

enum {
    MOST_SHUFFLES = 2,
    LINES_AT_ONCE = MOST_VECTORS,
    FEWEST_SHUFFLED_LINES = 16, // fewer do not repay working the shuffles out
};

// The next term of each of a vector's places. Where x is dense and the terms lie close, each part
// of the vector is shuffled out of a few windows of x. Otherwise it is gathered.
typedef struct {
    union {
        lane weight; // -0 for a place that has no term left
        lane_mask index;
    };
    lane_mask is_seen;
    union {
        int64_t offset[SCALARS]; // in elements
        struct {
            vu8 bytes[MOST_SHUFFLES];
            int32_t window[MOST_SHUFFLES][PARTS]; // in bytes
        };
    };
    bool is_last; // of its vector
} pick;

_Static_assert(sizeof(pick) <= TR_RESAMPLE_PICK_BYTES, "the tiling must ask for enough scratch");

// The last vector steps back, if it can.
TR_INLINE int64_t first_place(const tr_resample_span *s, int64_t next)
{
    return tr_max64(tr_min64(next, s->places - LANES), 0);
}

// Gives each pick the places of its terms. Returns the end of the list.
static pick *list_terms_of_vector(const tr_resample_span *s, int64_t first, pick *p)
{
    int32_t next[SCALARS];
    for (int i = 0; i < SCALARS; i++)
        next[i] = first + i < s->places ? s->first_term[first + i] : -1;
    for (bool has_more = true; has_more; p++) {
        p->weight = lane_of(-0.0F);
        p->is_seen = (lane_mask){0};
        has_more = false;
        for (int i = 0; i < SCALARS; i++) {
            p->offset[i] = 0;
            if (next[i] < 0)
                continue;
            const tr_resample_term *term = &s->term[next[i]];
            if (s->kind == TR_RESAMPLE_MAX)
                p->index[i] = (int32_t)term->weight;
            else
                p->weight[i] = (scalar)term->weight;
            p->is_seen[i] = -1;
            p->offset[i] = term->from;
            next[i] = term->next;
            has_more |= next[i] >= 0;
        }
        p->is_last = !has_more;
    }
    return p;
}

// The places that a part of a pick sees; none is the span's first.
static tr_run reach_of_part(const pick *p, int part)
{
    tr_run reach = {INT64_MAX, 1};
    for (int i = part * PART_LANES; i < (part + 1) * PART_LANES; i++)
        if (p->is_seen[i])
            reach = (tr_run){tr_min64(reach.first, p->offset[i]),
                             tr_max64(reach.end, p->offset[i] + 1)};
    return (tr_run){tr_min64(reach.first, reach.end - 1), reach.end};
}

static int count_shuffles(const tr_resample_span *s, const pick *end)
{
    const tr_resample_lines *x = &s->of[TR_RESAMPLE_X];
    const int64_t size = tr_dtype_size(x->dtype);
    if (x->place_stride != size || (s->x_before + s->x_places) * size < PART_BYTES ||
        s->x_places > INT32_MAX / size)
        return 0;
    int64_t widest = 0;
    for (const pick *p = (const pick *)s->picks; p != end; p++) {
        for (int part = 0; part < PARTS; part++) {
            const tr_run reach = reach_of_part(p, part);
            widest = tr_max64(widest, (reach.end - reach.first) * size);
        }
    }
    return widest > MOST_SHUFFLES * (int64_t)PART_BYTES ? 0 : widest > PART_BYTES ? 2 : 1;
}

// An f16 lands where its conversion expects it, a bf16 at the top of its lane and others at the
// bottom. The windows stay inside the line.
TR_INLINE void turn_to_shuffles(tr_dtype dtype, const tr_resample_span *s, pick *p)
{
    const int64_t size = tr_dtype_size(dtype);
    const pick listed = *p;
    memset(p->bytes, VEC_PICK_ZERO, sizeof p->bytes);
    for (int part = 0; part < PARTS; part++) {
        const int64_t first = reach_of_part(&listed, part).first * size;
        for (int64_t k = 0; k < MOST_SHUFFLES; k++)
            p->window[k][part] =
                (int32_t)tr_min64(first + k * PART_BYTES, s->x_places * size - PART_BYTES);
        for (int64_t i = part * (int64_t)PART_LANES; i < (part + 1) * (int64_t)PART_LANES; i++) {
            const int k = listed.offset[i] * size >= p->window[0][part] + PART_BYTES;
            const int64_t to = dtype == TR_F16 ? part * (int64_t)PART_BYTES + i * size
                                               : i * LANE_SIZE + (dtype == TR_BF16 ? size : 0);
            const uint32_t bytes =
                (uint32_t)(listed.offset[i] * size - p->window[k][part]) * 0x01010101 + 0x03020100;
            if (listed.is_seen[i])
                memcpy((char *)&p->bytes[k] + to, &bytes, (size_t)size);
        }
    }
}

static void list_picks(tr_resample_span *s)
{
    const tr_resample_lines *x = &s->of[TR_RESAMPLE_X];
    const int64_t stride = x->place_stride / tr_dtype_size(x->dtype);
    pick *end = (pick *)s->picks;
    for (int64_t next = 0; next < s->places; next += LANES)
        end = list_terms_of_vector(s, first_place(s, next), end);
    s->shuffles =
        IS_TUNED && s->runs * s->lines >= FEWEST_SHUFFLED_LINES ? count_shuffles(s, end) : 0;
    for (pick *p = (pick *)s->picks; p != end; p++) {
        if (IS_TUNED && s->shuffles && x->dtype == TR_U8)
            turn_to_shuffles(TR_U8, s, p);
        else if (IS_TUNED && s->shuffles)
            WITH_FLOAT(x->dtype, turn_to_shuffles, s, p);
        for (int i = 0; i < SCALARS && !s->shuffles; i++)
            p->offset[i] *= stride;
    }
    s->are_picks_listed = true;
}

// Zeros for the places that have no term.
TR_INLINE lane picked(tr_dtype dtype, int shuffles, const pick *p, const char *x)
{
    if (!shuffles)
        return lane_keep(p->is_seen, gather_samples(dtype, x, p->offset));
    vu8 bytes = {0};
#pragma GCC unroll 2
    for (int k = 0; k < shuffles; k++)
        bytes |= vec_pick_bytes(
            vec_load_parts(x + p->window[k][0], (int64_t)p->window[k][PARTS - 1] - p->window[k][0]),
            p->bytes[k]);
    if (dtype == TR_F16)
        return (lane)widen_f16(vec_merge_parts(bytes));
    return dtype == TR_U8 ? __builtin_convertvector((lane_mask)bytes, lane) : (lane)bytes;
}

// Where some lines start in each operand.
typedef struct {
    char *of[LINES_AT_ONCE][TR_RESAMPLE_X + 1];
} starts;

// For places that are too few for a vector, or that lie apart.
static __attribute__((noinline)) void
scatter_result(const tr_resample_span *s, char *const to[TR_RESAMPLE_X], int64_t first, result sum)
{
    char whole[TR_RESAMPLE_X][2 * VEC_BYTES];
    const int64_t count = tr_min64(s->places, LANES);
    store_samples(s->of[TR_RESAMPLE_OUT].dtype, whole[TR_RESAMPLE_OUT], sum.value);
    store_indices(s->of[TR_RESAMPLE_OUT_INDEX].dtype, whole[TR_RESAMPLE_OUT_INDEX], sum.index);
    for (int i = 0; i < TR_RESAMPLE_X && s->of[i].data; i++) {
        const int64_t size = tr_dtype_size(s->of[i].dtype);
        const int64_t stride = s->of[i].place_stride;
        const int64_t run = stride == size ? count : 1;
        for (int64_t k = 0; k < count; k += run)
            move_run(to[i] + (first + k) * stride, whole[i] + k * size, run * size, false);
    }
}

static bool stores_vectors(const tr_resample_span *s)
{
    for (int i = 0; i < TR_RESAMPLE_X && s->of[i].data; i++)
        if (s->of[i].place_stride != tr_dtype_size(s->of[i].dtype))
            return false;
    return s->places >= LANES;
}

// Returns the end of the partial results.
TR_INLINE result *run_lines(tr_dtype dtype, bool is_max, int shuffles, const tr_resample_span *s,
                            const starts *at, bool is_whole, result *partial)
{
    const tr_resample_lines out = s->of[TR_RESAMPLE_OUT], index = s->of[TR_RESAMPLE_OUT_INDEX];
    const result nothing = nothing_yet(s->kind);
    const pick *p = (const pick *)s->picks;
    for (int64_t next = 0; next < s->places; next += LANES, partial += LINES_AT_ONCE) {
        const int64_t first = first_place(s, next);
        result sum[LINES_AT_ONCE];
#pragma GCC unroll 4
        for (int i = 0; i < LINES_AT_ONCE; i++)
            sum[i] = s->is_first ? nothing : partial[i];
        do {
#pragma GCC unroll 4
            for (int i = 0; i < LINES_AT_ONCE; i++) {
                const lane value = picked(dtype, shuffles, p, at->of[i][TR_RESAMPLE_X]);
                if (is_max)
                    sum[i] = keep_larger(sum[i], value, p->index, p->is_seen);
                else
                    sum[i].value = lane_fma(value, p->weight, sum[i].value);
            }
        } while (!p++->is_last);
#pragma GCC unroll 4
        for (int i = 0; i < LINES_AT_ONCE; i++) {
            if (is_whole)
                store_samples(out.dtype, at->of[i][TR_RESAMPLE_OUT] + first * out.place_stride,
                              sum[i].value);
            if (is_whole && is_max)
                store_indices(index.dtype,
                              at->of[i][TR_RESAMPLE_OUT_INDEX] + first * index.place_stride,
                              sum[i].index);
            if (!is_whole)
                partial[i] = sum[i];
        }
    }
    return partial;
}

// Takes the lines from `*run` and `*line` on. The block's last stands in for any that it lacks.
TR_INLINE starts next_lines(const tr_resample_span *s, bool is_max, int64_t *run, int64_t *line)
{
    starts at = {{{0}}};
    int64_t own_run = 0, own_line = 0;
#pragma GCC unroll 4
    for (int k = 0; k < LINES_AT_ONCE; k++) {
        if (*run < s->runs) {
            own_run = *run;
            own_line = (*line)++;
            *run += *line == s->lines;
            *line = *line == s->lines ? 0 : *line;
        }
        for (int i = 0; i <= TR_RESAMPLE_X; i++)
            if (is_max || i != TR_RESAMPLE_OUT_INDEX)
                at.of[k][i] =
                    s->of[i].data + own_run * s->of[i].run_stride + own_line * s->of[i].line_stride;
    }
    return at;
}

TR_INLINE void run_along_as(tr_dtype dtype, bool is_max, const tr_resample_span *shared)
{
    const tr_resample_span copy = *shared, *s = &copy; // which no store can change
    const bool is_whole = s->is_last && stores_vectors(shared);
    result *partial = (result *)s->partial;
    for (int64_t run = 0, line = 0; run < s->runs;) {
        const starts at = next_lines(s, is_max, &run, &line);
        result *end;
        if (IS_TUNED && s->shuffles == 1)
            end = run_lines(dtype, is_max, 1, s, &at, is_whole, partial);
        else if (IS_TUNED && s->shuffles == 2)
            end = run_lines(dtype, is_max, 2, s, &at, is_whole, partial);
        else
            end = run_lines(dtype, is_max, 0, s, &at, is_whole, partial);
        for (int64_t i = 0; s->is_last && !is_whole && partial + i != end; i++)
            scatter_result(shared, at.of[i % LINES_AT_ONCE],
                           first_place(s, i / LINES_AT_ONCE * LANES), partial[i]);
        partial = s->is_first && s->is_last ? partial : end;
    }
}

static void run_along(tr_resample_span *s)
{
    if (!s->are_picks_listed)
        list_picks(s);
    WITH_FORM(s, run_along_as, s);
}
