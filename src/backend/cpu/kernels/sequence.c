// The sequence step: each block's terms go into a buffer, and from there to the output's dtype.
#include "plan/steps/sequence.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"

typedef union {
    int64_t integer[TR_SEQUENCE_BLOCK];
    double real[TR_SEQUENCE_BLOCK];
} terms;

static void compute_terms(tr_sequence_params sequence, int64_t first, int count, terms *term)
{
    if (sequence.compute == TR_I64)
        for (int i = 0; i < count; i++)
            term->integer[i] = tr_integer_term(&sequence, first + i);
    else
        for (int i = 0; i < count; i++)
            term->real[i] = tr_real_term(&sequence, (double)first + i);
}

static void sequence_block(const tr_work *work, const tr_block *block)
{
    const tr_sequence_params *sequence = work->job->step->params;
    tr_dtype dtype = work->job->step->operand[0].dtype;
    terms computed;
    terms converted;
    compute_terms(*sequence, block->origin[0], (int)block->extent[0], &computed);

    char *out = work->job->data[0] + block->offset[0];
    const int64_t *stride = work->tiling.nest.stride[0];
    tr_box box = {1, block->extent, tr_dtype_size(dtype)};
    bool is_dense = stride[0] == box.size;
    tr_rows from = {.data = (char *)&computed, .dtype = sequence->compute};
    tr_rows to = {.data = is_dense ? out : (char *)&converted, .dtype = dtype};
    tr_convert_rows(&to, &from, 1, block->extent[0], is_dense && work->streams);
    if (!is_dense)
        tr_move_box(&box, out, stride, to.data, NULL, false);
}

static void sequence_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const tr_work *work = context;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        sequence_block(work, &block);
    vec_fence(work->streams);
}

TR_CPU_STEP(sequence)(const tr_job *job)
{
    return tr_run_blocks(job, sequence_blocks);
}
