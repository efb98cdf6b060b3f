// Stream capture and replay.
#include "api/ascendcl/calls.h"

#include "runtime/capture.h"

static _Thread_local aclmdlRICaptureMode thread_mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;

bool tr_is_thread_relaxed(void)
{
    return thread_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode)
{
    NEED(mode);
    NEED_RANGE(*mode, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
    aclmdlRICaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode)
{
    NEED_RANGE(mode, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, __func__, &target));
    return tr_begin_capture(target, mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED, __func__);
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI)
{
    NEED(modelRI);
    tr_stream *target;
    tr_model *model;
    TR_TRY(tr_find_stream(stream, __func__, &target));
    TR_TRY(tr_end_capture(target, &model, __func__));
    *modelRI = model;
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
                                aclmdlRI *modelRI)
{
    NEED(status);
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, __func__, &target));
    tr_model *model = tr_capturing_model(target);
    *status = model ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
    if (modelRI)
        *modelRI = model;
    return ACL_SUCCESS;
}

static tr_status check_complete(const tr_model *model, const char *who)
{
    TR_TRY(tr_check_handle(TR_HANDLE_MODEL, model, who, "modelRI"));
    if (!model->is_complete)
        return tr_fail(ACL_ERROR_RT_STREAM_CAPTURED, who, "modelRI is still being captured");
    return TR_OK;
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream)
{
    TR_TRY(check_complete(modelRI, __func__));
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, __func__, &target));
    TR_TRY(tr_check_not_capturing(target, __func__));
    return tr_replay(modelRI, target, __func__);
}

aclError aclmdlRIDestroy(aclmdlRI modelRI)
{
    TR_TRY(check_complete(modelRI, __func__));
    tr_destroy_model(modelRI);
    return ACL_SUCCESS;
}
