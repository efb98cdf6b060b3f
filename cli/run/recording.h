// The recorder's calls from all processes, as a case file.
#pragma once

#include "run/wire.h"

#include <stdio.h>

#define TR_RECORDING_HEADER "name,op,args\n"

// The folder beside the file that holds its data, in full, for free(). NULL, with the cause in
// tr_last_cause(), if a case could not name it.
char *tr_recording_folder(const char *path);

void tr_take_case(FILE *file, uint64_t key, const char *text, size_t bytes);
void tr_end_recording(const char *path);
