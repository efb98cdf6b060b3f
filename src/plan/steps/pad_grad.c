#include "plan/steps/pad_grad.h"

#include "plan/kinds.h"

enum { BLOCK_BYTES = 32 << 10 };

tr_status tr_pad_grad(tr_plan *p, const tr_view *out, const tr_view *in, const tr_pad_params *pad)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_PAD_GRAD,
                                          .outputs = 1,
                                          .operands = 2,
                                          .operand = {out, in},
                                          .params = pad,
                                          .params_size = sizeof *pad});
}

void tr_tile_pad_grad(const tr_step *step, int cores, tr_tiling *tiling)
{
    const int64_t size = tr_dtype_size(tr_compute_dtype(step->operand[0].dtype));
    tr_tile_patches(step, cores, BLOCK_BYTES / size, tiling);
    tiling->scratch = (int64_t)2 * BLOCK_BYTES;
}
