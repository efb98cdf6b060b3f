// Matrix products and attention, at shapes that take several chunks and tiles: their loops read
// nothing past an operand's end, lose no small value, and give the same bits on any number of
// threads.
#include "aclnnop/aclnn_fused_infer_attention_score_v2.h"
#include "aclnnop/aclnn_mm.h"
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "aclnnop/aclnn_weight_quant_batch_matmul_v2.h"
#include "backend/cpu/pool.h"
#include "runtime/device.h"
#include "support/tensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GROUP = 32, NO_LIMIT = 65535, MOST_INPUTS = 4 };

typedef struct {
    tensor out, in[MOST_INPUTS];
    int64_t group;
} operands;
typedef void operation(const operands *o);

static int64_t bytes_of(const tr_view *view)
{
    int64_t elements = storage_needed(view);
    return view->dtype == TR_I4 ? (elements + 1) / 2 : elements * tr_dtype_size(view->dtype);
}

// Its last byte lies against a page that traps.
static tensor guarded(tr_view view, rng *r, values kind)
{
    int64_t page = sysconf(_SC_PAGESIZE), bytes = bytes_of(&view);
    void *allocation;
    assert_ok(aclrtMalloc(&allocation, bytes + 2 * page, ACL_MEM_MALLOC_NORMAL_ONLY));
    char *guard = (char *)allocation + bytes;
    guard += -(uintptr_t)guard & (page - 1);
    assert_int_equal(mprotect(guard, page, PROT_NONE), 0);
    tensor t = tensor_over(view, guard - bytes);
    t.allocation = allocation;
    if (tr_dtype_in(view.dtype, TR_FLOATS))
        tensor_fill(&t, r, kind);
    else
        for (int64_t i = 0; i < bytes; i++)
            t.data[i] = (char)random_bits(r);
    return t;
}

static void release(const operands *o)
{
    for (const tensor *t = o->in; t < o->in + MOST_INPUTS && t->acl; t++) {
        char *guard = t->data + bytes_of(&t->view);
        assert_int_equal(mprotect(guard, sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE), 0);
        tensor_free(*t);
    }
    tensor_free(o->out);
}

// The output is f32. Runs on the reference, and then on each instruction set and thread count.
static void check(operation *run, const operands *o, double tolerance)
{
    size_t count = tr_count(&o->out.view), bytes = count * sizeof(float);
    float *got = (float *)o->out.data, *expected = malloc(bytes), *alone = malloc(bytes);
    assert_ok(tr_use_backend("reference"));
    run(o);
    memcpy(expected, got, bytes);
    assert_ok(tr_use_backend("cpu"));
    for (int variant = 0; use_cpu_variant(variant); variant += 2) {
        for (int threads = 1; threads <= 5; threads += 2) {
            tr_pool_set_threads(threads);
            memset(got, CANARY, bytes);
            run(o);
            if (threads == 1)
                memcpy(alone, got, bytes);
            assert_memory_equal(got, alone, bytes);
        }
        for (size_t i = 0; i < count; i++)
            if (got[i] != expected[i] && !(fabsf(got[i] - expected[i]) <= tolerance) &&
                !(isnan(got[i]) && isnan(expected[i])))
                fail_msg("variant %d, %s with %s: element %zu is %.9g, not %.9g", variant,
                         view_text(&o->in[0].view).text, view_text(&o->in[1].view).text, i, got[i],
                         expected[i]);
    }
    free(expected);
    free(alone);
}

static void multiply_floats(const operands *o)
{
    assert_ok(RUN_OP(NULL, aclnnMm, o->in[0].acl, o->in[1].acl, o->out.acl, 0));
}

static void float_products_agree(void **state)
{
    (void)state;
    static const struct {
        int64_t rows, depth, cols;
    } shapes[] = {{1, 33001, 3}, {3, 530, 35},  {4, 137, 300}, {17, 2050, 5},
                  {29, 1300, 9}, {41, 650, 17}, {1030, 3, 21}, {110, 20, 100},
                  {3, 40003, 1}, {150, 37, 1},  {203, 50, 59}, {30, 1301, 31}};
    rng r = {5};
    for (size_t i = 0; i < 2 * TR_COUNT_OF(shapes); i++) {
        int64_t rows = shapes[i / 2].rows, depth = shapes[i / 2].depth, cols = shapes[i / 2].cols;
        tr_view b = DENSE(i / 2 % 2 ? TR_BF16 : TR_F16, depth, cols);
        tr_view out = DENSE(TR_F32, rows, cols);
        operands o = {.out = tensor_new(i % 4 == 3 ? transposed(out, 0, 1) : out),
                      .in = {guarded(DENSE(TR_F16, rows, depth), &r, VALUES_ROUGH),
                             guarded(i % 2 ? transposed(b, 0, 1) : b, &r, VALUES_ROUGH)}};
        // A few units in the last place of the sum of the products' sizes, which are about 4.
        check(multiply_floats, &o, 0x1p-19 * (double)depth);
        release(&o);
    }
}

