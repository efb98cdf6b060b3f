// warning [vendor-limit] aclnnRotaryPositionEmbedding: x is f32[4], but the vendor's
#include "program.h"

#include "aclnnop/aclnn_rotary_position_embedding.h"

static void play(bool is_fixed)
{
    const int64_t shape[] = {COUNT, 1, 1, COUNT};
    const int64_t *dims = is_fixed ? shape + 1 : shape;
    uint64_t rank = is_fixed ? 3 : 1;
    aclTensor *t =
        aclCreateTensor(dims, rank, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, dims, rank, x.data);
    uint64_t size;
    aclOpExecutor *executor;
    OK(aclnnRotaryPositionEmbeddingGetWorkspaceSize(t, t, t, 0, t, &size, &executor)); // mistake
    OK(aclnnRotaryPositionEmbedding(workspace, size, executor, stream));
    OK(aclDestroyTensor(t));
}
