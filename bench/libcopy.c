// The yardstick for memory-bound work: a copy, split evenly over threads. It comes as memcpy and
// as a plain loop, because either can be much the faster.
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_THREADS = 1024, CACHE_LINE = 64 };

typedef struct {
    pthread_t thread;
    char *target;
    const char *source;
    size_t size;
    int64_t repeats;
    bool by_loop;
} share;

static void copy_by_loop(char *target, const char *source, size_t size)
{
    size_t at = 0;
    for (; size - at >= CACHE_LINE; at += CACHE_LINE) {
        memcpy(target + at, source + at, CACHE_LINE); // compiles to vector loads and stores
        __asm__ volatile("" ::: "memory");            // keeps the loop from becoming one memcpy
    }
    memcpy(target + at, source + at, size - at);
}

static void *copy_share(void *argument)
{
    const share *s = argument;
    for (int64_t round = 0; round < s->repeats; round++) {
        if (s->by_loop)
            copy_by_loop(s->target, s->source, s->size);
        else
            memcpy(s->target, s->source, s->size);
        __asm__ volatile("" ::: "memory"); // every round must happen
    }
    return NULL;
}

// Returns 0, or an errno value if the threads could not be started.
int bench_repeat_copy(void *target, const void *source, size_t size, bool by_loop, int threads,
                      int64_t repeats)
{
    share part[MAX_THREADS];
    if (threads < 1 || threads > MAX_THREADS)
        return EINVAL;
    const size_t each = size / (size_t)threads / CACHE_LINE * CACHE_LINE;
    share rest = {
        .target = target, .source = source, .size = size, .repeats = repeats, .by_loop = by_loop};
    int started = 0;
    int error = 0;
    for (; started < threads - 1; started++) {
        part[started] = rest;
        part[started].size = each;
        error = pthread_create(&part[started].thread, NULL, copy_share, &part[started]);
        if (error)
            break;
        rest.target += each;
        rest.source += each;
        rest.size -= each;
    }
    copy_share(&rest);
    for (int i = 0; i < started; i++)
        pthread_join(part[i].thread, NULL);
    return error;
}
