#include "plan/steps/join.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"

enum { BLOCK_BYTES = 32 << 10 };

void tr_begin_join(tr_joiner *j, const tr_view *out, int axis)
{
    j->out = out;
    j->axis = axis;
    j->first = j->end = 0;
    j->count = 0;
}

tr_status tr_end_join(tr_plan *p, tr_joiner *j)
{
    const tr_view place = tr_slice(j->out, j->axis, j->first, j->end - j->first, 1);
    const tr_join_params join = {j->axis};
    tr_step_spec spec = {.kind = TR_STEP_JOIN,
                         .outputs = 1,
                         .operands = 1 + j->count,
                         .operand = {&place},
                         .params = &join,
                         .params_size = sizeof join};
    for (int i = 0; i < j->count; i++)
        spec.operand[1 + i] = &j->part[i];
    j->first = j->end;
    j->count = 0;
    if (spec.operands <= 2)
        return spec.operands == 2 ? tr_assign(p, &place, &j->part[0]) : TR_OK;
    return tr_add_step(p, &spec);
}

// Whether the part lies closest along the same axis as out does, of those along which it turns.
static bool lies_alike(const tr_view *part, const tr_view *out)
{
    int closest = -1;
    for (int axis = 0; axis < part->rank; axis++)
        if (part->shape[axis] > 1 &&
            (closest < 0 || tr_abs64(out->stride[axis]) < tr_abs64(out->stride[closest])))
            closest = axis;
    return closest < 0 || part->stride[closest] == 1;
}

tr_status tr_join_part(tr_plan *p, tr_joiner *j, const tr_view *part)
{
    if (tr_count(part) == 0)
        return TR_OK;
    // A map has the loops that convert and transpose.
    const bool goes_alone = part->dtype != j->out->dtype || !lies_alike(part, j->out);
    if (goes_alone || j->count == (int)TR_COUNT_OF(j->part))
        TR_TRY(tr_end_join(p, j));
    j->part[j->count++] = *part;
    j->end += part->shape[j->axis];
    return goes_alone ? tr_end_join(p, j) : TR_OK;
}

void tr_tile_join(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_tile_patches(step, cores, BLOCK_BYTES / tr_dtype_size(step->operand[0].dtype), tiling);
}
