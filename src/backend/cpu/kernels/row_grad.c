// The row grad step. The passes themselves are in row_grad_loops.h.
#include "backend/cpu/kernels/row_grad.h"

TR_CPU_STEP(row_grad)(const tr_job *job)
{
    const tr_row_grad_params *params = job->step->params;
    tr_row_grad_work row;
    tr_work_init(&row.work, job);
    const tr_line_spec spec = tr_row_grad_line_spec(job->step);
    tr_lines_of(&row.lines, &row.work.tiling.nest, job->step, &spec);
    return tr_run_work(
        &row.work, params->compute == TR_F64 ? TR_KERNEL(row_grad_f64) : TR_KERNEL(row_grad_f32),
        &row);
}
