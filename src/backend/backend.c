#include "backend/backend.h"

#include "acl/acl_base.h"
#include "backend/host.h"
#include "core/diag.h"
#include "core/fork.h"

#include <dlfcn.h>
#include <string.h>

#define CUDA_LIBRARY "libtoprope_cuda.so"

enum { BACKENDS = 3 };
static const char *const names[BACKENDS] = {"cpu", "reference", "cuda"};

TR_FORK_SAFE_MUTEX(open_mutex, TR_LOCK_BACKEND)
static const tr_backend *backends[BACKENDS] = {&tr_cpu_backend, &tr_reference_backend};
static int device_count[BACKENDS]; // 0 until the back end is open

const char *tr_backend_name(int index)
{
    return (unsigned)index < BACKENDS ? names[index] : NULL;
}

// The engine's own folder is on its search path. The plug-in is never unloaded.
static tr_status load_cuda(const tr_backend **backend, const char *who)
{
    void *library = dlopen(CUDA_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    *backend = library ? dlsym(library, "tr_cuda_backend") : NULL;
    if (*backend)
        return TR_OK;
    tr_fail(ACL_ERROR_RT_NO_DEVICE, who,
            "is \"cuda\", but " CUDA_LIBRARY " did not load (it is built when nvcc is "
            "present, and needs cuBLASLt): %s",
            dlerror());
    return ACL_ERROR_RT_NO_DEVICE;
}

static tr_status open_once(int index, const char *who)
{
    if (device_count[index])
        return TR_OK;
    if (!backends[index])
        TR_TRY(load_cuda(&backends[index], who));
    int devices;
    TR_TRY(backends[index]->open(&devices));
    device_count[index] = devices;
    return TR_OK;
}

tr_status tr_open_backend(const char *name, const char *who, const tr_backend **backend,
                          int *devices)
{
    int index = 0;
    while (index < BACKENDS && strcmp(name, names[index]) != 0)
        index++;
    if (index == BACKENDS)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                       "is \"%.64s\", but must be cpu, reference or cuda", name);

    pthread_mutex_lock(&open_mutex);
    tr_status status = open_once(index, who);
    *backend = backends[index];
    *devices = device_count[index];
    pthread_mutex_unlock(&open_mutex);
    return status;
}
