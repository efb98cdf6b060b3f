// What the runtime's tests share.
#pragma once

#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_mul.h"
#include "core/recycler.h"
#include "support/tensor.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

enum { BAD_PARAM = ACL_ERROR_INVALID_PARAM, BAD_HANDLE = ACL_ERROR_RT_INVALID_HANDLE };

extern void cxx_delete_array(void *array) __asm__("_ZdaPv") __attribute__((weak));

// The array getters' results go to delete[], which is free() in a program that has no C++.
static inline void release_axes(int64_t *axes)
{
    (cxx_delete_array ? cxx_delete_array : free)(axes);
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

// The call gives `status`, and a message that contains `cause`.
#define assert_refused(call, status, cause)           \
    do {                                              \
        aclGetRecentErrMsg();                         \
        assert_int_equal(call, status);               \
        assert_contains(aclGetRecentErrMsg(), cause); \
    } while (0)

// A vector of f32 that holds first, first + 1, ...
static inline tensor counting(int64_t count, float first)
{
    tensor t = tensor_new(DENSE(TR_F32, count));
    for (int64_t i = 0; i < count; i++)
        tensor_set(&t, i, tr_real(first + (double)i));
    return t;
}

#define assert_holds(t, ...)                                               \
    for (size_t i_ = 0; i_ < TR_COUNT_OF(((double[]){__VA_ARGS__})); i_++) \
    assert_true(tensor_get(&(t), (int64_t)i_).re == ((double[]){__VA_ARGS__})[i_])

static inline aclOpExecutor *plan_mul(tensor a, tensor b, tensor out)
{
    uint64_t workspace = 1;
    aclOpExecutor *executor;
    assert_ok(aclnnMulGetWorkspaceSize(a.acl, b.acl, out.acl, &workspace, &executor));
    assert_int_equal(workspace, 0);
    return executor;
}

// Both phases, with no synchronise.
static inline aclError launch_mul(tensor a, tensor b, tensor out, aclrtStream stream)
{
    return aclnnMul(NULL, 0, plan_mul(a, b, out), stream);
}

// A file's last test. A device keeps its own context and stream.
static inline void no_handle_is_left(__attribute__((unused)) void **state)
{
    for (int kind = 0; kind < TR_HANDLE_KINDS; kind++)
        if (kind != TR_HANDLE_CONTEXT && kind != TR_HANDLE_STREAM)
            assert_int_equal(tr_live_handles(kind), 0);
}

// Runs `body` in a child process, where a failed assertion aborts and a hang ends by alarm.
static inline void in_child(void (*body)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(300);
        body();
        _exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

// A row of a test list, for a `void body(void)` that needs a process of its own.
#define CHILD_TEST(body)                                     \
    {                                                        \
#body, run_child_test, NULL, NULL, &(void (*)(void)) \
        {                                                    \
            body                                             \
        }                                                    \
    }
static inline void run_child_test(void **state)
{
    in_child(*(void (**)(void)) * state);
}

// Runs `body` on that many threads at once and waits for them.
static inline void on_threads(int count, void *(*body)(void *), void *argument)
{
    pthread_t thread[16];
    assert_in_range(count, 1, TR_COUNT_OF(thread));
    for (int i = 0; i < count; i++)
        assert_int_equal(pthread_create(&thread[i], NULL, body, argument), 0);
    for (int i = 0; i < count; i++)
        pthread_join(thread[i], NULL);
}
