// The smallest client that needs the runtime, the descriptors and an operator. Valid C and C++.
#include <acl/acl.h>
#include <aclnnop/aclnn_mul.h>

#include <stdio.h>

int main(void)
{
    float value[] = {1, 2, 3};
    const int64_t count = 3, stride = 1;
    void *data = NULL;
    if (aclInit(NULL) || aclrtSetDevice(0) ||
        aclrtMalloc(&data, sizeof value, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemcpy(data, sizeof value, value, sizeof value, ACL_MEMCPY_HOST_TO_DEVICE))
        return 1;

    aclTensor *x =
        aclCreateTensor(&count, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &count, 1, data);
    uint64_t workspace = 0;
    aclOpExecutor *executor = NULL;
    if (aclnnInplaceMulGetWorkspaceSize(x, x, &workspace, &executor) ||
        aclnnInplaceMul(NULL, workspace, executor, NULL) || aclrtSynchronizeStream(NULL) ||
        aclrtMemcpy(value, sizeof value, data, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST))
        return 1;

    printf("%g %g %g on %s\n", value[0], value[1], value[2], aclrtGetSocName());
    return aclDestroyTensor(x) || aclrtFree(data) || aclFinalize();
}
