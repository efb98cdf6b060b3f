#include "engine/watched/watch.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
char *__real_strdup(const char *text);
void __real_free(void *block);
void *__real_mmap(void *address, size_t bytes, int access, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t bytes);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument);

static _Atomic int64_t requests, requested_bytes, live_blocks, live_mapped_bytes, doomed = -1;

usage usage_so_far(void)
{
    return (usage){requests, requested_bytes, live_blocks, live_mapped_bytes};
}

void fail_request(int64_t request)
{
    doomed = request;
}

static bool granted(size_t bytes)
{
    requested_bytes += (int64_t)bytes;
    if (requests++ != doomed)
        return true;
    errno = ENOMEM;
    return false;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

void *__wrap_malloc(size_t bytes)
{
    return granted(bytes) ? counted(__real_malloc(bytes)) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return granted(count * size) ? counted(__real_calloc(count, size)) : NULL;
}

void *__wrap_realloc(void *block, size_t bytes)
{
    if (!block)
        return __wrap_malloc(bytes);
    return granted(bytes) ? __real_realloc(block, bytes) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return granted(bytes) ? counted(__real_aligned_alloc(alignment, bytes)) : NULL;
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes)
{
    int error = granted(bytes) ? __real_posix_memalign(block, alignment, bytes) : ENOMEM;
    live_blocks += error == 0;
    return error;
}

char *__wrap_strdup(const char *text)
{
    return granted(0) ? counted(__real_strdup(text)) : NULL;
}

void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

void *__wrap_mmap(void *address, size_t bytes, int access, int flags, int file, off_t offset)
{
    if (!granted(bytes))
        return MAP_FAILED;
    void *mapping = __real_mmap(address, bytes, access, flags, file, offset);
    if (mapping != MAP_FAILED && !(flags & MAP_FIXED))
        live_mapped_bytes += (int64_t)bytes;
    return mapping;
}

int __wrap_munmap(void *address, size_t bytes)
{
    live_mapped_bytes -= (int64_t)bytes;
    return __real_munmap(address, bytes);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument)
{
    return granted(0) ? __real_pthread_create(thread, attributes, start, argument) : EAGAIN;
}
