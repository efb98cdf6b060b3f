// The row step. The passes themselves are in row_loops.h.
#include "backend/cpu/kernels/row.h"

TR_CPU_STEP(row)(const tr_job *job)
{
    tr_row_work row;
    tr_work_init(&row.work, job);
    const tr_line_spec spec = tr_row_line_spec(job->step);
    tr_lines_of(&row.lines, &row.work.tiling.nest, job->step, &spec);
    tr_task *task = tr_row_dtype(job->step) == TR_F64 ? TR_KERNEL(row_f64) : TR_KERNEL(row_f32);
    row.line_threads = 1;
    if (row.work.tiling.variant & TR_ROW_SHARES_LINES) {
        row.line_threads = row.work.tiling.threads;
        row.work.tiling.threads = 1;
    }
    return tr_run_work(&row.work, task, &row);
}
