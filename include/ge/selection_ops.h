// A name that GE programs include.
#include "all_ops.h"
