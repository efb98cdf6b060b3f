// The gather step. An item is what one index picks: an element, or a dense run of them.
#include "plan/steps/gather.h"
#include "backend/cpu/kernels/indexed.h"
#include "backend/cpu/kernels/move.h"

enum {
    SHORT_LOOP = 8,
    SHARING_LINES = 4,
    PREFETCH_ITEMS = 24,
    PREFETCH_BYTES = 3072, // of runs ahead of the one being copied
    NEAR_BYTES = 256 << 10,
    CACHED_BYTES = 16 << 20, // of tables that the last-level cache probably holds
};

typedef struct {
    const tr_job *job;
    loop outer, inner;
    int64_t size, stride, limit; // an item's bytes; the indexed axis
    int64_t wrap;                // what a negative index gets added
    bool is_wide, streams;
    bool are_cached; // the tables of all the lines
} picker;

// What is known when a loop is compiled. An item is moved as one piece, as two that may overlap
// or, if `piece` is 0, as a run of any length.
typedef struct {
    int64_t piece;
    bool is_whole;
    bool is_wide;        // the index is i64
    bool shares_indices; // lines that have the same ones read them together
} pick_form;

// What each pick prefetches: the item so many turns on in each loop, if any; or else a further
// `sweep` bytes of the next line's table.
typedef struct {
    int64_t outer, inner, sweep;
} lead;

__attribute__((noinline, cold)) static void pick_nothing(const picker *p, char *out,
                                                         const char *index)
{
    tr_raise_bad_index(p->job->fault, read_index(index, p->is_wide), p->limit);
    memset(out, 0, (size_t)p->size);
}

TR_INLINE int64_t entry_at(pick_form form, const picker *p, place at)
{
    int64_t given = read_index(at.index, form.is_wide);
    return given + (given >> 63 & p->wrap);
}

// `p` is a copy of `shared` that no store can change.
TR_INLINE void pick_item(pick_form form, const picker *p, const picker *shared, place at)
{
    int64_t entry = entry_at(form, p, at);
    if ((uint64_t)entry >= (uint64_t)p->limit)
        pick_nothing(shared, at.out, at.index);
    else if (form.is_whole)
        memcpy(at.out, at.source + entry * p->stride, (size_t)form.piece);
    else if (form.piece)
        move_ends(at.out, at.source + entry * p->stride, p->size, (size_t)form.piece);
    else
        move_run(at.out, at.source + entry * p->stride, p->size, p->streams);
}

// The index is not checked yet, so this may be any address.
TR_INLINE void prefetch_item(pick_form form, const picker *p, place at)
{
    int64_t offset = entry_at(form, p, at) * p->stride;
    int64_t bytes = form.piece ? 1 : tr_min64(p->size, PREFETCH_BYTES);
    for (int64_t line = 0; line < bytes; line += CACHE_LINE)
        vec_prefetch(at.source, offset + line);
    if (!form.is_whole)
        vec_prefetch(at.source, offset + (form.piece ? p->size : bytes) - 1);
}

// Picks four at a time into some dense lines that share their indices, up to the first negative or
// bad one. Returns how many.
TR_INLINE int64_t pick_fours(pick_form form, const picker *p, place start, int64_t sweep, int lines)
{
    int64_t i = 0;
    for (int64_t swept = lines * p->outer.source; i + 4 <= p->inner.extent;
         i += 4, swept += 4 * sweep) {
        const char *item[4];
        for (int k = 0; k < 4; k++) {
            place at = advance(start, p->inner, i + k);
            int64_t entry = read_index(at.index, form.is_wide);
            if ((uint64_t)entry >= (uint64_t)p->limit)
                return i;
            item[k] = at.source + entry * p->stride;
        }
#pragma GCC unroll 4
        for (int line = 0; line < lines; line++) {
            const int64_t apart = line * p->outer.source;
            vec_prefetch(start.source, swept + apart);
            for (int64_t at = CACHE_LINE; lines == 1 && at < 4 * sweep; at += CACHE_LINE)
                vec_prefetch(start.source, swept + at);
            move_four(start.out + line * p->outer.out + i * form.piece,
                      (const char *[]){item[0] + apart, item[1] + apart, item[2] + apart,
                                       item[3] + apart},
                      form.piece);
        }
    }
    return i;
}

