// Reading a tensor whose value planning needs, such as an axis.
#pragma once

#include "acl/acl_types.h"
#include "core/base.h"

// Copies device memory to the host once the stream's earlier work is done; a null `stream` waits
// for nothing. Bad data that this work met is left for the client's next synchronise. Refused
// during a capture, when that work has not run.
tr_status tr_fetch(void *to, const void *from, size_t bytes, const aclrtStream *stream,
                   const char *who, const char *name);
