// The pad grad step: a block's sums start as the middle patch, and gain each border in turn.
#include "plan/steps/pad_grad.h"

#include "backend/cpu/kernels/matrix.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/unaligned.h"
#include "core/strides.h"

enum { LONG_ROW = 8 };

typedef struct {
    tr_work work;
    int axis[TR_MAX_RANK]; // of each loop
    tr_dtype dtype, compute;
} gradient_work;

// One thread's place in the work.
typedef struct {
    const gradient_work *shared;
    tr_block block;
    char *sums, *stage;
    int64_t stride[TR_MAX_RANK]; // of the sums, which are dense
    int64_t bytes;
    bool has_sums;
} cursor;

typedef struct {
    int64_t extent, sums, terms; // and their strides
} loop;

TR_INLINE double term_at(tr_dtype dtype, const char *from)
{
    if (dtype == TR_F64)
        return READ(double, from);
    return dtype == TR_F32   ? READ(float, from)
           : dtype == TR_F16 ? f32_from_f16(READ(uint16_t, from))
                             : tr_bf16_to_f32(READ(uint16_t, from));
}

TR_INLINE void add_to(tr_dtype dtype, char *sum, double term)
{
    if (dtype == TR_F64)
        *(double *)sum += term;
    else
        *(float *)sum += (float)term;
}

// The copies of one entry along the inner loop are added up in f64.
TR_INLINE void add_plane_as(tr_dtype dtype, char *sums, const char *terms, loop outer, loop inner)
{
    for (int64_t i = 0; i < outer.extent; i++, sums += outer.sums, terms += outer.terms) {
        if (inner.sums == 0) {
            double total = 0;
            for (int64_t j = 0; j < inner.extent; j++)
                total += term_at(dtype, terms + j * inner.terms);
            add_to(dtype, sums, total);
            continue;
        }
#pragma GCC unroll 2
        for (int64_t j = 0; j < inner.extent; j++)
            add_to(dtype, sums + j * inner.sums, term_at(dtype, terms + j * inner.terms));
    }
}

static void add_plane(const gradient_work *w, char *sums, char *terms, loop outer, loop inner)
{
    if (inner.extent >= LONG_ROW && inner.sums == tr_dtype_size(w->compute) &&
        inner.terms == tr_dtype_size(w->dtype)) {
        const int64_t rows = outer.sums ? outer.extent : 1; // at a time
        const tr_rows to = {sums, outer.sums, w->compute, false};
        for (int64_t row = 0; row < outer.extent; row += rows) {
            const tr_rows from = {terms + row * outer.terms, outer.terms, w->dtype, false};
            tr_map_rows(TR_FN_add, w->compute, (tr_rows[]){to, to, from}, rows, inner.extent,
                        false);
        }
    } else if (w->dtype == TR_F64) {
        add_plane_as(TR_F64, sums, terms, outer, inner);
    } else if (w->dtype == TR_F32) {
        add_plane_as(TR_F32, sums, terms, outer, inner);
    } else if (w->dtype == TR_F16) {
        add_plane_as(TR_F16, sums, terms, outer, inner);
    } else {
        add_plane_as(TR_BF16, sums, terms, outer, inner);
    }
}

// Over loops [0, count), of which the first is the innermost.
static void add_box(const gradient_work *w, char *sums, char *terms, const loop *loops, int count)
{
    const loop last = loops[count - 1];
    if (count <= 2)
        add_plane(w, sums, terms, count == 2 ? last : (loop){1, 0, 0}, loops[0]);
    for (int64_t i = 0; count > 2 && i < last.extent; i++)
        add_box(w, sums + i * last.sums, terms + i * last.terms, loops, count - 1);
}

// Long loops go inside short ones, and long runs of copies innermost.
static int64_t rank_of(loop l)
{
    return l.extent < LONG_ROW ? l.extent : LONG_ROW + (l.sums == 0 && l.extent > LONG_ROW);
}

