// An ordinary Ascend program: three operators at model sizes, each timed and checked.
// Nothing in it is particular to toprope. To build it by hand:
//
//     . build/sdk/set_env.sh
//     cc -O2 examples/demo.c $(pkg-config --cflags --libs toprope) -lm -o demo
#define _POSIX_C_SOURCE 200809L

#include <acl/acl.h>
#include <aclnnop/aclnn_cumsum.h>
#include <aclnnop/aclnn_gather_v2.h>
#include <aclnnop/aclnn_rotary_position_embedding.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TOKENS = 1024, HEADS = 32, HEAD_SIZE = 128, VOCABULARY = 50257, WIDTH = 768, BATCH = 64 };
enum { RUNS = 5 };

static aclrtStream stream;

static void check(aclError status)
{
    if (status != ACL_SUCCESS) {
        fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg());
        exit(EXIT_FAILURE);
    }
}

// Device memory of 4-byte elements, with a copy on the host.
typedef struct {
    void *host, *device;
    int64_t count;
} buffer;

static buffer new_buffer(int64_t count)
{
    buffer b = {.count = count};
    check(aclrtMallocHost(&b.host, count * 4));
    check(aclrtMalloc(&b.device, count * 4, ACL_MEM_MALLOC_HUGE_FIRST));
    return b;
}

static void upload(buffer b)
{
    check(aclrtMemcpy(b.device, b.count * 4, b.host, b.count * 4, ACL_MEMCPY_HOST_TO_DEVICE));
}

static const float *download(buffer b)
{
    check(aclrtMemcpy(b.host, b.count * 4, b.device, b.count * 4, ACL_MEMCPY_DEVICE_TO_HOST));
    return b.host;
}

// Floats in [0, 1), the same on every run.
static buffer random_buffer(int64_t count)
{
    static uint32_t state;
    buffer b = new_buffer(count);
    float *value = b.host;
    for (int64_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        value[i] = (float)(state >> 8) / (1 << 24);
    }
    upload(b);
    return b;
}

// A tensor is a view of a buffer. Its strides and offset count elements.
static aclTensor *view(buffer b, aclDataType type, int rank, const int64_t *shape,
                       const int64_t *strides, int64_t offset)
{
    return aclCreateTensor(shape, rank, type, strides, offset, ACL_FORMAT_ND, &b.count, 1,
                           b.device);
}

static aclTensor *matrix(buffer b, int64_t rows, int64_t columns)
{
    return view(b, ACL_FLOAT, 2, (int64_t[]){rows, columns}, (int64_t[]){columns, 1}, 0);
}

static void release(aclTensor *tensor, buffer b)
{
    check(aclDestroyTensor(tensor));
    check(aclrtFree(b.device));
    check(aclrtFreeHost(b.host));
}

static double now_ms(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e3 + (double)t.tv_nsec / 1e6;
}

// Every operator has two phases. The first checks the arguments and makes an executor; this runs
// the second, waits for it and returns the milliseconds that it took.
static double launch(aclnnStatus (*op)(void *, uint64_t, aclOpExecutor *, aclrtStream),
                     uint64_t workspace_size, aclOpExecutor *executor)
{
    void *workspace = NULL;
    if (workspace_size > 0)
        check(aclrtMalloc(&workspace, workspace_size, ACL_MEM_MALLOC_HUGE_FIRST));
    double start = now_ms();
    check(op(workspace, workspace_size, executor, stream));
    check(aclrtSynchronizeStream(stream));
    double ms = now_ms() - start;
    if (workspace)
        check(aclrtFree(workspace));
    return ms;
}

static bool near(float got, double expected)
{
    return fabs(got - expected) <= 1e-6 * (1 + fabs(expected));
}

static bool report(const char *what, double ms, int64_t count, int64_t right)
{
    double gigabytes = 2 * 4 * (double)count / 1e9; // each element is read once and written once
    printf("%-50s %7.2f ms %6.1f GB/s   %lld of %lld values right\n", what, ms,
           gigabytes / (ms / 1e3), (long long)right, (long long)count);
    return right == count;
}

