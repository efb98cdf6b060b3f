#include "plan/steps/pad.h"

#include "core/strides.h"
#include "plan/kinds.h"

enum { BLOCK_BYTES = 128 << 10, TRANSPOSED_RUN_BYTES = 128 };

tr_status tr_pad(tr_plan *p, const tr_view *out, const tr_view *in, const tr_pad_params *pad)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_PAD,
                                          .outputs = 1,
                                          .operands = 2,
                                          .operand = {out, in},
                                          .params = pad,
                                          .params_size = sizeof *pad});
}

typedef enum { MIDDLE, BEFORE, AFTER, PARTS } part;

// What entries [first, first + extent) of an axis of out have of one part. It may be empty.
static tr_stretch stretch_of(tr_pad_mode mode, int64_t origin, int64_t width, int64_t first,
                             int64_t extent, part which)
{
    int64_t low = origin + first;
    int64_t high = low + extent;
    if (which != BEFORE)
        low = tr_max64(low, which == AFTER ? width : 0);
    if (which != AFTER)
        high = tr_min64(high, which == BEFORE ? 0 : width);
    if (high <= low)
        return (tr_stretch){0};
    tr_stretch s = {low - origin, high - low, low, 1};
    const int64_t edge = which == AFTER ? width - 1 : 0;
    if (which == MIDDLE)
        return s;
    if (mode == TR_PAD_WRAP)
        s.source += which == AFTER ? -width : width;
    else if (mode == TR_PAD_REFLECT)
        s = (tr_stretch){s.first, s.length, edge - (low - edge), -1};
    else
        s = (tr_stretch){s.first, s.length, edge, 0};
    return s;
}

typedef struct {
    tr_stretch of[TR_MAX_RANK][PARTS];
    tr_stretch whole[TR_MAX_RANK];
    int rank;
    bool is_constant;
    tr_patch patch;
    tr_patch_visitor *visit;
    void *context;
} patch_walk;

// The patch is settled along the axes before this one.
static tr_status walk_from(patch_walk *w, int axis, bool is_border)
{
    if (axis >= w->rank || (is_border && w->is_constant)) {
        for (; axis < w->rank; axis++)
            w->patch.along[axis] = w->whole[axis];
        w->patch.is_border = is_border;
        return w->visit(w->context, &w->patch);
    }
    for (part which = MIDDLE; which < PARTS; which++) {
        if (w->of[axis][which].length == 0)
            continue;
        w->patch.along[axis] = w->of[axis][which];
        TR_TRY(walk_from(w, axis + 1, is_border || which != MIDDLE));
    }
    return TR_OK;
}

tr_status tr_visit_patches(const tr_pad_params *pad, const tr_view *in, const int64_t first[],
                           const int64_t extent[], tr_patch_visitor *visit, void *context)
{
    patch_walk w;
    w.rank = in->rank;
    w.is_constant = pad->mode == TR_PAD_CONSTANT;
    w.visit = visit;
    w.context = context;
    for (int axis = 0; axis < in->rank; axis++) {
        w.whole[axis] = (tr_stretch){first[axis], extent[axis], 0, 0};
        for (part which = MIDDLE; which < PARTS; which++)
            w.of[axis][which] = stretch_of(pad->mode, pad->origin[axis], in->shape[axis],
                                           first[axis], extent[axis], which);
    }
    return walk_from(&w, 0, false);
}

tr_view tr_patch_target(const tr_view *out, const tr_patch *patch)
{
    tr_view target = *out;
    for (int axis = 0; axis < out->rank; axis++)
        target = tr_slice(&target, axis, patch->along[axis].first, patch->along[axis].length, 1);
    return target;
}

tr_view tr_patch_source(const tr_view *in, const tr_patch *patch)
{
    tr_view source = *in;
    for (int axis = 0; axis < in->rank; axis++) {
        const tr_stretch *s = &patch->along[axis];
        source = tr_slice(&source, axis, s->source, s->length, s->step);
    }
    return source;
}

// By out's falling stride, but the axis along which `in` lies closest is one of the last two.
void tr_pad_axes(const tr_step *step, int axis[TR_MAX_RANK])
{
    const tr_view *out = &step->operand[0];
    const tr_view *in = &step->operand[1];
    for (int next = 0; next < out->rank; next++) {
        int place = next;
        for (; place > 0 && tr_spacing(out, axis[place - 1]) < tr_spacing(out, next); place--)
            axis[place] = axis[place - 1];
        axis[place] = next;
    }
    const int inner = out->rank - 1;
    int closest = inner;
    for (int loop = 0; loop < inner; loop++)
        if (tr_spacing(in, axis[loop]) < tr_spacing(in, axis[closest]))
            closest = loop;
    for (int loop = closest; loop < inner - 1; loop++) {
        const int moved = axis[loop];
        axis[loop] = axis[loop + 1];
        axis[loop + 1] = moved;
    }
}

void tr_tile_patches(const tr_step *step, int cores, int64_t most, tr_tiling *tiling)
{
    const tr_view *out = &step->operand[0];
    const tr_view *in = &step->operand[1];
    const int64_t size = tr_dtype_size(out->dtype);
    const int inner = out->rank - 1;
    int axis[TR_MAX_RANK] = {0};
    tr_pad_axes(step, axis);
    tr_nest *nest = &tiling->nest;
    nest->rank = out->rank;
    nest->operands = 1;
    nest->start[0] = 0;
    for (int loop = 0; loop <= inner; loop++) {
        nest->shape[loop] = out->shape[axis[loop]];
        nest->stride[0][loop] = tr_bytes_along(out, axis[loop]);
    }
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(out), 2 * size));
    tiling->kernel = "patches";
    // The order of the gradient's sums follows its blocks, so those must not follow the threads.
    const int64_t points = step->kind == TR_STEP_PAD_GRAD ? most : tr_block_points(tiling, most);
    const bool transposes =
        inner > 0 && tr_spacing(in, axis[inner - 1]) < tr_spacing(in, axis[inner]);
    const int64_t rows =
        transposes ? tr_min64(nest->shape[inner - 1], TRANSPOSED_RUN_BYTES / size) : 1;
    tr_grow_tile(tiling, inner, inner, points / rows);
    tr_grow_tile(tiling, inner - 1, 0, points / tiling->tile[inner]);
    tr_tiling_end(tiling);
}

void tr_tile_pad(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_tile_patches(step, cores, BLOCK_BYTES / tr_dtype_size(step->operand[0].dtype), tiling);
}
