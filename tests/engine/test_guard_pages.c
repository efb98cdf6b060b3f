// No kernel touches a byte outside its views: here each view lies against a page that traps.
#include "support/call.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ZONE_BYTES = 1 << 20 };

// One allocation: a guard page, then for each tensor of a call a zone and another guard page.
static char *zones;
static int64_t page;
static int zones_taken;
static bool against_the_end;

static char *zone(int number)
{
    return zones + page + number * (ZONE_BYTES + page);
}

static void protect_guards(int access)
{
    for (int i = 0; i <= MAX_CALL_TENSORS; i++)
        assert_int_equal(mprotect(zone(i) - page, page, access), 0);
}

static tensor guarded_tensor(tr_view view)
{
    int64_t bytes = storage_needed(&view) * tr_dtype_size(view.dtype);
    assert_in_range(bytes, 1, ZONE_BYTES);
    return tensor_over(view, zone(zones_taken++) + (against_the_end ? ZONE_BYTES - bytes : 0));
}

static void *seen_calls; // a tree of their descriptions

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

// Neighbouring sizes often give the same call.
static bool is_new(const call_spec *spec)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    assert_non_null(stream);
    fputs(spec->op, stream);
    for (int i = 0; i < MAX_CALL_TENSORS; i++)
        fputs(view_text(&spec->tensor[i]).text, stream);
    for (size_t i = 0; i < TR_COUNT_OF(spec->integer); i++)
        fprintf(stream, " %lld", (long long)spec->integer[i]);
    assert_int_equal(fclose(stream), 0);
    if (*(char **)tsearch(text, &seen_calls, compare_texts) == text)
        return true;
    free(text);
    return false;
}

static void run_guarded(const call_spec *spec)
{
    if (!is_new(spec))
        return;
    for (int side = 0; side < 2; side++) {
        against_the_end = side;
        zones_taken = 0;
        call c;
        call_open(&c, spec, guarded_tensor, VALUES_EXACT);
        for (int variant = 0; use_cpu_variant(variant); variant++)
            assert_ok(call_run(&c)); // cmocka reports a trap as a failure
        call_close(&c);
    }
}

static void views_against_guard_pages(void **state)
{
    (void)state;
    page = sysconf(_SC_PAGESIZE);
    void *allocation;
    assert_ok(aclrtMalloc(&allocation, MAX_CALL_TENSORS * (ZONE_BYTES + page) + 2 * page,
                          ACL_MEM_MALLOC_NORMAL_ONLY));
    zones = (char *)allocation + (-(uintptr_t)allocation & (page - 1));
    protect_guards(PROT_NONE);

    // Every small size, for the tails, and then ever fewer, up to sizes that fill tiles.
    for (int64_t bytes = 0; bytes < 40000; bytes += 1 + bytes / (bytes < 300 ? 40 : 3))
        for_each_family_call(bytes, run_guarded);

    tdestroy(seen_calls, free);
    protect_guards(PROT_READ | PROT_WRITE);
    assert_ok(aclrtFree(allocation));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(views_against_guard_pages)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
