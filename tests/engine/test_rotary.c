// Random legal rotary calls through the public API. All must be accepted and match the formula.
#include "aclnnop/aclnn_rotary_position_embedding.h"
#include "support/tensor.h"

#include <math.h>
#include <pthread.h>

enum { HALF, INTERLEAVE, QUARTER, INTERLEAVE_HALF };
enum { MAX_SIZE = 256, THREADS = 8 };

typedef struct {
    tensor x, cos, sin, rotate, out; // rotate.acl is NULL if there is no matrix
    int64_t mode, size;
} rotary;

static tensor random_input(rng *r, tr_view view)
{
    tensor t = tensor_new(laid_out(r, view, (layout)random_in(r, LAYOUT_DENSE, LAYOUT_ARBITRARY)));
    tensor_fill(&t, r, VALUES_ROUGH);
    return t;
}

static rotary random_call(rng *r)
{
    static const tr_dtype dtypes[] = {TR_F16, TR_BF16, TR_F32, TR_F64};
    bool has_matrix = one_in(r, 10);
    rotary c = {.mode = random_in(r, HALF, INTERLEAVE_HALF)};
    int64_t unit = c.mode == QUARTER ? 4 : 2, most = !has_matrix && one_in(r, 8) ? MAX_SIZE : 40;
    c.size = unit * random_in(r, 1, most / unit);

    tr_view x = {.dtype = RANDOM_PICK(r, dtypes)};
    x.rank = (int)random_in(r, 3, 4);
    tr_view table = x;
    for (int axis = 0; axis < x.rank - 1; axis++) {
        x.shape[axis] = random_in(r, 1, 4);
        table.shape[axis] = one_in(r, 2) ? 1 : x.shape[axis];
    }
    x.shape[x.rank - 1] = table.shape[x.rank - 1] = c.size;

    c.x = random_input(r, x);
    c.cos = random_input(r, table);
    c.sin = random_input(r, table);
    if (has_matrix)
        c.rotate = random_input(r, DENSE(x.dtype, c.size, c.size));
    c.out = tensor_new(laid_out(r, x, (layout)random_in(r, LAYOUT_DENSE, LAYOUT_MIXED)));
    return c;
}

static void free_call(const rotary *c)
{
    tensor_free(c->x);
    tensor_free(c->cos);
    tensor_free(c->sin);
    tensor_free(c->out);
    if (c->rotate.acl)
        tensor_free(c->rotate);
}

// Reads the row of `t` that goes with a row of x, broadcasting.
static void read_row(const rotary *c, tensor t, int64_t row, double *value)
{
    for (int axis = 0; axis < t.view.rank; axis++) {
        if (t.view.shape[axis] == 1)
            t.view.stride[axis] = 0;
        t.view.shape[axis] = c->x.view.shape[axis];
    }
    for (int64_t i = 0; i < c->size; i++)
        value[i] = tensor_get(&t, row * c->size + i).re;
}

// Element i of x, as the mode orders it.
static double ordered(const rotary *c, const double *x, int64_t i)
{
    int64_t half = c->size / 2;
    if (c->mode != INTERLEAVE_HALF || c->rotate.acl)
        return x[i];
    return i < half ? x[2 * i] : x[2 * (i - half) + 1];
}

// A sum, and the sum of its terms' magnitudes, which bounds its rounding error.
typedef struct {
    double value, magnitude;
} sum;

// Element i of R(x).
static sum rotated(const rotary *c, const double *x, int64_t i)
{
    if (!c->rotate.acl) {
        // Neighbouring pieces (a, b) of this length become (-b, a).
        int64_t piece = c->mode == INTERLEAVE ? 1 : c->size / (c->mode == QUARTER ? 4 : 2);
        double value = i / piece % 2 ? ordered(c, x, i - piece) : -ordered(c, x, i + piece);
        return (sum){value, fabs(value)};
    }
    sum product = {0};
    for (int64_t k = 0; k < c->size; k++) {
        double term = x[k] * tensor_get(&c->rotate, k * c->size + i).re;
        product.value += term;
        product.magnitude += fabs(term);
    }
    return product;
}

