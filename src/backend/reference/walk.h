// Element access by index, for the reference steps.
#pragma once

#include "backend/job.h"
#include "core/element.h"
#include "plan/kinds.h"

// One tr_reference_<kind> for each kind of step.
#define TR_DECLARE_REFERENCE(KIND, kind) tr_status tr_reference_##kind(const tr_job *job);
TR_STEP_KINDS(TR_DECLARE_REFERENCE)

typedef struct {
    int64_t at[TR_MAX_RANK];
} tr_index;

// Steps to the next index of `shape` in row-major order, leaving the axes in the bit set `skip`
// alone. False after the last, when those it moves are 0 again.
bool tr_next_index(const tr_view *shape, unsigned skip, tr_index *index);

char *tr_element(const tr_job *job, int operand, const tr_index *index);
tr_number tr_load(const tr_job *job, int operand, const tr_index *index);
void tr_store(const tr_job *job, int operand, const tr_index *index, tr_number value);
