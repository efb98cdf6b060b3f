// The handler allocates and locks. That is safe because its faults come from the program's own
// loads and stores, never from within the allocator or the checker.
#include "check/faults.h"

#include "check/pinned.h"
#include "check/uses.h"

#include <errno.h>
#include <signal.h>

static struct sigaction previous;

// Pinned memory is opened again, so that the program goes on with stale data, as on a device.
static void explain_pinned(const tr_site *site, const tr_allocation *block, const char *address)
{
    tr_waiting waiting = tr_waiting_access(address, 1);
    if (waiting.use && waiting.access->writes)
        tr_report_finding((tr_finding){TR_FOUND_UNSYNCHRONISED, site, NULL, &waiting.use->site,
                                       "that work was queued by", .block = block},
                          "touches byte %td of pinned memory while %s may still be writing it; "
                          "synchronise its stream first",
                          address - block->begin, waiting.use->site.who);
    tr_open_page(address);
}

// Whether the program can go on.
static bool explain(const tr_allocation *block, const char *address)
{
    tr_site site;
    tr_take_fault_site(&site, "host code");
    bool is_pinned = block->kind == TR_PINNED_MEMORY;
    ptrdiff_t byte = address - block->begin;
    if (is_pinned && !block->is_freed && (size_t)byte < block->bytes) {
        explain_pinned(&site, block, address);
        return true;
    }
    if (!is_pinned)
        tr_report_finding((tr_finding){TR_FOUND_HOST_ACCESS, &site, .block = block},
                          "touches byte %td of device memory; copy it with aclrtMemcpy", byte);
    else if (block->is_freed)
        tr_report_finding((tr_finding){TR_FOUND_USE_AFTER_FREE, &site, .block = block},
                          "touches byte %td of pinned memory that was freed", byte);
    else
        tr_report_finding((tr_finding){TR_FOUND_OUT_OF_BOUNDS, &site, .block = block},
                          "touches byte %td of pinned memory, which is past its end", byte);
    return false;
}

static void handle(int signal, siginfo_t *info, void *context)
{
    int callers_errno = errno;
    tr_lock_watch();
    const tr_allocation *block =
        info->si_code == SEGV_ACCERR ? tr_allocation_at(info->si_addr) : NULL;
    bool goes_on = block && explain(block, info->si_addr);
    tr_unlock_watch();
    errno = callers_errno;
    if (goes_on)
        return;
    if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(signal, info, context);
    } else {
        sigaction(signal, &previous, NULL);
        raise(signal);
    }
}

void tr_catch_faults(void)
{
    static bool is_installed;
    // Not on the program's alternate stack, which is too small to read debugging information on.
    struct sigaction own = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (!is_installed)
        sigaction(SIGSEGV, &own, &previous);
    is_installed = true;
}
