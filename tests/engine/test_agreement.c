// At sizes that are split into tiles and among threads: the cpu back end agrees with the reference
// on every instruction set, and its bits do not depend on the thread count.
#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "runtime/device.h"
#include "support/call.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 320000 };

// A copy of the output's storage, gaps included.
static char *saved_output(const call *c)
{
    size_t bytes = storage_bytes(&c->out->view);
    char *copy = malloc(bytes);
    assert_non_null(copy);
    return memcpy(copy, c->out->data, bytes);
}

// Starts from the output that the call was opened with, which in-place operators read.
static void run_from(const call *c, const char *initial)
{
    memcpy(c->out->data, initial, storage_bytes(&c->out->view));
    assert_ok(call_run(c));
}

static bool same_bits(const call *c, const char *expected)
{
    return memcmp(c->out->data, expected, storage_bytes(&c->out->view)) == 0;
}

// As same_bits, but a zero may have either sign.
static bool same_values(const call *c, const char *expected)
{
    tr_dtype dtype = c->out->view.dtype;
    for (int64_t at = 0; at < storage_bytes(&c->out->view); at += tr_dtype_size(dtype)) {
        tr_number a = tr_read(dtype, c->out->data + at), b = tr_read(dtype, expected + at);
        if (tr_dtype_in(dtype, TR_INEXACT) ? a.re != b.re || a.im != b.im : a.bits != b.bits) {
            print_error("storage element %lld is %g, not %g\n",
                        (long long)(at / tr_dtype_size(dtype)), a.re, b.re);
            return false;
        }
    }
    return true;
}

// The inputs are small integers, so that there is one right answer and no tolerance.
static void check_against_reference(const call_spec *spec)
{
    if (spec->rounds)
        return; // tests/oracle judges these, with error bounds
    call c;
    call_open(&c, spec, tensor_new, VALUES_EXACT);
    char *initial = saved_output(&c);
    assert_ok(tr_use_backend("reference"));
    run_from(&c, initial);
    char *expected = saved_output(&c);

    assert_ok(tr_use_backend("cpu"));
    for (int variant = 0; use_cpu_variant(variant); variant++) {
        run_from(&c, initial);
        if (!same_bits(&c, expected) && !same_values(&c, expected)) {
            call_print(&c);
            fail_msg("variant %d (%s) differs from the reference", variant, tr_cpu_isa());
        }
    }
    free(initial);
    free(expected);
    call_close(&c);
}

static void cpu_agrees_with_the_reference(void **state)
{
    (void)state;
    tr_pool_set_threads(3);
    for_each_family_call(BYTES, check_against_reference);
}

static void check_thread_counts(const call_spec *spec)
{
    static const int thread_counts[] = {2, 3, 8};
    call c;
    call_open(&c, spec, tensor_new, VALUES_ROUGH);
    char *initial = saved_output(&c);
    for (int variant = 0; use_cpu_variant(variant); variant += 2) {
        tr_pool_set_threads(1);
        run_from(&c, initial);
        char *expected = saved_output(&c);
        for (size_t i = 0; i < TR_COUNT_OF(thread_counts); i++) {
            tr_pool_set_threads(thread_counts[i]);
            run_from(&c, initial);
            if (!same_bits(&c, expected)) {
                call_print(&c);
                fail_msg("%s gives other bits on %d threads", tr_cpu_isa(), thread_counts[i]);
            }
        }
        free(expected);
    }
    free(initial);
    call_close(&c);
}

static void the_thread_count_changes_no_bit(void **state)
{
    (void)state;
    for_each_family_call(BYTES, check_thread_counts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_agrees_with_the_reference),
        cmocka_unit_test(the_thread_count_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
