/* A name that GE programs include. */
#ifdef __cplusplus
#include "../ge/ascend_string.h"
#endif
