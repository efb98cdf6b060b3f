// The process's back end, its devices and their contexts. The first call that needs them reads the
// TOPROPE_ variables; while one of those is bad, every such call fails.
#pragma once

#include "runtime/stream.h"

typedef struct {
    int device;
    bool is_primary;   // the one that aclrtSetDevice selects; it is never destroyed
    tr_stream *stream; // what a null stream means
} tr_context;

tr_status tr_device_backend(const tr_backend **backend);
// Overrides TOPROPE_DEVICE while nothing is running. Memory and streams carry over, so once the
// devices are open it can only change between back ends that share them: cpu and reference.
tr_status tr_use_backend(const char *name);
tr_status tr_device_count(int *count);
tr_status tr_check_device(int64_t device, const char *who);
// TOPROPE_SOC, or the default if that is unset, bad or the default's family, Ascend910B.
const char *tr_soc_name(void);

tr_status tr_primary_context(int device, const char *who, tr_context **context);
bool tr_has_primary_context(int device); // of a device that exists
tr_status tr_create_context(int device, const char *who, tr_context **context);
tr_status tr_destroy_context(tr_context *context, const char *who);

void tr_choose_context(tr_context *context);
// The live context that this thread chose, or NULL.
tr_context *tr_chosen_context(void);
// That, or else the primary context of device 0.
tr_status tr_working_context(const char *who, tr_context **context);
