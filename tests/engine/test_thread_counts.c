// At sizes that are split among threads, the cpu back end's bits do not depend on their number.
#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "support/call.h"

#include <stdlib.h>

static void check_thread_counts(const call_spec *spec)
{
    static const int thread_counts[] = {2, 3, 8};
    call c;
    call_open(&c, spec, tensor_new, VALUES_ROUGH);
    char *initial = call_saved_output(&c);
    for (int variant = 0; use_cpu_variant(variant); variant += 2) {
        tr_pool_set_threads(1);
        call_run_from(&c, initial);
        char *expected = call_saved_output(&c);
        for (size_t i = 0; i < TR_COUNT_OF(thread_counts); i++) {
            tr_pool_set_threads(thread_counts[i]);
            call_run_from(&c, initial);
            if (!call_has_bits(&c, expected)) {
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
    for_each_family_call(TILED_BYTES, check_thread_counts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_thread_count_changes_no_bit)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
