// The matmul step's variant for small or narrow matrices.
#pragma once

#include "backend/cpu/kernel.h"

#define tr_multiply_small TR_KERNEL(multiply_small)
tr_status tr_multiply_small(const tr_job *job, const tr_tiling *tiling);
