// The row grad step's tasks, one for each type that it computes in.
#pragma once

#include "backend/cpu/kernel.h"
#include "plan/steps/row_grad.h"

// Their context.
typedef struct {
    tr_work work;
    tr_lines lines;
} tr_row_grad_work;

tr_task TR_KERNEL(row_grad_f32), TR_KERNEL(row_grad_f64);
