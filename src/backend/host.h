// The back ends whose device is the host. They differ only in how they run a job.
#pragma once

#include "backend/backend.h"

extern const tr_backend tr_cpu_backend, tr_reference_backend;

// Their virtual memory, in host_mapping.c.
tr_status tr_host_reserve(size_t bytes, size_t alignment, void **address);
void tr_host_unreserve(void *address, size_t bytes);
tr_status tr_host_create_chunk(int device, size_t bytes, tr_chunk **chunk);
void tr_host_destroy_chunk(tr_chunk *chunk);
tr_status tr_host_map(tr_chunk *chunk, void *address);
void tr_host_unmap(tr_chunk *chunk, void *address);
