// A case as JSON, for scripts that make the call themselves. docs/testing.md gives the form.
#pragma once

#include "case/case.h"

#include <cjson/cJSON.h>

// For cJSON_Delete. Outputs must have been inferred.
cJSON *tr_case_json(const tr_case *c);
