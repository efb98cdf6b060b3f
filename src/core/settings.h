// The TOPROPE_ environment variables. One that is empty counts as unset.
#pragma once

#include "core/base.h"

const char *tr_text_setting(const char *name, const char *fallback);

// Sets *count if the variable is set. Refuses anything but a whole number from 1 to `most`.
tr_status tr_count_setting(const char *name, int most, int *count);