TR_INLINE void pick_line(pick_form form, const picker *p, const picker *shared, place start,
                         lead ahead)
{
    int64_t i = 0;
    if (ahead.outer || ahead.inner) {
        place later = advance(advance(start, p->outer, ahead.outer), p->inner, ahead.inner);
        for (; i < p->inner.extent - ahead.inner; i++) {
            prefetch_item(form, p, advance(later, p->inner, i));
            pick_item(form, p, shared, advance(start, p->inner, i));
        }
    } else if (form.is_whole && p->inner.out == form.piece) {
        i = pick_fours(form, p, start, ahead.sweep, 1);
    }
    for (; i < p->inner.extent; i++)
        pick_item(form, p, shared, advance(start, p->inner, i));
}

// A large table is prefetched along the line. Of small ones, a new one for each line, the next is
// prefetched: all of it, if the picks would touch most of it anyway. Scattered picks from the cache
// overlap well enough without.
static lead choose_lead(const picker *p)
{
    int64_t table_bytes = tr_capped_mul(tr_abs64(p->stride), p->limit);
    if (table_bytes > NEAR_BYTES)
        return (lead){.inner = tr_max64(1, tr_min64(PREFETCH_BYTES / p->size, PREFETCH_ITEMS))};
    if (p->outer.source == 0)
        return (lead){0};
    int64_t sweep = tr_ceil_div(table_bytes, p->inner.extent);
    if (sweep <= (p->are_cached ? CACHE_LINE / 4 : CACHE_LINE))
        return (lead){.sweep = sweep};
    return (lead){.outer = !p->are_cached};
}

TR_INLINE void pick_lines(pick_form form, const picker *p, const picker *shared, place start)
{
    lead ahead = choose_lead(shared);
    int64_t line = 0;
    const bool shares = form.shares_indices && p->outer.index == 0 && !ahead.inner &&
                        !ahead.outer && ahead.sweep <= 2 * form.piece;
    for (; shares && line + SHARING_LINES <= p->outer.extent; line += SHARING_LINES) {
        const place first = advance(start, p->outer, line);
        for (int64_t i = pick_fours(form, p, first, ahead.sweep, SHARING_LINES);
             i < p->inner.extent; i++)
            for (int k = 0; k < SHARING_LINES; k++)
                pick_item(form, p, shared, advance(advance(first, p->outer, k), p->inner, i));
    }
    for (; line < p->outer.extent; line++) {
        if (line + ahead.outer == p->outer.extent)
            ahead.outer = 0;
        pick_line(form, p, shared, advance(start, p->outer, line), ahead);
    }
}

// The commonest layout gets a loop with constant strides.
TR_INLINE void pick_as(pick_form form, const picker *shared, place start)
{
    picker p = *shared;
    const loop dense = {p.inner.extent, form.piece, 0, form.is_wide ? 8 : 4};
    if (form.is_whole && VEC_IS_CURRENT && p.stride == form.piece &&
        memcmp(&p.inner, &dense, sizeof dense) == 0) {
        p.inner = dense;
        p.stride = form.piece;
        form.shares_indices = form.piece == 2 || form.piece == 4;
        pick_lines(form, &p, shared, start);
    } else {
        pick_lines(form, &p, shared, start);
    }
}

