// At sizes that are split into tiles and among threads: the cpu back end agrees with the reference
// on every instruction set.
#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "runtime/device.h"
#include "support/call.h"

#include <stdlib.h>

// As call_has_bits, but a zero may have either sign.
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
    char *initial = call_saved_output(&c);
    assert_ok(tr_use_backend("reference"));
    call_run_from(&c, initial);
    char *expected = call_saved_output(&c);

    assert_ok(tr_use_backend("cpu"));
    for (int variant = 0; use_cpu_variant(variant); variant++) {
        call_run_from(&c, initial);
        if (!call_has_bits(&c, expected) && !same_values(&c, expected)) {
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
    for_each_family_call(TILED_BYTES, check_against_reference);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_agrees_with_the_reference),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
