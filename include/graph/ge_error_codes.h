/* A name that GE programs include. */
#ifdef __cplusplus
#include "../ge/ge_error_codes.h"
#endif
