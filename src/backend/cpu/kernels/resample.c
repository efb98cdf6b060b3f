// The resample step: vectors run across the lines, so that they all take the same taps.
#include "backend/cpu/kernels/resample.h"

#include "backend/cpu/kernels/loops.h"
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
    tr_resample_rows rows;
    listing listed;
    int64_t first_span; // of listed.out
} cursor;

// Lists the taps of a result that lie in `samples`. Returns the place of the first one after them.
static int64_t list_taps(cursor *c, int64_t result, const tr_taps *taps, tr_run samples)
{
    const tr_resample_params *r = c->resample;
    const bool spreads = r->kind == TR_RESAMPLE_SPREAD;
    tr_resample_term *term = (tr_resample_term *)(c->scratch + c->layout.terms);
    int64_t tap = samples.first > tr_max64(taps->first, 0)
                      ? tr_ceil_div(samples.first - taps->first, taps->step)
                      : 0;
    for (; tap < taps->count; tap++) {
        const int64_t place = tr_tap_place(r, taps, tap);
        if (place >= samples.end)
            return place;
        term[c->rows.terms++] = (tr_resample_term){
            (int32_t)(((spreads ? place : result) - c->listed.out.first) * c->rows.row_bytes),
            (int32_t)(((spreads ? result : place) - c->listed.x.first) * c->rows.row_bytes),
            (int32_t)(place * r->index_stride), tap == 0, tr_tap_weight(r, taps, tap)};
        c->listed.x.end = tr_max64(c->listed.x.end, (spreads ? result : place) + 1);
    }
    return NO_SPAN;
}

static void list_terms(cursor *c, int64_t first)
{
    const tr_resample_params *r = c->resample;
    listing *l = &c->listed;
    const tr_run span = {first, first + tr_min64(c->layout.span, INT64_MAX - first)};
    *l = (listing){l->out, {first, first}, NO_SPAN};
    c->rows.terms = 0;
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
        return tr_first_result_reaching(r, out.first);
    int64_t first = r->samples - 1;
    for (int64_t result = out.first; result < out.end; result++) {
        const tr_taps taps = tr_taps_of(r, result);
        first = tr_min64(first, tr_tap_place(r, &taps, 0));
    }
    return first;
}

// Moves some places of an operand's lines to its rows in the scratch, or from them if it is an
// output.
static void transfer(const cursor *c, int operand, tr_run places)
{
    const tr_tiling *tiling = &c->work->tiling;
    const int64_t count = places.end - places.first;
    if (!c->rows.rows[operand] || count == 0)
        return;
    const tr_dtype own_dtype = c->work->job->step->operand[operand].dtype;
    tr_dtype held_dtype = c->resample->compute;
    if (operand == TR_RESAMPLE_OUT_INDEX || operand == TR_RESAMPLE_X_INDEX)
        held_dtype = held_dtype == TR_F32 ? TR_I32 : TR_I64;
    const tr_rows held = {c->rows.rows[operand], 0, held_dtype, false};
    const tr_rows raw = {own_dtype == held_dtype ? held.data : c->scratch + c->layout.spare, 0,
                         own_dtype, false};

    const int64_t size = tr_dtype_size(own_dtype);
    const int64_t extent[] = {tiling->nest.rank > 2 ? tr_block_extent(tiling, &c->block, 1) : 1,
                              count, tr_block_extent(tiling, &c->block, 0)};
    const int64_t stride[] = {tr_loop_stride(tiling, operand, 1), tiling->nest.stride[operand][0],
                              tr_loop_stride(tiling, operand, 0)};
    const int64_t raw_stride[] = {extent[2] * size, c->layout.pitch * size, size};
    const tr_box box = {3, extent, size};
    char *own = c->work->job->data[operand] +
                (c->block.offset[operand] + (places.first - c->block.origin[0]) * stride[1]);
    const bool stores = operand < TR_RESAMPLE_X;
    if (!stores)
        tr_move_box(&box, raw.data, raw_stride, own, stride, false);
    if (raw.data != held.data)
        tr_convert_rows(stores ? &raw : &held, stores ? &held : &raw, 1, count * c->layout.pitch,
                        false);
    if (stores)
        tr_move_box(&box, own, stride, raw.data, raw_stride, c->work->streams);
}

static void run_block(cursor *c, const tr_resample_loops *loops)
{
    const tr_run out = {c->block.origin[0], c->block.origin[0] + c->block.extent[0]};
    if (out.first != c->listed.out.first) {
        c->listed = (listing){out, {NO_SPAN, NO_SPAN}, NO_SPAN};
        c->first_span = find_first_span(c->resample, out);
    }
    loops->clear(&c->rows, out.end - out.first);
    for (int64_t first = c->first_span; first != NO_SPAN; first = c->listed.next) {
        if (first != c->listed.x.first)
            list_terms(c, first);
        transfer(c, TR_RESAMPLE_X, c->listed.x);
        transfer(c, TR_RESAMPLE_X_INDEX, c->listed.x);
        loops->add_terms(&c->rows);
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
    c.rows = (tr_resample_rows){.kind = c.resample->kind,
                                .row_bytes = c.layout.pitch * tr_dtype_size(c.resample->compute),
                                .term = (const tr_resample_term *)(c.scratch + c.layout.terms)};
    for (int i = 0; i < TR_RESAMPLE_VIEWS; i++)
        c.rows.rows[i] = step->operand[i].slot == TR_NO_SLOT ? NULL : c.scratch + c.layout.rows[i];
    // Lanes past the last line are computed too, and stray subnormals there would be slow.
    memset(scratch, 0, (size_t)c.layout.terms);
    tr_block_at(&work->tiling, begin, &c.block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &c.block))
        run_block(&c, c.resample->compute == TR_F32 ? &TR_KERNEL(resample_loops_f32)
                                                    : &TR_KERNEL(resample_loops_f64));
    vec_fence(work->streams);
}

TR_CPU_STEP(resample)(const tr_job *job)
{
    return tr_run_blocks(job, run_blocks);
}
