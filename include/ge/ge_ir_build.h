// A name that GE programs include.
#include "graph.h"
