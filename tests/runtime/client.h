// A little of everything that a client does, for tests that do it all at once.
#pragma once

#include "runtime/checks.h"

// Large enough for the pool when `count` is some tens of thousands.
static inline void use_everything(int64_t count)
{
    aclrtStream stream;
    aclrtEvent event;
    aclmdlRI model;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclrtCreateEvent(&event));
    tensor x = tensor_new(DENSE(TR_F32, count)), two = counting(1, 2);
    assert_ok(aclrtMemset(x.data, count * sizeof(float), 0, count * sizeof(float)));
    tensor_set(&x, count - 1, tr_real(3));

    assert_ok(launch_mul(x, two, x, NULL));
    assert_ok(aclrtRecordEvent(event, NULL));
    assert_ok(aclrtStreamWaitEvent(stream, event));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL));
    assert_ok(launch_mul(x, two, x, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeDevice());
    assert_true(tensor_get(&x, count - 1).re == 12);
    assert_refused(aclrtFree(x.data + 1), BAD_PARAM, "not a live block");

    tensor_free(x), tensor_free(two);
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtDestroyEvent(event));
    assert_ok(aclrtDestroyStream(stream));
}
