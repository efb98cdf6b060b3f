// Allocation, copies and virtual memory.
#include "runtime/checks.h"

#define CHUNK ((size_t)2 << 20)

static aclrtPhysicalMemProp properties = {.memAttr = ACL_HBM_MEM_HUGE,
                                          .location = {.type = ACL_MEM_LOCATION_TYPE_DEVICE}};

static char *device_block(size_t bytes)
{
    void *block;
    assert_ok(aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return block;
}

TEST(blocks_are_aligned_and_freed_once)
{
    for (size_t bytes = 1; bytes < 8 * CHUNK; bytes *= 7) {
        char *block = device_block(bytes);
        assert_int_equal((uintptr_t)block % 128, 0);
        block[bytes - 1] = 1;
        assert_refused(aclrtFree(block + 1), BAD_PARAM, "not a live block from aclrtMalloc");
        assert_refused(aclrtFreeHost(block), BAD_PARAM, "not a live block from aclrtMallocHost");
        assert_ok(aclrtFree(block));
        assert_refused(aclrtFree(block), BAD_PARAM, "not a live block");
    }
}

TEST(impossible_allocations_are_refused)
{
    void *block;
    assert_refused(aclrtMalloc(&block, 0, ACL_MEM_MALLOC_HUGE_FIRST), BAD_PARAM, "size is 0");
    assert_refused(aclrtMallocAlign32(&block, SIZE_MAX, ACL_MEM_MALLOC_HUGE_FIRST),
                   ACL_ERROR_RT_MEMORY_ALLOCATION, "no memory");
    assert_refused(aclrtMallocHost(NULL, 1), BAD_PARAM, "hostPtr is null");
    assert_refused(aclrtFree(NULL), BAD_PARAM, "devPtr is null");
}

TEST(operators_use_pinned_memory)
{
    float *pinned;
    assert_ok(aclrtMallocHost((void **)&pinned, sizeof(float)));
    *pinned = 3;
    tensor x = tensor_over(DENSE(TR_F32, 1), pinned);
    assert_ok(launch_mul(x, x, x, NULL));
    assert_holds(x, 9);
    tensor_free(x);
    assert_ok(aclrtFreeHost(pinned));
}

TEST(memory_info_is_within_the_machines)
{
    size_t available, total;
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    assert_in_range(total, CHUNK, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    assert_in_range(available, CHUNK, total);
    assert_refused(aclrtGetMemInfo(10, &available, &total), BAD_PARAM, "attr is 10");
}

TEST(copies_go_every_way_and_may_overlap)
{
    for (size_t bytes = 5; bytes < 4 * CHUNK; bytes *= 31) {
        char *host = malloc(bytes), *back = malloc(bytes);
        char *a = device_block(bytes), *b = device_block(bytes + 3);
        for (size_t i = 0; i < bytes; i++)
            host[i] = (char)(i % 251);
        assert_ok(aclrtMemcpy(a, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        assert_ok(aclrtMemcpyAsync(b, bytes, a, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, NULL));
        assert_ok(aclrtMemcpy(b + 3, bytes, b, bytes, ACL_MEMCPY_DEFAULT));
        assert_ok(aclrtMemcpy(back, bytes, b + 3, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        assert_int_equal(memcmp(back, host, bytes), 0);
        free(host), free(back);
        assert_ok(aclrtFree(a));
        assert_ok(aclrtFree(b));
    }
}

TEST(rows_are_copied_and_bytes_filled)
{
    char *block = device_block(8);
    char back[4];
    assert_ok(aclrtMemset(block, 8, '.', 8));
    assert_ok(aclrtMemcpy2d(block, 3, "abcd", 2, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE));
    assert_ok(aclrtMemsetAsync(block + 6, 2, 0x100 + '!', 1, NULL));
    assert_memory_equal(block, "ab.cd.!.", 8);
    assert_ok(aclrtMemcpy2dAsync(back, 1, block, 2, 1, 4, ACL_MEMCPY_DEVICE_TO_HOST, NULL));
    assert_memory_equal(back, "a.d!", 4);
    assert_ok(aclrtFree(block));
}

TEST(a_bad_copy_writes_nothing)
{
    const aclrtMemcpyKind up = ACL_MEMCPY_HOST_TO_DEVICE;
    char *block = device_block(4);
    char host[8] = "abcdefg";
    assert_ok(aclrtMemset(block, 4, '.', 4));
    assert_ok(aclrtMemcpy(NULL, 0, NULL, 0, up));
    assert_refused(aclrtMemcpy(block, 2, host, 3, up), BAD_PARAM, "destMax is only 2");
    assert_refused(aclrtMemcpy(block, 8, host, 5, up), BAD_PARAM, "dst needs bytes [0, 5)");
    assert_refused(aclrtMemcpy(host, 8, block, 5, ACL_MEMCPY_DEFAULT), BAD_PARAM,
                   "src needs bytes");
    assert_refused(aclrtMemcpy(host, 8, block, 4, up), BAD_PARAM, "not in live memory");
    assert_refused(aclrtMemcpy(block, 4, NULL, 4, up), BAD_PARAM, "src is null");
    assert_refused(aclrtMemcpy(block, 4, host, 4, 5), BAD_PARAM, "kind is 5");
    assert_refused(aclrtMemcpy(block, SIZE_MAX, host, SIZE_MAX, up), BAD_PARAM, "overflows");
    assert_refused(aclrtMemcpy2d(block, 1, host, 2, 2, 2, up), BAD_PARAM, "pitch of dst");
    assert_refused(aclrtMemset(block + 1, 4, 0, 4), BAD_PARAM, "has only [-1, 3)");
    assert_refused(aclrtMemset(block, 3, 0, 4), BAD_PARAM, "maxCount");
    assert_memory_equal(block, "....", 4);
    assert_string_equal(host, "abcdefg");
    assert_ok(aclrtFree(block));
}

static aclrtDrvMemHandle mapped_chunk(char *address)
{
    aclrtDrvMemHandle handle;
    assert_ok(aclrtMallocPhysical(&handle, CHUNK, &properties, 0));
    assert_ok(aclrtMapMem(address, CHUNK, 0, handle, 0));
    return handle;
}

TEST(a_tensor_straddles_mapped_chunks)
{
    size_t granularity, available, total;
    char *base;
    assert_ok(aclrtMemGetAllocationGranularity(
        &properties, ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED, &granularity));
    assert_int_equal(granularity, CHUNK);
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    assert_ok(aclrtReserveMemAddress((void **)&base, available | 1, 0, NULL, 1));

    tensor x = tensor_over(DENSE(TR_F32, 2), base + CHUNK - sizeof(float));
    aclrtDrvMemHandle first = mapped_chunk(base);
    assert_ok(aclrtMemset(base, CHUNK, 0, CHUNK));
    assert_refused(launch_mul(x, x, x, NULL), TR_INVALID, "has only");
    assert_ok(aclrtFreePhysical(mapped_chunk(base + CHUNK))); // it lasts while it is mapped
    assert_ok(aclrtMemcpy(x.data, 8, (float[]){2, 3}, 8, ACL_MEMCPY_HOST_TO_DEVICE));
    assert_ok(launch_mul(x, x, x, NULL));
    assert_holds(x, 4, 9);

    assert_ok(aclrtUnmapMem(base + CHUNK));
    assert_refused(launch_mul(x, x, x, NULL), TR_INVALID, "has only");
    assert_refused(aclrtReleaseMemAddress(base), BAD_PARAM, "still mapped");
    assert_ok(aclrtUnmapMem(base));
    assert_ok(aclrtFreePhysical(first));
    assert_ok(aclrtReleaseMemAddress(base));
    tensor_free(x);
}

TEST(a_chunk_keeps_its_contents_when_it_moves)
{
    char *base;
    assert_ok(aclrtReserveMemAddress((void **)&base, 2 * CHUNK, 4 * CHUNK, NULL, 0));
    assert_int_equal((uintptr_t)base % (4 * CHUNK), 0);
    aclrtDrvMemHandle handle = mapped_chunk(base);
    base[5] = 42;
    assert_ok(aclrtUnmapMem(base));
    assert_ok(aclrtMapMem(base + CHUNK, CHUNK, 0, handle, 0));
    assert_int_equal(base[CHUNK + 5], 42);
    assert_ok(aclrtUnmapMem(base + CHUNK));
    assert_ok(aclrtFreePhysical(handle));
    assert_ok(aclrtReleaseMemAddress(base));
}

TEST(bad_mappings_are_refused)
{
    char *base;
    aclrtDrvMemHandle spare;
    assert_refused(aclrtReserveMemAddress((void **)&base, SIZE_MAX, 0, NULL, 0), BAD_PARAM, "size");
    assert_refused(aclrtReserveMemAddress((void **)&base, 1, 3, NULL, 0), BAD_PARAM, "alignment");
    assert_refused(aclrtMallocPhysical(&spare, 1, &properties, 0), BAD_PARAM, "granularity");
    assert_refused(aclrtMallocPhysical(&spare, CHUNK << 30, &properties, 0),
                   ACL_ERROR_RT_MEMORY_ALLOCATION, "no memory");
    assert_ok(aclrtReserveMemAddress((void **)&base, 3 * CHUNK, 0, NULL, 0));
    assert_ok(aclrtMallocPhysical(&spare, CHUNK, &properties, 0));
    aclrtDrvMemHandle handle = mapped_chunk(base);

    assert_refused(aclrtMapMem(base, CHUNK, 0, spare, 0), BAD_PARAM, "already in use");
    assert_refused(aclrtMapMem(base + CHUNK, CHUNK, 0, handle, 0), BAD_PARAM, "already mapped");
    assert_refused(aclrtMapMem(base + CHUNK + 1, CHUNK, 0, spare, 0), BAD_PARAM, "granularity");
    assert_refused(aclrtMapMem(base + 3 * CHUNK, CHUNK, 0, spare, 0), BAD_PARAM, "not inside");
    assert_refused(aclrtMapMem(base + CHUNK, 2 * CHUNK, 0, spare, 0), BAD_PARAM, "the handle's");
    assert_refused(aclrtUnmapMem(base + CHUNK), BAD_PARAM, "no aclrtMapMem mapping");
    assert_refused(aclrtFree(base), BAD_PARAM, "not a live block");

    assert_ok(aclrtUnmapMem(base));
    assert_ok(aclrtFreePhysical(handle));
    assert_ok(aclrtFreePhysical(spare));
    assert_refused(aclrtFreePhysical(spare), BAD_HANDLE, "not a live");
    assert_ok(aclrtReleaseMemAddress(base));
    assert_refused(aclrtReleaseMemAddress(base), BAD_PARAM, "not a live address");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_aligned_and_freed_once),
        cmocka_unit_test(impossible_allocations_are_refused),
        cmocka_unit_test(operators_use_pinned_memory),
        cmocka_unit_test(memory_info_is_within_the_machines),
        cmocka_unit_test(copies_go_every_way_and_may_overlap),
        cmocka_unit_test(rows_are_copied_and_bytes_filled),
        cmocka_unit_test(a_bad_copy_writes_nothing),
        cmocka_unit_test(a_tensor_straddles_mapped_chunks),
        cmocka_unit_test(a_chunk_keeps_its_contents_when_it_moves),
        cmocka_unit_test(bad_mappings_are_refused),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
