#include "backend/backend.h"

#include "acl/acl_base.h"
#include "backend/host.h"
#include "core/diag.h"
#include "core/fork.h"

#include <string.h>

static const tr_backend *const backends[] = {&tr_cpu_backend, &tr_reference_backend};

TR_FORK_SAFE_MUTEX(open_mutex, TR_LOCK_BACKEND)
static int device_count[TR_COUNT_OF(backends)]; // 0 until the back end is open

const char *tr_backend_name(int index)
{
    return (size_t)index < TR_COUNT_OF(backends) ? backends[index]->name : NULL;
}

tr_status tr_open_backend(const char *name, const char *who, const tr_backend **backend,
                          int *devices)
{
    int index = 0;
    while (tr_backend_name(index) && strcmp(name, tr_backend_name(index)) != 0)
        index++;
    if (!tr_backend_name(index))
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "is \"%.64s\", but must be cpu or reference",
                       name);

    pthread_mutex_lock(&open_mutex);
    *backend = backends[index];
    *devices = device_count[index];
    tr_status status = *devices ? TR_OK : (*backend)->open(devices);
    if (status == TR_OK)
        device_count[index] = *devices;
    pthread_mutex_unlock(&open_mutex);
    return status;
}
