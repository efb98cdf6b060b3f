// cmocka, and checked calls of the public API.
#pragma once

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"
#include "core/base.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Fails the test, with the library's message, unless `call` succeeds.
#define assert_ok(call) assert_ok_at(call, #call, __FILE__, __LINE__)
void assert_ok_at(aclError status, const char *call, const char *file, int line);

// Runs both phases of an aclnn operator and waits for it. Gives the first error.
#define RUN_OP(stream, op, ...)                                                        \
    __extension__({                                                                    \
        uint64_t workspace_;                                                           \
        aclOpExecutor *executor_;                                                      \
        aclError status_ = op##GetWorkspaceSize(__VA_ARGS__, &workspace_, &executor_); \
        status_ ? status_ : finish_op(op, executor_, stream);                          \
    })
typedef aclnnStatus second_phase(void *, uint64_t, aclOpExecutor *, aclrtStream);
aclError finish_op(second_phase *op, aclOpExecutor *executor, aclrtStream stream);

// A group's set-up and tear-down: the runtime is initialised, on device 0.
int open_device(void **state);
int close_device(void **state);

// Selects a form of the CPU kernels, counting from 0: each instruction set, with plain stores and
// with the streaming ones that only large outputs get otherwise. False past the last.
bool use_cpu_variant(int variant);
