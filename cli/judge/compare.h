// Whether an output's values are the expected ones.
#pragma once

#include "judge/result.h"
#include "judge/scene.h"

// `got` is dense. On a difference, concludes with the first wrong element and returns false.
bool tr_compare_output(tr_scene *scene, const tr_operand *out, const char *got, tr_result *result);
// How far element `index` of an output may be from its expected value.
double tr_allowed_error(tr_scene *scene, const tr_operand *out, int64_t index);
bool tr_must_be_exact(const tr_case *c, const tr_operand *out);
