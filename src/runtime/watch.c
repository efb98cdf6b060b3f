#include "runtime/watch.h"

#include "core/fork.h"
#include "core/settings.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

const tr_watcher *tr_watching;

TR_FORK_SAFE_MUTEX(watch_mutex, TR_LOCK_WATCH)
static _Thread_local int depth; // queued work runs under the lock, and reports through it

void tr_lock_watch(void)
{
    if (depth++ == 0)
        pthread_mutex_lock(&watch_mutex);
}

void tr_unlock_watch(void)
{
    if (--depth == 0)
        pthread_mutex_unlock(&watch_mutex);
}

// As the engine loads, because a descriptor may be made before any other call.
__attribute__((constructor)) static void start_watching(void)
{
    const char *address = tr_text_setting(TR_WATCH_VARIABLE, NULL);
    if (!address)
        return;
    void *library = dlopen("libtoprope_watch.so", RTLD_NOW | RTLD_LOCAL);
    __typeof__(tr_start_watching) *start = library ? dlsym(library, "tr_start_watching") : NULL;
    if (!start) { // to go on unwatched would pass a check that never ran
        fprintf(stderr, "toprope run: %s\n", dlerror());
        _exit(2);
    }
    tr_watching = start(address);
}

__attribute__((destructor)) static void finish_watching(void)
{
    if (tr_watching)
        tr_watching->finish();
}
