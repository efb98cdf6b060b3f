// The cards, errors, and the driver's own calls by name.
#include "cuda/stand_in/stand_in.h"

#include <cuda.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace stand_in
{

// Usually few, so that small tensors overflow a grid. With more, work is cut into more parts.
static int processors()
{
    const char *setting = getenv("STAND_IN_PROCESSORS");
    return setting ? std::stoi(setting) : 2;
}

static thread_local int selected;

void die(const char *format, ...) // NOLINT(cert-dcl50-cpp): it is checked as printf is
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

std::unique_lock<std::recursive_mutex> lock()
{
    static std::recursive_mutex mutex;
    return std::unique_lock(mutex);
}

int current_card()
{
    return selected;
}

} // namespace stand_in

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = stand_in::CARDS;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= stand_in::CARDS)
        return cudaErrorInvalidDevice;
    stand_in::selected = device;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attr, int /*device*/)
{
    *value = attr == cudaDevAttrComputeCapabilityMajor ? 9 : stand_in::processors();
    return cudaSuccess;
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

const char *cudaGetErrorName(cudaError_t error)
{
    static thread_local std::string name;
    name = "cudaError " + std::to_string(error);
    return name.c_str();
}

const char *cudaGetErrorString(cudaError_t /*error*/)
{
    return "refused by the stand-in";
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = cudaGetErrorName(cudaError_t(error));
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult *driverStatus)
{
#define CALL(name) {#name, reinterpret_cast<void *>(name)}
    std::map<std::string, void *> calls = {CALL(cuGetErrorName),   CALL(cuMemAddressReserve),
                                           CALL(cuMemAddressFree), CALL(cuMemCreate),
                                           CALL(cuMemRelease),     CALL(cuMemMap),
                                           CALL(cuMemUnmap),       CALL(cuMemSetAccess)};
    *funcPtr = calls[symbol];
    *driverStatus = *funcPtr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    return cudaSuccess;
}

// The linker sends the plug-in's calls of the CPU back end here, so that a test can forbid them.
extern "C" int __real_tr_cpu_run(const void *job);

extern "C" int __wrap_tr_cpu_run(const void *job)
{
    if (getenv("STAND_IN_FORBIDS_ROUND_TRIPS"))
        stand_in::die("a round trip to the host");
    return __real_tr_cpu_run(job);
}
