// A name that GE programs include.
#include "ge_error_codes.h"