static void multiply(const operands *o)
{
    assert_ok(RUN_OP(NULL, aclnnWeightQuantBatchMatmulV2, o->in[0].acl, o->in[1].acl, o->in[2].acl,
                     NULL, NULL, NULL, NULL, (int)o->group, o->out.acl));
}

// Small integers throughout, so that there is one right answer.
static operands product(rng *r, tr_dtype weights, int64_t rows, int64_t depth, int64_t cols,
                        int64_t group, bool has_dense_columns)
{
    tr_view weight = DENSE(weights, depth, cols);
    tr_view scale = DENSE(TR_F16, tr_ceil_div(depth, group), cols);
    return (operands){
        tensor_new(DENSE(TR_F32, rows, cols)),
        {guarded(DENSE(TR_F16, rows, depth), r, VALUES_EXACT),
         guarded(has_dense_columns ? transposed(weight, 0, 1) : weight, r, VALUES_EXACT),
         guarded(has_dense_columns ? transposed(scale, 0, 1) : scale, r, VALUES_EXACT)},
        group};
}

static void quantised_products_are_exact(void **state)
{
    (void)state;
    static const struct {
        int64_t rows, depth, cols, group;
    } shapes[] = {{1, 32, 3, 32},    {1, 96, 5, 32},    {1, 576, 194, 32}, {1, 1120, 70, 96},
                  {1, 32864, 2, 96}, {1, 70, 18, 32},   {2, 608, 66, 32},  {5, 134, 34, 64},
                  {6, 5600, 6, 160}, {13, 700, 18, 96}, {25, 64, 114, 32}};
    rng r = {1};
    for (size_t i = 0; i < 4 * TR_COUNT_OF(shapes); i++) {
        operands o = product(&r, i % 2 ? TR_I4 : TR_I8, shapes[i / 4].rows, shapes[i / 4].depth,
                             shapes[i / 4].cols, shapes[i / 4].group, i / 2 % 2);
        check(multiply, &o, 0);
        release(&o);
    }
}

// Column k has a single weight, the most negative, in row k.
static void pick_each_row(const tensor *weight, int64_t depth)
{
    memset(weight->data, 0, bytes_of(&weight->view));
    for (int64_t at = 0; at < depth * depth; at += depth + 1) {
        if (weight->view.dtype == TR_I8)
            weight->data[at] = (char)0x80;
        else
            weight->data[at / 2] = (char)(8 << at % 2 * 4);
    }
}

// One row goes through fixed point, where a value's neighbours must cost it no digit.
static void one_row_keeps_small_and_special_values(void **state)
{
    (void)state;
    enum { DEPTH = 160 };
    static const double strangers[] = {0x1p-24, 65504, -0x1.ffcp-13, INFINITY, NAN};
    rng r = {2};
    for (size_t i = 0; i < 2 * TR_COUNT_OF(strangers); i++) {
        operands o = product(&r, i % 2 ? TR_I4 : TR_I8, 1, DEPTH, DEPTH, GROUP, true);
        pick_each_row(&o.in[1], DEPTH);
        for (int64_t k = 0; k < DEPTH; k++)
            tensor_set(&o.in[0], k,
                       tr_real(ldexp((double)random_in(&r, -2047, 2047), -(int)(k % 10))));
        tensor_set(&o.in[0], random_in(&r, 0, DEPTH - 1), tr_real(strangers[i / 2]));
        check(multiply, &o, 0);
        release(&o);
    }
}

static void the_largest_sums_do_not_wrap(void **state)
{
    (void)state;
    rng r = {3};
    for (int i = 0; i < 4; i++) {
        operands o = product(&r, i % 2 ? TR_I4 : TR_I8, 1, 64, 4, GROUP, true);
        memset(o.in[1].data, i % 2 ? 0x88 : 0x80, bytes_of(&o.in[1].view));
        for (int64_t k = 0; k < 64; k++)
            tensor_set(&o.in[0], k, tr_real(i / 2 ? 2047 : -2047));
        check(multiply, &o, 0);
        release(&o);
    }
}

