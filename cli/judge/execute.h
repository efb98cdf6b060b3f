// Makes a case's call on the loaded library.
#pragma once

#include "judge/library.h"
#include "judge/result.h"
#include "judge/scene.h"

typedef struct {
    tr_status status;  // the first that was not success
    bool is_setback;   // it came from setting the scene, as aclrtMalloc does
    bool has_run;      // the call was accepted, so any failure came from its work
    const char *where; // the call that gave the status
    char message[400];
    double seconds;
    char **after;   // each storage, as `before` is
    tr_view *shape; // in a counted case, what each output's descriptor says after the call
} tr_outcome;

// One outcome for each of the case's threads, which make the call together on memory and streams
// of their own.
void tr_execute_case(const tr_scene *scene, tr_outcome *outcome);
void tr_outcome_release(const tr_scene *scene, tr_outcome *outcome);
// An output's values as a dense array, for free().
char *tr_output_of(const tr_scene *scene, const tr_outcome *outcome, const tr_operand *operand);
// The output with the shape that it ended with. Its values are the first of those above.
tr_tensor_spec tr_final_spec(const tr_scene *scene, const tr_outcome *outcome,
                             const tr_operand *operand);

// For the routes.

typedef struct {
    const tr_scene *scene;
    const tr_value *value; // as planning takes them: right as they are for plain attributes
    char **device;         // each storage's address, past its guard
    aclrtStream stream;
    tr_outcome *outcome;
} tr_attempt;

// Keeps `status` with the library's message if it is the first failure. True if it is success.
bool tr_note_status(const tr_attempt *call, const char *where, aclError status);
// Waits for the call's work, if it was accepted.
void tr_finish_call(const tr_attempt *call);

void tr_call_aclnn(const tr_attempt *call);
void tr_call_direct(const tr_attempt *call);
void tr_call_graph(const tr_attempt *call);
