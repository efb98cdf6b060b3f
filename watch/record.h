// The recorder: each distinct operator call, as a case. Planning gives the call's form, and its
// first launch gives the data.
#pragma once

#include "ops/schema.h"
#include "watch.h"

void tr_note_call(const tr_op *op, const tr_value *value, tr_plan *p);
// Before the plan's work is queued.
void tr_record_call(tr_queue *queue, const tr_plan *p, void *const slot_data[]);
