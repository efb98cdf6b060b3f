// The resample step: lists the terms of each block, and finds or packs its lines.
#include "backend/cpu/kernels/resample.h"

#include "backend/cpu/kernels/move.h"
#include "plan/window_axes.h"

// The terms between some places of out and a span of x. Neighbouring blocks have the same ones.
typedef struct {
    tr_run out, x;
    int64_t next; // where the following span starts, or NO_SPAN
} listing;

static const int64_t NO_SPAN = INT64_MAX;

typedef struct {
    const tr_work *work;
    const tr_resample_params *resample;
    tr_resample_layout layout;
    char *scratch;
    tr_block block;
    tr_resample_span span;
    int32_t terms;
    listing listed;
    int64_t first_span; // of listed.out
} cursor;

// The first term of each place's list, and after those the last.
static int32_t *ends_of_lists(const cursor *c)
{
    return (int32_t *)(c->scratch + c->layout.lists);
}

static void append_term(cursor *c, int64_t to, int64_t from, double weight)
{
    tr_resample_term *term = (tr_resample_term *)(c->scratch + c->layout.terms);
    int32_t *first = ends_of_lists(c) + (to - c->listed.out.first);
    int32_t *last = first + c->span.places;
    term[c->terms] = (tr_resample_term){from - c->listed.x.first, weight, -1};
    *(*first < 0 ? first : &term[*last].next) = c->terms;
    *last = c->terms++;
    c->listed.x.end = tr_max64(c->listed.x.end, from + 1);
}

// Lists the taps of a result that lie in `samples`. Returns the place of the first one after them.
static int64_t list_taps(cursor *c, int64_t result, const tr_taps *taps, tr_run samples)
{
    const tr_resample_params *r = c->resample;
    const bool spreads = r->kind == TR_RESAMPLE_SPREAD;
    int64_t tap = samples.first > tr_max64(taps->first, 0)
                      ? tr_ceil_div(samples.first - taps->first, taps->step)
                      : 0;
    for (; tap < taps->count; tap++) {
        const int64_t place = tr_tap_place(r, taps, tap);
        if (place >= samples.end)
            return place;
        append_term(c, spreads ? place : result, spreads ? result : place,
                    r->kind == TR_RESAMPLE_MAX ? (double)(place * r->index_stride)
                                               : tr_tap_weight(r, taps, tap));
    }
    return NO_SPAN;
}

static void list_terms(cursor *c, int64_t first)
{
    const tr_resample_params *r = c->resample;
    listing *l = &c->listed;
    const tr_run span = {first, first + tr_min64(c->layout.span, INT64_MAX - first)};
    *l = (listing){l->out, {first, first}, NO_SPAN};
    c->terms = 0;
    c->span.are_picks_listed = false;
    memset(ends_of_lists(c), -1, (size_t)c->span.places * sizeof(int32_t));
    if (r->kind != TR_RESAMPLE_SPREAD) {
        for (int64_t result = l->out.first; result < l->out.end; result++) {
            const tr_taps taps = tr_taps_of(r, result);
            l->next = tr_min64(l->next, list_taps(c, result, &taps, span));
        }
        return;
    }
    for (int64_t result = first; result < r->results && l->next == NO_SPAN; result++) {
        const tr_taps taps = tr_taps_of(r, result);
        if (taps.first >= l->out.end)
            return;
        if (result == span.end)
            l->next = result;
        else
            list_taps(c, result, &taps, l->out);
    }
}

static int64_t find_first_span(const tr_resample_params *r, tr_run out)
{
    if (r->kind == TR_RESAMPLE_SPREAD)
        return tr_min64(tr_first_result_reaching(r, out.first), r->results - 1);
    const bool is_dilated = r->how.window.dilation > 1;
    int64_t first = r->samples - 1;
    for (int64_t result = out.first; result < (is_dilated ? out.end : out.first + 1); result++) {
        const tr_taps taps = tr_taps_of(r, result);
        first = tr_min64(first, tr_tap_place(r, &taps, 0));
    }
    return first;
}

static bool is_packed(const cursor *c, int operand)
{
    return c->work->tiling.packed >> operand & 1;
}

// The block's lines of an operand where they lie, from a place on.
static tr_resample_lines own_lines(const cursor *c, int operand, int64_t place)
{
    const tr_tiling *tiling = &c->work->tiling;
    const int64_t stride = tiling->nest.stride[operand][0];
    char *data = c->work->job->data[operand];
    return (tr_resample_lines){
        data ? data + (c->block.offset[operand] + (place - c->block.origin[0]) * stride) : NULL,
        stride, tr_loop_stride(tiling, operand, 1), tr_loop_stride(tiling, operand, 0),
        c->work->job->step->operand[operand].dtype};
}

