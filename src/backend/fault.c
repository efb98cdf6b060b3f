#include "backend/fault.h"

#include "core/diag.h"

#include <inttypes.h>

tr_status tr_report_fault(const tr_fault *fault, const char *who)
{
    if (fault->kind == TR_FAULT_ZERO_DIVISOR)
        return tr_fail(TR_BAD_DATA, who, "integer division by zero");
    if (fault->kind == TR_FAULT_BAD_WEIGHTS)
        return tr_fail(
            TR_BAD_DATA, who,
            "a row of weights has a negative one, or a sum that is not finite and positive");
    return tr_fail(TR_BAD_DATA, who, "index %" PRId64 " is out of range [0, %" PRId64 ")",
                   fault->index, fault->limit);
}