// One projection gives Q, K and V together, as [tokens, 3, heads, head size]. The operator reads K
// where it lies, with no copy, and one row of cosines and sines serves all of a token's heads.
static bool rotate_keys(void)
{
    const int64_t size = HEAD_SIZE, half = size / 2, row = HEADS * size;
    buffer qkv = random_buffer(row * 3 * TOKENS), rotated = new_buffer(row * TOKENS);
    buffer cosines = new_buffer(size * TOKENS), sines = new_buffer(size * TOKENS);
    float *c = cosines.host, *s = sines.host;
    for (int64_t i = 0; i < cosines.count; i++) {
        int64_t token = i / size;
        double angle = (double)token * pow(10000, -(double)(i % half) / (double)half);
        c[i] = (float)cos(angle);
        s[i] = (float)sin(angle);
    }
    upload(cosines);
    upload(sines);

    const int64_t shape[] = {1, TOKENS, HEADS, size}, table_shape[] = {1, TOKENS, 1, size};
    const int64_t table_strides[] = {cosines.count, size, size, 1};
    aclTensor *k = view(qkv, ACL_FLOAT, 4, shape, (int64_t[]){qkv.count, 3 * row, size, 1}, row);
    aclTensor *cos_table = view(cosines, ACL_FLOAT, 4, table_shape, table_strides, 0);
    aclTensor *sin_table = view(sines, ACL_FLOAT, 4, table_shape, table_strides, 0);
    aclTensor *out =
        view(rotated, ACL_FLOAT, 4, shape, (int64_t[]){rotated.count, row, size, 1}, 0);

    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        uint64_t workspace;
        aclOpExecutor *executor;
        check(aclnnRotaryPositionEmbeddingGetWorkspaceSize(k, cos_table, sin_table, 0, out,
                                                           &workspace, &executor));
        best = fmin(best, launch(aclnnRotaryPositionEmbedding, workspace, executor));
    }

    const float *got = download(rotated);
    int64_t right = 0;
    for (int64_t i = 0; i < rotated.count; i++) {
        int64_t token = i / row, angle = token * size + i % size;
        const float *x = (const float *)qkv.host + (token * 3 + 1) * row + i % row;
        double partner = i % size < half ? -x[half] : x[-half];
        right += near(got[i], (double)*x * c[angle] + partner * s[angle]);
    }
    release(k, qkv);
    release(cos_table, cosines);
    release(sin_table, sines);
    release(out, rotated);
    return report("rotary embedding, K of a fused QKV [1024,3,32,128]", best, rotated.count, right);
}

static bool look_up_embeddings(void)
{
    const int64_t tokens = (int64_t)8 * TOKENS, width = WIDTH;
    buffer table = random_buffer(VOCABULARY * width), found = new_buffer(tokens * width);
    buffer token_ids = new_buffer(tokens);
    int32_t *id = token_ids.host;
    for (int32_t i = 0; i < tokens; i++)
        id[i] = i * 7919 % VOCABULARY;
    upload(token_ids);

    aclTensor *self = matrix(table, VOCABULARY, width), *out = matrix(found, tokens, width);
    aclTensor *index = view(token_ids, ACL_INT32, 1, &tokens, (int64_t[]){1}, 0);
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        uint64_t workspace;
        aclOpExecutor *executor;
        check(aclnnGatherV2GetWorkspaceSize(self, 0, index, out, &workspace, &executor));
        best = fmin(best, launch(aclnnGatherV2, workspace, executor));
    }

    const float *got = download(found), *embedding = table.host;
    int64_t right = 0;
    for (int64_t i = 0; i < found.count; i++)
        right += got[i] == embedding[id[i / width] * width + i % width];
    release(self, table);
    release(index, token_ids);
    release(out, found);
    return report("gather, 8192 rows of an embedding [50257,768]", best, found.count, right);
}

// Sampling adds up each sequence's weights over the vocabulary.
static bool accumulate_weights(void)
{
    buffer weights = random_buffer((int64_t)BATCH * VOCABULARY), sums = new_buffer(weights.count);
    aclTensor *self = matrix(weights, BATCH, VOCABULARY), *out = matrix(sums, BATCH, VOCABULARY);
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        uint64_t workspace;
        aclOpExecutor *executor;
        check(aclnnCumsumGetWorkspaceSize(self, 1, ACL_FLOAT, out, &workspace, &executor));
        best = fmin(best, launch(aclnnCumsum, workspace, executor));
    }

    const float *got = download(sums), *weight = weights.host;
    int64_t right = 0;
    double sum = 0;
    for (int64_t i = 0; i < sums.count; i++) {
        sum = (i % VOCABULARY == 0 ? 0 : sum) + weight[i];
        right += near(got[i], sum);
    }
    release(self, weights);
    release(out, sums);
    return report("cumsum, along the rows of weights [64,50257]", best, sums.count, right);
}

int main(void)
{
    check(aclInit(NULL));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));

    printf("float32, the best time of %d runs\n", RUNS);
    bool all_right = rotate_keys();
    all_right &= look_up_embeddings();
    all_right &= accumulate_weights();

    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
    return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