static void attend(const operands *o)
{
    const tr_view *query = &o->in[0].view, *key = &o->in[1].view;
    const aclTensor *k = tensor_over(*key, o->in[1].data).acl;
    const aclTensor *v = tensor_over(o->in[2].view, o->in[2].data).acl;
    aclTensorList *keys = aclCreateTensorList(&k, 1), *cached = aclCreateTensorList(&v, 1);
    assert_ok(RUN_OP(NULL, aclnnFusedInferAttentionScoreV2, o->in[0].acl, keys, cached,
                     o->in[3].acl, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                     NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, query->shape[2],
                     1.0 / 32, NO_LIMIT, NO_LIMIT, "BSND", key->shape[2], 0, 0, 0, 0, false, 0, 0,
                     o->out.acl, NULL));
    assert_ok(aclDestroyTensorList(keys));
    assert_ok(aclDestroyTensorList(cached));
}

// Each query sees a window of keys. The last key is outside them all, and its value is NaN.
static void attention_over_a_window(void **state)
{
    (void)state;
    static const struct {
        int64_t queries, heads, keys, key_heads, width, window;
    } shapes[] = {{1, 9, 300, 3, 64, 300}, {1, 2, 1400, 1, 40, 900}, {3, 4, 131, 2, 33, 20},
                  {1, 40, 70, 1, 16, 70},  {70, 6, 270, 2, 24, 100}, {200, 1, 201, 1, 8, 201},
                  {2, 2, 1100, 1, 32, 200}};
    rng r = {4};
    for (size_t i = 0; i < TR_COUNT_OF(shapes); i++) {
        int64_t queries = shapes[i].queries, keys = shapes[i].keys;
        tr_view cache = DENSE(TR_F16, 1, keys, shapes[i].key_heads, shapes[i].width);
        tr_view query = DENSE(TR_F32, 1, queries, shapes[i].heads, shapes[i].width);
        operands o = {.out = tensor_new(query),
                      .in = {guarded(query, &r, VALUES_ROUGH), guarded(cache, &r, VALUES_ROUGH),
                             guarded(cache, &r, VALUES_ROUGH),
                             guarded(DENSE(TR_F16, queries, keys), &r, VALUES_ROUGH)}};
        check(attend, &o, 1e-5);
        for (int64_t at = 0; at < queries * keys; at++) {
            int64_t age = keys - 2 - (queries - 1 - at / keys) - at % keys;
            if (age < 0 || age >= shapes[i].window)
                tensor_set(&o.in[3], at, tr_real(-INFINITY));
        }
        tensor_set(&o.in[2], tr_count(&cache) - 1, tr_real(NAN));
        check(attend, &o, 1e-5);
        release(&o);
    }
}

static aclnnStatus weight_size(const int64_t *shape, uint64_t rank, aclDataType type,
                               uint64_t *size)
{
    aclIntArray *array = aclCreateIntArray(shape, rank);
    aclnnStatus status = aclnnCalculateMatmulWeightSizeV2(array, type, size);
    assert_ok(aclDestroyIntArray(array));
    return status;
}

static void a_prepared_weight_needs_no_padding(void **state)
{
    (void)state;
    const int64_t shape[] = {17, 33};
    uint64_t size;
    assert_ok(weight_size(shape, 2, ACL_FLOAT16, &size));
    assert_int_equal(size, 561);
    assert_int_equal(weight_size(shape, 1, ACL_FLOAT16, &size), TR_INVALID);
    assert_int_equal(weight_size(shape, 2, ACL_BOOL, &size), TR_INVALID);
    assert_int_equal(weight_size((int64_t[]){-1, 2}, 2, ACL_FLOAT, &size), TR_INVALID);
    assert_int_equal(weight_size((int64_t[]){INT64_MAX, 2}, 2, ACL_FLOAT, &size), TR_INVALID);
    assert_int_equal(weight_size(shape, 2, ACL_FLOAT, NULL), TR_NULL_ARGUMENT);
    assert_int_equal(aclnnCalculateMatmulWeightSizeV2(NULL, ACL_FLOAT, &size), TR_NULL_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float_products_agree),
        cmocka_unit_test(quantised_products_are_exact),
        cmocka_unit_test(one_row_keeps_small_and_special_values),
        cmocka_unit_test(the_largest_sums_do_not_wrap),
        cmocka_unit_test(attention_over_a_window),
        cmocka_unit_test(a_prepared_weight_needs_no_padding),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
