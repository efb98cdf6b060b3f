// error [unsynchronised] aclrtMemcpy: src is read while Mul may still be writing it
#include "program.h"

#include "acl/acl_op.h"

#include <pthread.h>

// A thread calls an operator by name, on its own context's null stream.
static void *work(void *context)
{
    aclTensorDesc *desc = aclCreateTensorDesc(ACL_FLOAT, 1, (int64_t[]){COUNT}, ACL_FORMAT_ND);
    aclDataBuffer *in = aclCreateDataBuffer(x.data, BYTES);
    aclDataBuffer *out = aclCreateDataBuffer(y.data, BYTES);
    OK(aclrtCreateContext(context, 0));
    OK(aclopExecuteV2("Mul", 2, (aclTensorDesc *[]){desc, desc}, (aclDataBuffer *[]){in, in}, 1,
                      &desc, &out, NULL, NULL));
    OK(aclDestroyDataBuffer(in));
    OK(aclDestroyDataBuffer(out));
    aclDestroyTensorDesc(desc);
    return NULL;
}

static void play(bool is_fixed)
{
    aclrtContext context;
    pthread_t thread;
    pthread_create(&thread, NULL, work, &context);
    pthread_join(thread, NULL);
    if (is_fixed)
        OK(aclrtSetCurrentContext(context));
    OK(aclrtSynchronizeStream(NULL));
    print_last(y); // mistake
    OK(aclrtDestroyContext(context));
}