TR_INLINE void pick_pieces(const picker *p, place start, int64_t piece)
{
    bool is_whole = piece && piece <= TR_MAX_ELEMENT_SIZE && p->size == piece;
    if (is_whole && p->is_wide)
        pick_as((pick_form){piece, true, .is_wide = true}, p, start);
    else if (is_whole)
        pick_as((pick_form){piece, true, .is_wide = false}, p, start);
    else if (p->is_wide)
        pick_as((pick_form){piece, false, .is_wide = true}, p, start);
    else
        pick_as((pick_form){piece, false, .is_wide = false}, p, start);
}

static void pick(const picker *p, place start)
{
    if (p->size == 1)
        pick_pieces(p, start, 1);
    else if (p->size < 4)
        pick_pieces(p, start, 2);
    else if (p->size < 8)
        pick_pieces(p, start, 4);
    else if (p->size < 16)
        pick_pieces(p, start, 8);
    else if (p->size < 32)
        pick_pieces(p, start, 16);
    else if (p->size <= 64 && VEC_IS_CURRENT)
        pick_pieces(p, start, 32);
    else
        pick_pieces(p, start, 0);
}

static bool are_cached(const tr_nest *nest)
{
    int64_t reach = 0;
    for (int k = 0; k < nest->rank; k++)
        reach += (nest->shape[k] - 1) * tr_abs64(nest->stride[1][k]);
    return reach < CACHED_BYTES;
}

// With `has_runs`, the inner loop is dense under one index and becomes the item.
static void pick_plane(const tr_work *work, place start, const loop loops[], bool has_runs,
                       bool streams)
{
    const tr_job *job = work->job;
    const tr_gather_params *gather = job->step->params;
    int64_t size = tr_dtype_size(job->step->operand[0].dtype);
    picker p = {.job = job,
                .outer = loops[has_runs + 1],
                .inner = loops[has_runs],
                .size = size * (has_runs ? loops[0].extent : 1),
                .stride = gather->stride * size,
                .limit = gather->limit,
                .wrap = gather->wraps ? gather->limit : 0,
                .is_wide = job->step->operand[2].dtype == TR_I64,
                .streams = streams,
                .are_cached = are_cached(&work->tiling.nest)};
    if (p.size < CACHE_LINE && p.inner.extent < SHORT_LOOP && p.outer.extent > p.inner.extent) {
        loop longer = p.outer;
        p.outer = p.inner;
        p.inner = longer;
    }
    pick(&p, start);
}

static void pick_turned_plane(const tr_work *work, place start, const loop loops[], char *buffer)
{
    const int64_t size = tr_dtype_size(work->job->step->operand[0].dtype);
    loop turned[] = {loops[1], loops[0], {.extent = 1}};
    turned[0].out = size;
    turned[1].out = size * turned[0].extent;
    pick_plane(work, (place){buffer, start.source, start.index}, turned,
               turned[0].source == size && turned[0].index == 0, false);
    tr_move_box(&(tr_box){2, (int64_t[]){loops[1].extent, loops[0].extent}, size}, start.out,
                (int64_t[]){loops[1].out, loops[0].out}, buffer,
                (int64_t[]){turned[0].out, turned[1].out}, false);
}

static void gather_block(const tr_work *work, const tr_block *block, void *scratch)
{
    const bool has_runs = work->tiling.variant == TR_GATHER_RUNS;
    loop loops[4];
    for (int depth = 0; depth < 4; depth++)
        loops[depth] = loop_at(&work->tiling, block, depth);
    const loop planes = loops[2 + has_runs];
    for (int64_t turn = 0; turn < planes.extent; turn++) {
        place start = advance(place_of(work->job, block), planes, turn);
        if (work->tiling.variant == TR_GATHER_TURNED)
            pick_turned_plane(work, start, loops, scratch);
        else
            pick_plane(work, start, loops, has_runs, work->streams);
    }
}

static void gather_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    for_each_block(work, begin, end, scratch, gather_block);
    vec_fence(work->streams);
}

TR_CPU_STEP(gather)(const tr_job *job)
{
    return tr_run_blocks(job, gather_blocks);
}
