#include "core/host.h"

#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PROCESSORS = 8192 };

// Copies what follows `key` on the first line of the file that starts with it, or else "".
static void read_entry(const char *path, const char *key, char entry[PATH_MAX])
{
    entry[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[PATH_MAX];
    while (!entry[0] && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            snprintf(entry, PATH_MAX, "%s", line + strlen(key));
    entry[strcspn(entry, "\n")] = '\0';
    fclose(file);
}

// The number in a column of that entry, or INT64_MAX if it is absent or says "no limit".
static int64_t read_limit(const char *folder, const char *name, const char *key, int column)
{
    char path[2 * PATH_MAX];
    char entry[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    read_entry(path, key, entry);
    char *rest = entry;
    int64_t value = 0;
    for (int i = 0; i <= column; i++)
        value = strtoll(rest, &rest, 10);
    return value > 0 ? value : INT64_MAX;
}

// The least that `limit_of` gives for this process's cgroup (version 2) and those above it.
static int64_t tightest(int64_t (*limit_of)(const char *folder))
{
    char group[PATH_MAX];
    read_entry("/proc/self/cgroup", "0::", group);
    int64_t limit = INT64_MAX;
    for (;;) {
        char folder[PATH_MAX + sizeof "/sys/fs/cgroup"];
        snprintf(folder, sizeof folder, "/sys/fs/cgroup%s", group);
        limit = tr_min64(limit, limit_of(folder));
        char *slash = strrchr(group, '/');
        if (!slash)
            return limit;
        *slash = '\0';
    }
}

static int64_t processors_for(int64_t quota, int64_t period)
{
    return quota == INT64_MAX ? INT64_MAX : tr_ceil_div(quota, period);
}

static int64_t processor_limit(const char *folder)
{
    return processors_for(read_limit(folder, "cpu.max", "", 0),
                          read_limit(folder, "cpu.max", "", 1));
}

static int64_t memory_limit(const char *folder)
{
    return read_limit(folder, "memory.max", "", 0);
}

int tr_host_processors(void)
{
    cpu_set_t allowed[MAX_PROCESSORS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return 1;
    const char *version_1 = "/sys/fs/cgroup/cpu";
    int64_t limit = tr_min64(tightest(processor_limit),
                             processors_for(read_limit(version_1, "cpu.cfs_quota_us", "", 0),
                                            read_limit(version_1, "cpu.cfs_period_us", "", 0)));
    return (int)tr_min64(CPU_COUNT_S(sizeof allowed, allowed), limit);
}

void tr_host_memory(size_t *available, size_t *total)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    int64_t limit = tr_min64(tightest(memory_limit),
                             read_limit("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "", 0));
    limit = tr_min64(limit, sysconf(_SC_PHYS_PAGES) * page);
    int64_t resident = tr_capped_mul(read_limit("/proc/self", "statm", "", 1), page);
    int64_t unused = tr_capped_mul(read_limit("/proc", "meminfo", "MemAvailable:", 0), 1024);
    *available = (size_t)tr_min64(unused, resident < limit ? limit - resident : limit);
    *total = (size_t)limit;
}

int64_t tr_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void *tr_host_allocate(size_t bytes)
{
    // The limit of one block, 512 GiB. Sanitizers abort on a larger request instead of failing it.
    const size_t most_bytes = (size_t)1 << 39;
    bool is_large = bytes >= TR_HUGE_PAGE_BYTES;
    void *block;
    if (bytes > most_bytes ||
        posix_memalign(&block, is_large ? TR_HUGE_PAGE_BYTES : TR_BLOCK_ALIGNMENT, bytes) != 0)
        return NULL;
    if (is_large)
        madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}
