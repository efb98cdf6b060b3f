// A name that GE programs include.
#include "tensor.h"
