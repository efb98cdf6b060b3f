/* Single operators that are compiled when they are called. */
#ifndef ACL_ACL_OP_COMPILER_H
#define ACL_ACL_OP_COMPILER_H

#include "acl_op.h"

#endif
