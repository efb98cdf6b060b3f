// An operator's plan gives the same bits whether or not its maps are fused.
#include "plan/fuse.h"
#include "runtime/launch.h"
#include "support/call.h"

#include <math.h>
#include <string.h>

static int steps_saved;

static int count_steps(const tr_plan *p)
{
    int steps = 0;
    for (const tr_step *step = p->first; step; step = step->next)
        steps++;
    return steps;
}

// Returns the steps that the plan has.
static int run(const call *c, bool fuses)
{
    tr_plan p;
    assert_ok(tr_plan_op(&p, c->op, c->value));
    if (fuses)
        assert_ok(tr_fuse(&p, 1));
    assert_ok(tr_launch(&p, NULL, NULL));
    assert_ok(aclrtSynchronizeStream(NULL));
    int steps = count_steps(&p);
    tr_plan_release(&p);
    return steps;
}

// Which of two NaNs an operation keeps may differ between loops.
static bool same_bits(const tensor *a, const tensor *b)
{
    const tr_dtype dtype = a->view.dtype;
    const int64_t size = tr_dtype_size(dtype);
    for (int64_t at = 0; at < storage_bytes(&a->view); at += size)
        if (memcmp(a->data + at, b->data + at, (size_t)size) != 0 &&
            !(isnan(tr_read(dtype, a->data + at).re) && isnan(tr_read(dtype, b->data + at).re)))
            return false;
    return true;
}

static void check_call(const call_spec *spec)
{
    call plain, fused;
    call_open(&plain, spec, tensor_new, VALUES_EXACT);
    call_open(&fused, spec, tensor_new, VALUES_EXACT);
    steps_saved += run(&plain, false) - run(&fused, true);
    for (int i = 0; i < plain.tensors; i++) {
        if (!same_bits(&plain.tensor[i], &fused.tensor[i])) {
            call_print(&plain);
            fail_msg("tensor %d differs", i);
        }
    }
    call_close(&plain);
    call_close(&fused);
}

#define CHECK(...) check_call(&(call_spec){.op = __VA_ARGS__})

// The first half of each row.
static tr_view halved(tr_dtype type, int64_t rows, int64_t cols)
{
    tr_view whole = DENSE(type, rows, 2 * cols);
    return tr_slice(&whole, 1, 0, cols, 1);
}

static void check_shape(tr_dtype type, int64_t rows, int64_t cols)
{
    const tr_view x = DENSE(type, rows, cols), both = DENSE(type, rows, 2 * cols);
    const tr_view one = DENSE(TR_F32, 1);
    const tr_view layouts[] = {x, halved(type, rows, cols), strided_by(x, -2), transposed(x, 0, 1)};
    for (size_t i = 0; i < TR_COUNT_OF(layouts); i++) {
        const tr_view view = layouts[i];
        CHECK("aclnnApplyAdamWV2", {view, x, x, x, one}, .absent = "maxGradNorm ");
        CHECK("aclnnApplyAdamWV2", {x, view, view, x, view, one}, {true, true});
        CHECK("aclnnApplyAdam", {x, view, x, one, one, one, one, one, one, x}, {false, true});
        CHECK("aclnnSwiGluGrad", {view, both, both}, {1});
        if (!tr_dtype_in(type, TR_HALVES))
            CHECK("aclnnPolar", {view, x, DENSE(type == TR_F32 ? TR_C64 : TR_C128, rows, cols)});
    }
}

static void fusion_keeps_the_bits(void **state)
{
    (void)state;
    const tr_dtype types[] = {TR_F16, TR_BF16, TR_F32, TR_F64};
    for (int variant = 0; use_cpu_variant(variant); variant++)
        for (size_t i = 0; i < TR_COUNT_OF(types); i++) {
            check_shape(types[i], 301, 7);
            check_shape(types[i], 19, 133);
            check_shape(types[i], 3, 1031);
        }
    assert_true(steps_saved > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fusion_keeps_the_bits)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
