// Reading the lists of plan/ends.h.
#pragma once

#include "backend/reference/walk.h"
#include "plan/ends.h"

// One past the list is `count`.
static inline int64_t tr_end_at(const tr_job *job, int operand, int64_t at, int64_t count)
{
    bool is_listed = at < job->step->operand[operand].shape[0];
    return at < 0 ? 0 : is_listed ? tr_load(job, operand, &(tr_index){{at}}).bits : count;
}

// Raises a fault if they are bad.
static inline bool tr_are_good_ends(const tr_job *job, int operand, int64_t count)
{
    for (int64_t at = 0; at < job->step->operand[operand].shape[0]; at++) {
        int64_t first = tr_end_at(job, operand, at - 1, count);
        int64_t end = tr_end_at(job, operand, at, count);
        if (!tr_is_good_end(first, end, count)) {
            tr_raise_bad_index(job->fault, tr_blamed_for_end(first, end), count + 1);
            return false;
        }
    }
    return true;
}
