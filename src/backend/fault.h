// The kinds of bad data. They are apart from job.h so that a new one recompiles few kernels.
#pragma once

#include "backend/job.h"

typedef enum { TR_FAULT_BAD_INDEX = 0, TR_FAULT_ZERO_DIVISOR, TR_FAULT_BAD_WEIGHTS } tr_fault_kind;

// Says what the fault was, in the name of the operator `who`, and returns TR_BAD_DATA.
tr_status tr_report_fault(const tr_fault *fault, const char *who);
