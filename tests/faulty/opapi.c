// Seven aclnn operators, each with one planted fault. The library has no others.
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cumsum.h"
#include "aclnnop/aclnn_gather_v2.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_rotary_position_embedding.h"
#include "runtime/executor.h"

#include <signal.h>
#include <unistd.h>

enum { LANES = 8 };

// The output of this thread's last first phase.
static _Thread_local aclTensor output;

static aclnnStatus prepare(const char *name, const tr_value *value, const aclTensor *out,
                           uint64_t *workspace, aclOpExecutor **executor)
{
    TR_TRY(tr_prepare(tr_find_op(name), value, workspace, executor));
    output = *out;
    return TR_OK;
}

static aclnnStatus execute(const char *name, aclOpExecutor *executor, aclrtStream stream)
{
    return tr_execute(NULL, 0, executor, stream, tr_find_op(name));
}

// The end of a dense output that leaves a tail after at least one whole vector; else NULL.
static unsigned char *end_of_tail(void)
{
    int64_t count = tr_count(&output.view);
    if (count < LANES || count % LANES == 0 || !tr_is_dense(&output.view))
        return NULL;
    return (unsigned char *)output.data +
           (output.view.offset + count) * tr_dtype_size(output.view.dtype);
}

#define SECOND_PHASE(name)                                                           \
    aclnnStatus name(void *workspace __attribute__((unused)),                        \
                     uint64_t size __attribute__((unused)), aclOpExecutor *executor, \
                     aclrtStream stream)

// Refuses a strided input.
aclnnStatus aclnnRotaryPositionEmbeddingGetWorkspaceSize(const aclTensor *x, const aclTensor *cos,
                                                         const aclTensor *sin, int64_t mode,
                                                         const aclTensor *out,
                                                         uint64_t *workspaceSize,
                                                         aclOpExecutor **executor)
{
    tr_view view = x && x->rank <= TR_MAX_RANK ? x->view : (tr_view){0};
    int64_t count;
    view.offset = 0;
    if (tr_checked_count(&view, &count) && count && !tr_is_dense(&view))
        return tr_fail(561103, "aclnnRotaryPositionEmbedding", "no kernel fits x");
    const tr_value value[] = {{x}, {cos}, {sin}, {.integer = mode}, {out}};
    return prepare("aclnnRotaryPositionEmbedding", value, out, workspaceSize, executor);
}

SECOND_PHASE(aclnnRotaryPositionEmbedding)
{
    return execute(__func__, executor, stream);
}

// Hangs when good inputs make an output of rank 9.
aclnnStatus aclnnGatherV2GetWorkspaceSize(const aclTensor *self, int64_t dim,
                                          const aclTensor *index, aclTensor *out,
                                          uint64_t *workspaceSize, aclOpExecutor **executor)
{
    if (self && index && self->rank <= TR_MAX_RANK && index->rank <= TR_MAX_RANK &&
        self->rank + index->rank > TR_MAX_RANK + 1)
        for (;;)
            pause();
    const tr_value value[] = {{self}, {.integer = dim}, {index}, {out}};
    return prepare("aclnnGatherV2", value, out, workspaceSize, executor);
}

SECOND_PHASE(aclnnGatherV2)
{
    return execute(__func__, executor, stream);
}

// Refuses a scalar whose storage shape is [1].
aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor *self, const aclTensor *other,
                                     const aclScalar *alpha, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor)
{
    if (self && self->rank == 0 && self->storage_rank == 1 && self->view.offset == 0)
        return tr_fail(TR_INVALID, "aclnnAdd", "the shape of self differs from its storage's");
    const tr_value value[] = {{self}, {other}, {.scalar = alpha}, {out}};
    return prepare("aclnnAdd", value, out, workspaceSize, executor);
}

SECOND_PHASE(aclnnAdd)
{
    return execute(__func__, executor, stream);
}

// Traps on an empty integer tensor.
aclnnStatus aclnnCumsumGetWorkspaceSize(const aclTensor *self, int64_t dim, aclDataType dtype,
                                        aclTensor *out, uint64_t *workspaceSize,
                                        aclOpExecutor **executor)
{
    const tr_value value[] = {{self}, {.integer = dim}, {.integer = dtype}, {out}};
    TR_TRY(prepare("aclnnCumsum", value, out, workspaceSize, executor));
    // Raised, since a division by zero does not trap on every processor.
    if (tr_dtype_in(self->view.dtype, TR_INTEGERS) && tr_count(&self->view) == 0)
        raise(SIGFPE);
    return TR_OK;
}

SECOND_PHASE(aclnnCumsum)
{
    return execute(__func__, executor, stream);
}

aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor *self, const aclTensor *other, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor)
{
    const tr_value value[] = {{self}, {other}, {out}};
    return prepare("aclnnMul", value, out, workspaceSize, executor);
}

// Spoils the last element of a tail.
SECOND_PHASE(aclnnMul)
{
    TR_TRY(execute(__func__, executor, stream));
    unsigned char *end = end_of_tail();
    if (end)
        end[-1] ^= 1;
    return TR_OK;
}

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor *self, aclDataType dtype, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor)
{
    const tr_value value[] = {{self}, {.integer = dtype}, {out}};
    return prepare("aclnnCast", value, out, workspaceSize, executor);
}

// Writes one byte past the end of a tail.
SECOND_PHASE(aclnnCast)
{
    TR_TRY(execute(__func__, executor, stream));
    unsigned char *end = end_of_tail();
    if (end)
        *end = 0;
    return TR_OK;
}

aclnnStatus aclnnAddsGetWorkspaceSize(const aclTensor *self, const aclScalar *other,
                                      const aclScalar *alpha, aclTensor *out,
                                      uint64_t *workspaceSize, aclOpExecutor **executor)
{
    const tr_value value[] = {{self}, {.scalar = other}, {.scalar = alpha}, {out}};
    return prepare("aclnnAdds", value, out, workspaceSize, executor);
}

// Stores the largest f16 where the first element overflows.
SECOND_PHASE(aclnnAdds)
{
    enum { F16_INFINITY = 0x7c00 };
    TR_TRY(execute(__func__, executor, stream));
    if (output.view.dtype == TR_F16 && tr_count(&output.view)) {
        uint16_t *first = (uint16_t *)output.data + output.view.offset;
        *first -= *first == F16_INFINITY;
    }
    return TR_OK;
}
