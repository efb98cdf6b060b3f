// What came of one case.
#pragma once

#include "core/base.h"

typedef enum {
    TR_PASSED,
    TR_SKIPPED,
    TR_BAD_CASE, // it could not be read or run as written
    TR_UNUSABLE, // the library could not be loaded or started, so no case can run
    // The findings.
    TR_CRASH,
    TR_HANG,
    TR_LEGAL_REFUSED,
    TR_ILLEGAL_ACCEPTED,
    TR_WRONG_STATUS,
    TR_WRONG_VALUE,
    TR_STRAY_WRITE,
    TR_VERDICT_COUNT,
} tr_verdict;

// Plain data, small enough to cross a pipe in one piece.
typedef struct {
    int64_t index;
    tr_verdict verdict;
    double seconds;   // of the call itself, from its first phase to its synchronise
    char cause[120];  // the same for findings that probably have one cause
    char detail[600]; // for people
} tr_result;

const char *tr_verdict_name(tr_verdict verdict); // "wrong value"

static inline bool tr_is_finding(tr_verdict verdict)
{
    return verdict >= TR_CRASH;
}

// Sets the verdict, cause and detail, and returns false. In the cause, anything in brackets and
// any word with a digit is dropped, so that a library's message can serve as one.
bool tr_conclude(tr_result *result, tr_verdict verdict, const char *cause, const char *format, ...)
    TR_PRINTF(4, 5);

// What a worker is doing, for the report if it never returns.
typedef enum {
    TR_STAGE_IDLE,
    TR_STAGE_READING,   // parsing or drawing the case, which plans it
    TR_STAGE_REFERENCE, // making data and expected values
    TR_STAGE_RUNTIME,
    TR_STAGE_FIRST_PHASE,
    TR_STAGE_EXECUTION,
} tr_case_stage;
extern const char *const tr_stage_names[];

void tr_enter_stage(tr_case_stage stage);
void tr_publish_stage(int *place); // from now on tr_enter_stage writes there
