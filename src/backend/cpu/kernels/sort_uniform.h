// The sort step's variant TR_SORT_UNIFORM.
#pragma once

#include "backend/cpu/kernel.h"

#define tr_sort_uniform TR_KERNEL(sort_uniform)
tr_status tr_sort_uniform(const tr_work *work);
