#include "runtime/device.h"

#include "core/diag.h"
#include "core/recycler.h"
#include "core/settings.h"
#include "runtime/watch.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_SOC "Ascend910B3"
enum { MAX_SOC_LENGTH = 63 };

static _Atomic(const tr_backend *) chosen_backend;
static atomic_int device_count;
static _Atomic(tr_context *) primary[TR_MAX_DEVICES];

static _Thread_local struct {
    tr_context *context;
    unsigned serial; // another thread may destroy it, and a new context take its address
} chosen;

static bool is_soc_name(const char *name)
{
    size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    size_t prefix = strlen("Ascend");
    return strncmp(name, "Ascend", prefix) == 0 && !name[length] && length > prefix &&
           length <= MAX_SOC_LENGTH;
}

const char *tr_soc_name(void)
{
    const char *name = tr_text_setting("TOPROPE_SOC", DEFAULT_SOC);
    // Clients take the 910B family's bare name for an older chip that compiles every operator.
    return is_soc_name(name) && strcmp(name, "Ascend910B") != 0 ? name : DEFAULT_SOC;
}

// Threads that come here together all get the same answer.
static tr_status open_devices(const char *name, const char *who)
{
    const char *soc = tr_text_setting("TOPROPE_SOC", DEFAULT_SOC);
    if (!is_soc_name(soc))
        return tr_fail(ACL_ERROR_INVALID_PARAM, "TOPROPE_SOC",
                       "is \"%.64s\", but must be a chip's name, such as " DEFAULT_SOC, soc);
    const tr_backend *backend;
    int devices;
    TR_TRY(tr_open_backend(name, who, &backend, &devices));
    if (tr_watching)
        TR_TRY(tr_watching->wrap(&backend));
    const tr_backend *before = chosen_backend;
    if (before && before->allocate != backend->allocate)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%s cannot take over the memory of %s", name,
                       before->name);
    tr_log_message(TR_LOG_INFO, "toprope %s: %d %s device(s), named %s", TOPROPE_VERSION, devices,
                   backend->name, tr_soc_name());
    device_count = devices;
    chosen_backend = backend;
    return TR_OK;
}

tr_status tr_device_backend(const tr_backend **backend)
{
    if (!chosen_backend)
        TR_TRY(open_devices(tr_text_setting("TOPROPE_DEVICE", "cpu"), "TOPROPE_DEVICE"));
    *backend = chosen_backend;
    return TR_OK;
}

tr_status tr_use_backend(const char *name)
{
    TR_TRY(open_devices(name, "the back end"));
    tr_hand_streams_to(chosen_backend);
    return TR_OK;
}

tr_status tr_device_count(int *count)
{
    const tr_backend *backend;
    TR_TRY(tr_device_backend(&backend));
    *count = device_count;
    return TR_OK;
}

tr_status tr_check_device(int64_t device, const char *who)
{
    int count;
    TR_TRY(tr_device_count(&count));
    if (device < 0 || device >= count)
        return tr_fail(ACL_ERROR_RT_INVALID_DEVICEID, who,
                       "there is no device %" PRId64 ": ids run from 0 to %d (see TOPROPE_DEVICES)",
                       device, count - 1);
    return TR_OK;
}

tr_status tr_create_context(int device, const char *who, tr_context **context)
{
    TR_TRY(tr_check_device(device, who));
    tr_stream *stream;
    TR_TRY(tr_create_stream(device, who, &stream));
    *context = tr_new_handle(TR_HANDLE_CONTEXT, sizeof **context, who);
    if (!*context) {
        tr_destroy_stream(stream, who);
        return TR_NO_MEMORY;
    }
    **context = (tr_context){.device = device, .stream = stream};
    return TR_OK;
}

tr_status tr_destroy_context(tr_context *context, const char *who)
{
    if (context->is_primary)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                       "context belongs to aclrtSetDevice, not to aclrtCreateContext");
    TR_TRY(tr_destroy_stream(context->stream, who));
    tr_free_handle(TR_HANDLE_CONTEXT, context);
    return TR_OK;
}

tr_status tr_primary_context(int device, const char *who, tr_context **context)
{
    TR_TRY(tr_check_device(device, who));
    *context = primary[device];
    if (*context)
        return TR_OK;

    tr_context *made;
    TR_TRY(tr_create_context(device, who, &made));
    made->is_primary = true;
    if (atomic_compare_exchange_strong(&primary[device], context, made)) {
        *context = made;
        return TR_OK;
    }
    made->is_primary = false; // another thread was quicker
    return tr_destroy_context(made, who);
}

bool tr_has_primary_context(int device)
{
    return primary[device] != NULL;
}

void tr_choose_context(tr_context *context)
{
    chosen.context = context;
    chosen.serial = tr_cell_of(context)->serial;
}

tr_context *tr_chosen_context(void)
{
    tr_context *context = chosen.context;
    return tr_is_live(TR_HANDLE_CONTEXT, context) && tr_cell_of(context)->serial == chosen.serial
               ? context
               : NULL;
}

tr_status tr_working_context(const char *who, tr_context **context)
{
    *context = tr_chosen_context();
    return *context ? TR_OK : tr_primary_context(0, who, context);
}
