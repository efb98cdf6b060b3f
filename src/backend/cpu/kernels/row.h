// The row step's tasks, one for each type that it computes in.
#pragma once

#include "backend/cpu/kernel.h"
#include "plan/steps/row.h"

// Their context.
typedef struct {
    tr_work work;
    tr_lines lines;
    int line_threads; // that share the passes over one line
} tr_row_work;

tr_task TR_KERNEL(row_f32), TR_KERNEL(row_f64);