static tr_resample_lines packed_lines(const cursor *c, int operand)
{
    const tr_dtype dtype = c->work->job->step->operand[operand].dtype;
    const int64_t size = tr_dtype_size(dtype);
    return (tr_resample_lines){c->scratch + c->layout.rows[operand], c->layout.pitch * size,
                               tr_block_extent(&c->work->tiling, &c->block, 0) * size, size, dtype};
}

static int64_t count_runs(const cursor *c)
{
    const tr_tiling *tiling = &c->work->tiling;
    return tiling->nest.rank > 2 ? tr_block_extent(tiling, &c->block, 1) : 1;
}

// Packs some places of an input, or unpacks those of an output.
static void transfer(const cursor *c, int operand, tr_run places)
{
    if (!is_packed(c, operand) || places.first == places.end)
        return;
    const tr_resample_lines own = own_lines(c, operand, places.first);
    const tr_resample_lines held = packed_lines(c, operand);
    const int64_t extent[] = {places.end - places.first, count_runs(c),
                              tr_block_extent(&c->work->tiling, &c->block, 0)};
    const int64_t own_stride[] = {own.place_stride, own.run_stride, own.line_stride};
    const int64_t held_stride[] = {held.place_stride, held.run_stride, held.line_stride};
    const tr_box box = {3, extent, held.line_stride};
    if (operand < TR_RESAMPLE_X)
        tr_move_box(&box, own.data, own_stride, held.data, held_stride, c->work->streams);
    else
        tr_move_box(&box, held.data, held_stride, own.data, own_stride, false);
}

// If every operand is packed, the runs are one, which takes whole vectors.
static void aim_span(cursor *c)
{
    tr_resample_span *s = &c->span;
    bool are_all_packed = true;
    for (int i = 0; i < TR_RESAMPLE_VIEWS; i++) {
        const int64_t first = (i < TR_RESAMPLE_X ? c->listed.out : c->listed.x).first;
        s->of[i] = is_packed(c, i) ? packed_lines(c, i) : own_lines(c, i, first);
        are_all_packed &= is_packed(c, i) || !s->of[i].data;
    }
    s->runs = count_runs(c);
    s->lines = tr_block_extent(&c->work->tiling, &c->block, 0);
    if (are_all_packed) {
        s->lines = tr_round_up(s->runs * s->lines, VEC_BYTES / sizeof(float));
        s->runs = 1;
    }
    s->x_before = c->listed.x.first;
    s->x_places = c->work->job->step->operand[TR_RESAMPLE_X].shape[c->resample->axis] - s->x_before;
    s->is_first = c->listed.x.first == c->first_span;
    s->is_last = c->listed.next == NO_SPAN;
}

static void run_block(cursor *c, tr_resample_loop *loop)
{
    const tr_run out = {c->block.origin[0], c->block.origin[0] + c->block.extent[0]};
    if (out.first != c->listed.out.first) {
        c->listed = (listing){out, {NO_SPAN, NO_SPAN}, NO_SPAN};
        c->first_span = find_first_span(c->resample, out);
        c->span.places = out.end - out.first;
    }
    for (int64_t first = c->first_span; first != NO_SPAN; first = c->listed.next) {
        if (first != c->listed.x.first)
            list_terms(c, first);
        transfer(c, TR_RESAMPLE_X, c->listed.x);
        transfer(c, TR_RESAMPLE_X_INDEX, c->listed.x);
        aim_span(c);
        loop(&c->span);
    }
    transfer(c, TR_RESAMPLE_OUT, out);
    transfer(c, TR_RESAMPLE_OUT_INDEX, out);
}

static void run_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    const tr_step *step = work->job->step;
    cursor c = {.work = work, .resample = step->params, .scratch = scratch, .listed.out.first = -1};
    tr_resample_lay_out(step, &work->tiling, &c.layout);
    c.span = (tr_resample_span){.kind = c.resample->kind,
                                .first_term = ends_of_lists(&c),
                                .term = (const tr_resample_term *)(c.scratch + c.layout.terms),
                                .partial = c.scratch + c.layout.partial,
                                .picks = c.scratch + c.layout.picks};
    // Lanes past the last line are computed too, and stray subnormals there would be slow.
    if (is_packed(&c, TR_RESAMPLE_X))
        memset(c.scratch + c.layout.rows[TR_RESAMPLE_X], 0,
               (size_t)(c.layout.lists - c.layout.rows[TR_RESAMPLE_X]));
    tr_resample_loop *loop =
        (c.resample->compute == TR_F32 ? TR_KERNEL(resample_loops_f32)
                                       : TR_KERNEL(resample_loops_f64))[work->tiling.variant];
    TR_FOR_BLOCKS (index, &c.block, &work->tiling, begin, end)
        run_block(&c, loop);
    vec_fence(work->streams);
}

TR_CPU_STEP(resample)(const tr_job *job)
{
    return tr_run_blocks(job, run_blocks);
}
