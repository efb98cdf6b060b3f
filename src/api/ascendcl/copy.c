// Copies and fills.
#include "api/ascendcl/calls.h"

#include "runtime/capture.h"
#include "runtime/transfer.h"

// In these, a null `stream` is a blocking call; otherwise it points to the client's handle.

static tr_status submit(const tr_transfer *transfer, tr_on_device on_device,
                        const aclrtStream *stream, const char *who)
{
    tr_stream *target = NULL;
    if (stream)
        TR_TRY(tr_find_stream(*stream, who, &target));
    return tr_submit_transfer(transfer, on_device, target, who);
}

static tr_status check_room(size_t count, size_t room, const char *name, const char *who)
{
    if (count > room)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "count is %zu, but %s is only %zu", count,
                       name, room);
    return TR_OK;
}

static tr_status copy_rows(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                           size_t height, aclrtMemcpyKind kind, const aclrtStream *stream,
                           const char *who)
{
    TR_TRY(check_range(kind, ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_DEFAULT, "kind", who));
    if (width && height && (!dst || !src))
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%s is null", dst ? "src" : "dst");
    if (!stream && tr_is_in_strict_capture() && !tr_is_thread_relaxed())
        return tr_fail(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, who,
                       "this thread is capturing, so the copy would not see the captured work");
    bool is_within_device = kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    tr_on_device on_device = {.to = is_within_device || kind == ACL_MEMCPY_HOST_TO_DEVICE,
                              .from = is_within_device || kind == ACL_MEMCPY_DEVICE_TO_HOST,
                              .is_unstated = kind == ACL_MEMCPY_DEFAULT};
    tr_transfer transfer = {dst, src, width, height, dpitch, spitch, 0};
    return submit(&transfer, on_device, stream, who);
}

static tr_status fill(void *dst, size_t maxCount, int32_t value, size_t count,
                      const aclrtStream *stream, const char *who)
{
    TR_TRY(check_room(count, maxCount, "maxCount", who));
    tr_transfer transfer = {.to = dst, .width = count, .rows = 1, .value = (unsigned char)value};
    return submit(&transfer, (tr_on_device){.to = true, .is_unstated = true}, stream, who);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind)
{
    TR_TRY(check_room(count, destMax, "destMax", __func__));
    return copy_rows(dst, 0, src, 0, count, 1, kind, NULL, __func__);
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream)
{
    TR_TRY(check_room(count, destMax, "destMax", __func__));
    return copy_rows(dst, 0, src, 0, count, 1, kind, &stream, __func__);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind)
{
    return copy_rows(dst, dpitch, src, spitch, width, height, kind, NULL, __func__);
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream)
{
    return copy_rows(dst, dpitch, src, spitch, width, height, kind, &stream, __func__);
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count)
{
    return fill(devPtr, maxCount, value, count, NULL, __func__);
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream)
{
    return fill(devPtr, maxCount, value, count, &stream, __func__);
}
