// GE's element types and formats, which have AscendCL's values.
#ifndef GE_TYPES_H
#define GE_TYPES_H

#include "../toprope/types.h"

#include <map>
#include <string>
#include <vector>

namespace ge
{

// Programs that say `using namespace ge` count on these.
using std::map;
using std::string;
using std::vector;

enum DataType {
    DT_FLOAT = ACL_FLOAT,
    DT_FLOAT16 = ACL_FLOAT16,
    DT_INT8 = ACL_INT8,
    DT_INT32 = ACL_INT32,
    DT_UINT8 = ACL_UINT8,
    DT_INT16 = ACL_INT16,
    DT_UINT16 = ACL_UINT16,
    DT_UINT32 = ACL_UINT32,
    DT_INT64 = ACL_INT64,
    DT_UINT64 = ACL_UINT64,
    DT_DOUBLE = ACL_DOUBLE,
    DT_BOOL = ACL_BOOL,
    DT_STRING = ACL_STRING,
    DT_COMPLEX64 = ACL_COMPLEX64,
    DT_COMPLEX128 = ACL_COMPLEX128,
    DT_BF16 = ACL_BF16,
    DT_UNDEFINED = 28,
    DT_INT4 = ACL_INT4,
    DT_COMPLEX32 = ACL_COMPLEX32,
};

// These only name the axes; the data is dense and row-major in all of them.
enum Format {
    FORMAT_NCHW = ACL_FORMAT_NCHW,
    FORMAT_NHWC = ACL_FORMAT_NHWC,
    FORMAT_ND = ACL_FORMAT_ND,
    FORMAT_HWCN = ACL_FORMAT_HWCN,
    FORMAT_NDHWC = ACL_FORMAT_NDHWC,
    FORMAT_NCDHW = ACL_FORMAT_NCDHW,
    FORMAT_NC = ACL_FORMAT_NC,
    FORMAT_NCL = ACL_FORMAT_NCL,
};

enum Placement { kPlacementHost = 0 };

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2; // as the only extent: the rank is unknown

// The bytes of one element, or -1 for a type that no operator takes.
inline int GetSizeByDataType(DataType type)
{
    toprope_tensor scalar = {static_cast<aclDataType>(type), 0, {0}, nullptr, 0};
    return toprope_measure(&scalar) == ACL_SUCCESS ? static_cast<int>(scalar.bytes) : -1;
}

} // namespace ge

#endif
