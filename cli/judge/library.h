// The implementation under test, reached through dlopen and public names alone. A process loads
// at most one.
#pragma once

#include "acl/acl.h"
#include "acl/acl_op_compiler.h"
#include "aclnn/aclnn_base.h"
#include "case/case.h"

// X(the library that exports it, who needs it, name)
#define TR_ACL_NAMES(X)                                  \
    X(ASCENDCL, ANY_CALL, aclInit)                       \
    X(ASCENDCL, ANY_CALL, aclGetRecentErrMsg)            \
    X(ASCENDCL, ANY_CALL, aclrtSetDevice)                \
    X(ASCENDCL, ANY_CALL, aclrtCreateStream)             \
    X(ASCENDCL, ANY_CALL, aclrtDestroyStream)            \
    X(ASCENDCL, ANY_CALL, aclrtSynchronizeStream)        \
    X(ASCENDCL, ANY_CALL, aclrtMalloc)                   \
    X(ASCENDCL, ANY_CALL, aclrtFree)                     \
    X(ASCENDCL, ANY_CALL, aclrtMemcpy)                   \
    X(NNOPBASE, TENSORS, aclCreateTensor)                \
    X(NNOPBASE, TENSORS, aclDestroyTensor)               \
    X(NNOPBASE, SHAPES, aclGetViewShape)                 \
    X(NNOPBASE, SCALARS, aclCreateScalar)                \
    X(NNOPBASE, SCALARS, aclDestroyScalar)               \
    X(NNOPBASE, INT_ARRAYS, aclCreateIntArray)           \
    X(NNOPBASE, INT_ARRAYS, aclDestroyIntArray)          \
    X(NNOPBASE, BOOL_ARRAYS, aclCreateBoolArray)         \
    X(NNOPBASE, BOOL_ARRAYS, aclDestroyBoolArray)        \
    X(NNOPBASE, FLOAT_ARRAYS, aclCreateFloatArray)       \
    X(NNOPBASE, FLOAT_ARRAYS, aclDestroyFloatArray)      \
    X(NNOPBASE, SCALAR_LISTS, aclCreateScalarList)       \
    X(NNOPBASE, SCALAR_LISTS, aclDestroyScalarList)      \
    X(NNOPBASE, LISTS, aclCreateTensorList)              \
    X(NNOPBASE, LISTS, aclDestroyTensorList)             \
    X(ASCENDCL, DIRECT_CALLS, aclCreateTensorDesc)       \
    X(ASCENDCL, DIRECT_CALLS, aclDestroyTensorDesc)      \
    X(ASCENDCL, DIRECT_CALLS, aclSetTensorShape)         \
    X(ASCENDCL, DIRECT_CALLS, aclSetTensorConst)         \
    X(ASCENDCL, DIRECT_CALLS, aclSetTensorPlaceMent)     \
    X(ASCENDCL, DIRECT_CALLS, aclCreateDataBuffer)       \
    X(ASCENDCL, DIRECT_CALLS, aclDestroyDataBuffer)      \
    X(ASCENDCL, DIRECT_CALLS, aclopCreateAttr)           \
    X(ASCENDCL, DIRECT_CALLS, aclopDestroyAttr)          \
    X(ASCENDCL, DIRECT_CALLS, aclopSetAttrBool)          \
    X(ASCENDCL, DIRECT_CALLS, aclopSetAttrInt)           \
    X(ASCENDCL, DIRECT_CALLS, aclopSetAttrFloat)         \
    X(ASCENDCL, DIRECT_CALLS, aclopSetAttrString)        \
    X(ASCENDCL, DIRECT_CALLS, aclopSetAttrListInt)       \
    X(ASCENDCL, FLOAT_ATTRIBUTES, aclopSetAttrListFloat) \
    X(OP_COMPILER, DIRECT_CALLS, aclopCompileAndExecute)

typedef struct {
#define TR_POINTER_TO(library, need, name) __typeof__(name) *(name);
    TR_ACL_NAMES(TR_POINTER_TO)
#undef TR_POINTER_TO
    // Of the operator that was last loaded.
    tr_any_function *first_phase;
    aclnnStatus (*second_phase)(void *workspace, uint64_t size, aclOpExecutor *executor,
                                aclrtStream stream);
} tr_library;
extern tr_library tr_acl;

// Loads the runtime of the toolkit at `sdk` and selects its device 0. `device` is a value for
// TOPROPE_DEVICE, or NULL.
tr_status tr_open_library(const char *sdk, const char *device);
// Finds the names that this case needs. Fails if the toolkit lacks one.
tr_status tr_load_names(const tr_case *c);
// aclGetRecentErrMsg on one line, without the process and time that it begins with.
void tr_library_message(char *to, size_t room);
