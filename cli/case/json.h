// A case as JSON, for scripts that make the call themselves. docs/testing.md gives the form.
#pragma once

#include "case/case.h"

#include <cjson/cJSON.h>

// For cJSON_Delete. Outputs must have been inferred.
cJSON *tr_case_json(const tr_case *c);

// Exactly, where cJSON's own numbers are doubles.
void tr_add_json_integer(cJSON *object, const char *name, int64_t value);
void tr_add_json_integers(cJSON *object, const char *name, const int64_t *value, int64_t count);
