// Lookups that pick only the written element of y.
#include "../programs/program.h"

#include "aclnnop/aclnn_embedding_bag.h"
#include "aclnnop/aclnn_masked_scatter.h"
#include "aclnnop/aclnn_repeat_interleave.h"

#define CALL(op, ...)                                              \
    do {                                                           \
        uint64_t needed;                                           \
        aclOpExecutor *executor;                                   \
        OK(op##GetWorkspaceSize(__VA_ARGS__, &needed, &executor)); \
        OK(op(workspace, needed, executor, stream));               \
    } while (0)

enum { TABLE, ROW, INDEX, BAG_OF_INDEX, SIZES, NAMES, REPEATS, MASK, TENSORS };

// One column, if it has two axes.
static aclTensor *tensor_at(void *data, aclDataType dtype, int rank, int64_t count)
{
    return aclCreateTensor((int64_t[]){count, 1}, rank, dtype, (int64_t[]){1, 1}, 0, ACL_FORMAT_ND,
                           &count, 1, data);
}

static void play(bool is_fixed)
{
    (void)is_fixed;
    const int32_t numbers[] = {0, 0, 0, 0, COUNT, 0, 0, 0, 1};
    int32_t *at;
    OK(aclrtMalloc((void **)&at, sizeof numbers, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMemcpy(at, sizeof numbers, numbers, sizeof numbers, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(aclrtMemset(y.data, BYTES, 0, sizeof(float)));
    aclTensor *t[TENSORS] = {[TABLE] = tensor_at(y.data, ACL_FLOAT, 2, COUNT),
                             [ROW] = tensor_at(z.data, ACL_FLOAT, 2, 1),
                             [INDEX] = tensor_at(at, ACL_INT32, 1, 1),
                             [BAG_OF_INDEX] = tensor_at(at + 1, ACL_INT32, 1, 1),
                             [SIZES] = tensor_at(at + 2, ACL_INT32, 1, 1),
                             [NAMES] = tensor_at(at + 3, ACL_INT32, 1, 1),
                             [REPEATS] = tensor_at(at + 4, ACL_INT32, 1, COUNT),
                             [MASK] = tensor_at(at + 8, ACL_BOOL, 1, COUNT)};
    CALL(aclnnEmbeddingBag, t[TABLE], t[INDEX], t[INDEX], false, 0, false, NULL, false, -1, t[ROW],
         t[BAG_OF_INDEX], t[SIZES], t[NAMES]);
    CALL(aclnnRepeatInterleave, y.tensor, t[REPEATS], COUNT, z.tensor);
    CALL(aclnnInplaceMaskedScatter, x.tensor, t[MASK], y.tensor);
    OK(aclrtSynchronizeStream(stream));
    for (int i = 0; i < TENSORS; i++)
        OK(aclDestroyTensor(t[i]));
    OK(aclrtFree(at));
}
