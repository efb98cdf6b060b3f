// Runs one case on the loaded library and gives the verdict.
#pragma once

#include "judge/result.h"
#include "judge/scene.h"

typedef struct {
    const char *sdk;
    const char *own_sdk; // this program's
    bool is_foreign;     // the two differ
    const char *device;  // for TOPROPE_DEVICE, or NULL
    const char *against; // the device that gives expected values in place of the reference, or NULL
    bool is_binary;
    int jobs;
    double timeout; // seconds that one stage of a case may take
} tr_settings;

// Fills the outputs' `want` by some other means than the reference. May conclude and return false.
typedef bool tr_oracle(tr_scene *scene, tr_result *result);

// Whether the case can be called on its route, with the names that the library has. If not,
// concludes that it is skipped.
bool tr_is_callable(const tr_settings *settings, tr_case *c, tr_result *result);
// Gives the case the arguments and the tolerance that it is judged with. Once for each case.
void tr_apply_settings(const tr_settings *settings, tr_case *c);
// Whether the case expects a refusal whose code does not matter.
bool tr_takes_any_refusal(const tr_settings *settings, const tr_case *c);
// `oracle` may be NULL.
void tr_judge(const tr_settings *settings, tr_case *c, tr_oracle *oracle, tr_result *result);
