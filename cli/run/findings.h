// The checker's findings from all processes: merged, filtered by a suppression file, and printed.
#pragma once

#include "run/wire.h"

// Adds the file's rules. Leaves the cause in tr_last_cause().
tr_status tr_read_suppressions(const char *path);

void tr_take_finding(const tr_message *message, const char *text);

// Prints the repeats and the totals. Returns whether there was an error.
bool tr_close_findings(void);
