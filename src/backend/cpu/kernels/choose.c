// The choose step: a row's running sums go into the scratch, and each draw bisects them.
#include "plan/steps/choose.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"
#include "backend/fault.h"

// Returns whether the weights are usable.
static bool add_up(const tr_view *weights, char *row, double *sum)
{
    int64_t count = weights->shape[1];
    int64_t size = tr_dtype_size(weights->dtype);
    tr_rows from = {.data = row, .dtype = weights->dtype};
    if (weights->stride[1] != 1) {
        from.data = (char *)(sum + count);
        tr_move_box(&(tr_box){1, &count, size}, from.data, NULL, row,
                    &(int64_t){weights->stride[1] * size}, false);
    }
    tr_convert_rows(&(tr_rows){.data = (char *)sum, .dtype = TR_F64}, &from, 1, count, false);
    double least = 0;
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        least = sum[i] < least ? sum[i] : least;
        sum[i] = total += sum[i];
    }
    return tr_are_usable_weights(least, total);
}

// Nothing past the first sum that reaches the total can be chosen, even if the target rounds to it.
static int64_t bisect(const double *sum, int64_t count, double fraction)
{
    double total = sum[count - 1];
    double target = fraction * total;
    int64_t first = 0;
    for (; count > 1; count -= count / 2) {
        double middle = sum[first + count / 2 - 1];
        first += ((middle <= target) & (middle < total)) ? count / 2 : 0;
    }
    return first;
}

static void choose_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    const tr_job *job = work->job;
    const tr_view *operand = job->step->operand;
    for (int64_t row = begin; row < end; row++) {
        tr_block block;
        tr_block_at(&work->tiling, row, &block);
        char *out = job->data[TR_CHOOSE_OUT] + block.offset[TR_CHOOSE_OUT];
        const char *fractions = job->data[TR_CHOOSE_FRACTIONS] + block.offset[TR_CHOOSE_FRACTIONS];
        bool is_usable =
            add_up(&operand[TR_CHOOSE_WEIGHTS],
                   job->data[TR_CHOOSE_WEIGHTS] + block.offset[TR_CHOOSE_WEIGHTS], scratch);
        if (!is_usable)
            tr_raise(job->fault, TR_FAULT_BAD_WEIGHTS, 0, 0);
        for (int64_t draw = 0; draw < operand[TR_CHOOSE_OUT].shape[1]; draw++) {
            double fraction;
            memcpy(&fraction, fractions + draw * operand[TR_CHOOSE_FRACTIONS].stride[1] * 8, 8);
            int64_t chosen =
                is_usable ? bisect(scratch, operand[TR_CHOOSE_WEIGHTS].shape[1], fraction) : 0;
            memcpy(out + draw * operand[TR_CHOOSE_OUT].stride[1] * 8, &chosen, 8);
        }
    }
}

TR_CPU_STEP(choose)(const tr_job *job)
{
    return tr_run_blocks(job, choose_rows);
}