static void order_loops(loop *loops, int count)
{
    for (int next = 1; next < count; next++) {
        const loop moved = loops[next];
        int place = next;
        for (; place > 0 && rank_of(loops[place - 1]) < rank_of(moved); place--)
            loops[place] = loops[place - 1];
        loops[place] = moved;
    }
}

// The part of a stretch that was copied from entries [low, low + extent).
static tr_stretch clip(tr_stretch s, int64_t low, int64_t extent)
{
    if (s.step == 0) {
        s.length *= s.source >= low && s.source - low < extent;
        return s;
    }
    const int64_t begin = s.step > 0 ? low - s.source : s.source - (low + extent - 1);
    const int64_t skipped = tr_max64(begin, 0);
    return (tr_stretch){s.first + skipped, tr_min64(s.length, begin + extent) - skipped,
                        s.source + skipped * s.step, s.step};
}

static void start_sums(cursor *c)
{
    if (!c->has_sums)
        memset(c->sums, 0, (size_t)c->bytes);
    c->has_sums = true;
}

static tr_status add_patch(void *context, const tr_patch *patch)
{
    cursor *c = context;
    const gradient_work *w = c->shared;
    const tr_view *in = &w->work.job->step->operand[1];
    int64_t stride[TR_MAX_RANK];
    tr_strided terms = {w->work.job->data[1], in->rank, {0}, stride, w->dtype};
    loop loops[TR_MAX_RANK] = {{0}};
    char *sums = c->sums;
    bool fills_block = !patch->is_border;
    for (int k = 0; k < in->rank; k++) {
        const int axis = w->axis[k];
        const tr_stretch s = clip(patch->along[axis], c->block.origin[k], c->block.extent[k]);
        if (s.length <= 0)
            return TR_OK;
        stride[k] = tr_bytes_along(in, axis);
        terms.extent[k] = s.length;
        terms.data += s.first * stride[k];
        sums += (s.source - c->block.origin[k]) * c->stride[k];
        loops[in->rank - 1 - k] = (loop){s.length, s.step * c->stride[k], stride[k]};
        fills_block &= s.length == c->block.extent[k];
    }
    if (fills_block) {
        tr_fetch_box(&terms, w->compute, c->sums, c->stage);
        c->has_sums = true;
        return TR_OK;
    }
    start_sums(c);
    order_loops(loops, in->rank);
    add_box(w, sums, terms.data, loops, in->rank);
    return TR_OK;
}

static void sum_block(cursor *c)
{
    const gradient_work *w = c->shared;
    const tr_job *job = w->work.job;
    const tr_nest *nest = &w->work.tiling.nest;
    tr_strided out = {
        job->data[0] + c->block.offset[0], nest->rank, {0}, nest->stride[0], w->dtype};
    c->bytes = tr_dtype_size(w->compute);
    for (int k = nest->rank - 1; k >= 0; c->bytes *= c->block.extent[k--]) {
        out.extent[k] = c->block.extent[k];
        c->stride[k] = c->bytes;
    }
    c->has_sums = false;
    tr_visit_patches(job->step->params, &job->step->operand[0], (int64_t[TR_MAX_RANK]){0},
                     job->step->operand[1].shape, add_patch, c);
    start_sums(c);
    tr_store_box(&out, w->compute, c->sums, c->stage);
}

static void sum_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    cursor c = {.shared = context, .sums = scratch};
    const tr_tiling *tiling = &c.shared->work.tiling;
    c.stage = c.sums + tiling->scratch / 2;
    TR_FOR_BLOCKS (index, &c.block, tiling, begin, end)
        sum_block(&c);
}

TR_CPU_STEP(pad_grad)(const tr_job *job)
{
    gradient_work shared;
    tr_work_init(&shared.work, job);
    tr_pad_axes(job->step, shared.axis);
    shared.dtype = job->step->operand[0].dtype;
    shared.compute = tr_compute_dtype(shared.dtype);
    return tr_run_work(&shared.work, sum_blocks, &shared);
}
