// Locks that a child of fork() finds free, with the data behind them whole.
#pragma once

#include <pthread.h>

// A thread that holds a lock may take only those listed before it.
enum {
    TR_LOCK_LOG = 101,
    TR_LOCK_WATCH,
    TR_LOCK_RECYCLER,
    TR_LOCK_BACKEND,
    TR_LOCK_REGIONS,
    TR_LOCK_RUNTIME,
    TR_LOCK_GRAPHS
};

// Defines a static mutex that fork() holds. Handlers run in the reverse order of their
// registration, which the constructor's priority sets.
#define TR_FORK_SAFE_MUTEX(name, order)                                \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER;           \
    static void name##_take(void)                                      \
    {                                                                  \
        pthread_mutex_lock(&(name));                                   \
    }                                                                  \
    static void name##_drop(void)                                      \
    {                                                                  \
        pthread_mutex_unlock(&(name));                                 \
    }                                                                  \
    __attribute__((constructor(order))) static void name##_guard(void) \
    {                                                                  \
        pthread_atfork(name##_take, name##_drop, name##_drop);         \
    }
