// The dropout step: a block's bits become factors in a buffer, for the map loops to multiply by.
#include "plan/steps/dropout.h"
#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"

enum { INDEX = TR_DROPOUT_MASK, WORDS = VEC_BYTES / 4 }; // the index is the nest's last operand

// Writes eight factors of `size` bytes for each byte of the mask.
TR_INLINE void spread_bits(const char *mask, int64_t stride, int64_t bytes, double scale,
                           int64_t size, char *factors)
{
    vi32 kept = size == 4 ? (vi32)((vf32){0} + (float)scale) : (vi32)((vf64){0} + scale);
    vi32 bit;
    for (int64_t i = 0; i < WORDS; i++)
        bit[i] = 1 << (i * 4 / size);
    for (int64_t i = 0; i < bytes; i++) {
        vi32 byte = (vi32){0} + (uint8_t)mask[i * stride];
        for (int64_t first = 0; first < 8; first += VEC_BYTES / size) {
            vi32 own = bit << first;
            vec_store(factors + (8 * i + first) * size, (vu8)(((byte & own) == own) & kept), false);
        }
    }
}

static tr_rows make_factors(const tr_job *job, int64_t first, int64_t count, char *room)
{
    const tr_dropout_params *dropout = job->step->params;
    tr_dtype dtype = tr_compute_dtype(job->step->operand[TR_DROPOUT_OUT].dtype);
    int64_t stride = job->step->operand[TR_DROPOUT_MASK].stride[0];
    const char *mask = job->data[TR_DROPOUT_MASK] + first / 8 * stride;
    int64_t bytes = tr_ceil_div(first % 8 + count, 8);
    if (dtype == TR_F32)
        spread_bits(mask, stride, bytes, dropout->scale, sizeof(float), room);
    else
        spread_bits(mask, stride, bytes, dropout->scale, sizeof(double), room);
    return (tr_rows){.data = room + first % 8 * tr_dtype_size(dtype), .dtype = dtype};
}

static void dropout_block(const tr_work *work, const tr_block *block, void *scratch)
{
    (void)scratch;
    const tr_job *job = work->job;
    const tr_nest *nest = &work->tiling.nest;
    tr_dtype dtype = job->step->operand[TR_DROPOUT_OUT].dtype;
    tr_box box = {nest->rank, block->extent, tr_dtype_size(dtype)};
    int64_t count = 1;
    for (int loop = 0; loop < nest->rank; loop++)
        count *= block->extent[loop];
    _Alignas(CACHE_LINE) char factors[(TR_DROPOUT_BLOCK + 8) * sizeof(double)];
    _Alignas(CACHE_LINE) char packed[TR_DROPOUT_BLOCK * sizeof(double)];
    char *out = job->data[TR_DROPOUT_OUT] + block->offset[TR_DROPOUT_OUT];
    char *in = job->data[TR_DROPOUT_IN] + block->offset[TR_DROPOUT_IN];
    bool packs_out = work->tiling.packed >> TR_DROPOUT_OUT & 1;
    bool packs_in = work->tiling.packed >> TR_DROPOUT_IN & 1;
    if (packs_in)
        tr_move_box(&box, packed, NULL, in, nest->stride[TR_DROPOUT_IN], false);
    tr_rows operand[] = {{.data = packs_out ? packed : out, .dtype = dtype},
                         {.data = packs_in ? packed : in, .dtype = dtype},
                         make_factors(job, block->offset[INDEX], count, factors)};
    tr_map_rows(TR_FN_mul, tr_compute_dtype(dtype), operand, 1, count, !packs_out && work->streams);
    if (packs_out)
        tr_move_box(&box, out, nest->stride[TR_DROPOUT_OUT], packed, NULL, false);
}

static void dropout_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    for_each_block(work, begin, end, scratch, dropout_block);
    vec_fence(work->streams);
}

TR_CPU_STEP(dropout)(const tr_job *job)
{
    return tr_run_blocks(job, dropout_blocks);
}
