// A name that GE programs include.
#include "operator.h"
