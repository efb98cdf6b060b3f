// The files that let somebody else see a finding.
#pragma once

#include "judge/judge.h"

#include <stdio.h>

// Writes STEM.csv, which `toprope test` replays, the bug report STEM.md, and the program STEM.c
// unless the case's data is too large for one. Makes the folder. `origin` says where it came from.
tr_status tr_write_finding(const char *stem, const tr_settings *settings, tr_case *c,
                           const tr_result *result, const char *origin);

// reproducer.c: a C program that makes the call and exits with 1 if the fault is there. The scene
// has its expected values, if the call is legal.
bool tr_fits_reproducer(const tr_scene *scene);
void tr_write_reproducer(FILE *file, tr_scene *scene, const char *summary, double timeout);
const char *tr_reproducer_libraries(const tr_case *c); // "-lascendcl ..."

// reproducer_call.c: the statements that set `status`, given `stream` and `storages`.
void tr_write_call(FILE *file, const tr_scene *scene);
// As a C string literal, which is also safe in a comment.
void tr_write_c_string(FILE *file, const char *text);
void tr_write_c_real(FILE *file, double value);
const char *tr_c_dtype(tr_dtype dtype); // "ACL_FLOAT"
