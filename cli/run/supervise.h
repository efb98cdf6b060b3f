// Runs a program as a child, and listens to what the watcher in each of its processes sends.
#pragma once

#include "run/wire.h"

// `payload` is followed by a zero byte.
typedef void tr_listener(const tr_message *message, const char *payload, size_t bytes,
                         void *context);

// Returns once the program has ended. `ending` gets its status, as from waitpid.
tr_status tr_supervise(char *const command[], tr_listener *listen, void *context, int *ending);
