// libhccl.so has no collectives: clients look those up by name, and report that they are missing.
// It holds the names that torch-npu links from no library in particular. They have no public
// header, and ignore their arguments, which the caller cleans up in every ABI that we build for.
#include "api/lack.h"

#define LACKING(name, feature)   \
    aclError name(void);         \
    aclError name(void)          \
    {                            \
        return TR_LACK(feature); \
    }

#define KERNELS "kernels compiled for Ascend processors"
LACKING(rtDevBinaryRegister, KERNELS)
LACKING(rtFunctionRegister, KERNELS)
LACKING(rtGetC2cCtrlAddr, KERNELS)
LACKING(rtKernelLaunch, KERNELS)

#define PROFILER "the Ascend profiler"
LACKING(MsprofGetHashId, PROFILER)
LACKING(MsprofRegisterCallback, PROFILER)
LACKING(MsprofReportAdditionalInfo, PROFILER)
LACKING(MsprofReportApi, PROFILER)
LACKING(MsprofReportCompactInfo, PROFILER)
LACKING(MsprofSysCycleTime, PROFILER)
