// Each program here makes one mistake, on the line marked "mistake", and makes none when it is
// given the argument "fixed". It supplies play(); this supplies a device, a stream and three
// vectors.
#pragma once

#include "acl/acl.h"
#include "aclnnop/aclnn_mul.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 4, BYTES = COUNT * sizeof(float) };

#define OK(call)                                                     \
    do {                                                             \
        if ((call) != ACL_SUCCESS) {                                 \
            printf("line %d: %s\n", __LINE__, aclGetRecentErrMsg()); \
            exit(3);                                                 \
        }                                                            \
    } while (0)

typedef struct {
    float *data;
    aclTensor *tensor;
} vector;

static aclrtStream stream;
static vector x, y, z; // x holds 1, 2, 3, 4; the others were never written
static void *workspace;
static const uint64_t workspace_room = 4096;

static inline aclTensor *view_of(void *data, int64_t count, int64_t stride, int64_t offset)
{
    return aclCreateTensor(&count, 1, ACL_FLOAT, &stride, offset, ACL_FORMAT_ND, &count, 1, data);
}

static inline vector new_vector(void)
{
    void *data;
    OK(aclrtMalloc(&data, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    return (vector){data, view_of(data, COUNT, 1, 0)};
}

static inline void free_vector(vector v)
{
    OK(aclDestroyTensor(v.tensor));
    OK(aclrtFree(v.data));
}

// For a second stream.
static inline void *spare_workspace(void)
{
    return (char *)workspace + workspace_room / 2;
}

static inline aclnnStatus square_in(const aclTensor *in, aclTensor *out, aclrtStream on, void *room)
{
    uint64_t needed;
    aclOpExecutor *executor;
    aclnnStatus status = aclnnMulGetWorkspaceSize(in, in, out, &needed, &executor);
    return status ? status : aclnnMul(room, needed, executor, on);
}

static inline aclnnStatus square(const aclTensor *in, aclTensor *out, aclrtStream on)
{
    return square_in(in, out, on, on == stream ? workspace : spare_workspace());
}

static inline void print_last(vector v)
{
    float host[COUNT];
    OK(aclrtMemcpy(host, BYTES, v.data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
    printf("%g\n", host[COUNT - 1]);
}

static void play(bool is_fixed);

int main(int argc, char **argv)
{
    OK(aclInit(NULL));
    OK(aclrtSetDevice(0));
    OK(aclrtCreateStream(&stream));
    OK(aclrtMalloc(&workspace, workspace_room, ACL_MEM_MALLOC_HUGE_FIRST));
    x = new_vector();
    y = new_vector();
    z = new_vector();
    OK(aclrtMemcpy(x.data, BYTES, (float[]){1, 2, 3, 4}, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));

    play(argc > 1 && strcmp(argv[1], "fixed") == 0);

    OK(aclrtSynchronizeDevice());
    free_vector(x);
    free_vector(y);
    free_vector(z);
    OK(aclrtFree(workspace));
    OK(aclrtDestroyStream(stream));
    OK(aclrtResetDevice(0));
    OK(aclFinalize());
    return 0;
}