// What computing in at least f32 and rounding once to the output's type can lose.
static double allowed_error(const rotary *c, sum exact)
{
    tr_dtype dtype = c->out.view.dtype;
    double roundings = 3 + (c->rotate.acl ? (double)c->size : 0);
    double computing = roundings * exact.magnitude * (dtype == TR_F64 ? 0x1p-52 : 0x1p-24);
    if (dtype == TR_F16)
        return computing + fmax(fabs(exact.value) * 0x1p-11, 0x1p-25);
    return computing + (dtype == TR_BF16 ? fabs(exact.value) * 0x1p-8 : 0);
}

static bool row_is_right(const rotary *c, int64_t row)
{
    double x[MAX_SIZE] = {0}, cosine[MAX_SIZE], sine[MAX_SIZE], got[MAX_SIZE];
    read_row(c, c->x, row, x);
    read_row(c, c->cos, row, cosine);
    read_row(c, c->sin, row, sine);
    read_row(c, c->out, row, got);
    for (int64_t i = 0; i < c->size; i++) {
        double straight = ordered(c, x, i) * cosine[i];
        sum turned = rotated(c, x, i);
        sum exact = {straight + turned.value * sine[i],
                     fabs(straight) + turned.magnitude * fabs(sine[i])};
        if (!(fabs(got[i] - exact.value) <= allowed_error(c, exact))) {
            print_error("row %lld, element %lld is %.17g, not %.17g\n", (long long)row,
                        (long long)i, got[i], exact.value);
            return false;
        }
    }
    return true;
}

static bool call_is_right(const rotary *c, aclrtStream stream)
{
    aclError status = c->rotate.acl
                          ? RUN_OP(stream, aclnnRotaryPositionEmbeddingV2, c->x.acl, c->cos.acl,
                                   c->sin.acl, c->mode, c->rotate.acl, c->out.acl)
                          : RUN_OP(stream, aclnnRotaryPositionEmbedding, c->x.acl, c->cos.acl,
                                   c->sin.acl, c->mode, c->out.acl);
    if (status != ACL_SUCCESS) {
        print_error("%s\n", aclGetRecentErrMsg());
        return false;
    }
    for (int64_t row = 0; row < tr_count(&c->x.view) / c->size; row++)
        if (!row_is_right(c, row))
            return false;
    return only_elements_were_written(&c->out);
}

typedef struct {
    int first_seed, calls, right;
} batch;

// Stops at the first wrong call.
static void *run_batch(void *argument)
{
    batch *b = argument;
    aclrtStream stream;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    for (int done = 0; done < b->calls && done == b->right; done++) {
        int seed = b->first_seed + done;
        rotary c = random_call(&(rng){seed});
        if (call_is_right(&c, seed % 2 ? stream : NULL))
            b->right++;
        else
            print_error("seed %d, mode %d\n  x %s\n  cos %s\n  sin %s\n  out %s\n", seed,
                        (int)c.mode, view_text(&c.x.view).text, view_text(&c.cos.view).text,
                        view_text(&c.sin.view).text, view_text(&c.out.view).text);
        free_call(&c);
    }
    assert_ok(aclrtDestroyStream(stream));
    return NULL;
}

static void ten_thousand_calls(void **state)
{
    (void)state;
    batch b = {.calls = 10000};
    run_batch(&b);
    assert_int_equal(b.right, 10000);
}

static void five_thousand_calls_from_eight_threads(void **state)
{
    (void)state;
    pthread_t thread[THREADS];
    batch b[THREADS];
    for (int i = 0; i < THREADS; i++) {
        b[i] = (batch){.first_seed = 10000 * (i + 1), .calls = 5000 / THREADS};
        assert_int_equal(pthread_create(&thread[i], NULL, run_batch, &b[i]), 0);
    }
    int right = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(thread[i], NULL);
        right += b[i].right;
    }
    assert_int_equal(right, 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_thousand_calls),
        cmocka_unit_test(five_thousand_calls_from_eight_threads),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
