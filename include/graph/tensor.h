/* A name that GE programs include. */
#ifdef __cplusplus
#include "../ge/tensor.h"
#endif
