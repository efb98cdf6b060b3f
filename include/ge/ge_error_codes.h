// The status codes of the GE face. A failure is the aclError that the C API gave.
#ifndef GE_GE_ERROR_CODES_H
#define GE_GE_ERROR_CODES_H

#include <cstdint>

namespace ge
{

using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
// Programs often define these two as macros, before or after they include this.
#ifndef SUCCESS
constexpr Status SUCCESS = 0;
#endif
#ifndef FAILED
constexpr Status FAILED = 0xFFFFFFFF;
#endif

} // namespace ge

#endif
