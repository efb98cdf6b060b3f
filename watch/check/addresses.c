// Addresses of the wrong sort, or outside their allocation.
#include "check/check.h"
#include "check/uses.h"
#include "runtime/regions.h"

static bool is_device(const tr_allocation *block)
{
    return block && block->kind != TR_PINNED_MEMORY;
}

static void check_side(const void *address, const char *name, bool is_said_device, bool is_unstated,
                       bool is_async, const char *who)
{
    const tr_allocation *block = tr_allocation_at(address);
    bool is_wrong = is_unstated ? is_said_device && !block : is_device(block) != is_said_device;
    if (!is_wrong && (block || !is_async))
        return;
    tr_site site;
    tr_take_site(&site, who, TR_STACK_DEPTH);
    if (is_wrong)
        tr_report_finding((tr_finding){TR_FOUND_COPY_KIND, &site, name, .block = block},
                          "is %s memory, but the call takes it for %s memory",
                          is_said_device ? "host" : "device", is_said_device ? "device" : "host");
    else
        tr_report_finding(
            (tr_finding){TR_FOUND_UNPINNED_COPY, &site, .argument = name},
            "is not from aclrtMallocHost, so the copy waits here, and no use of that memory "
            "before the stream is synchronised can be seen; pin it to have it checked");
}

void tr_check_copy_kind(const tr_transfer *t, tr_on_device on_device, bool is_async,
                        const char *who)
{
    tr_lock_watch();
    check_side(t->to, "dst", on_device.to, on_device.is_unstated, is_async, who);
    if (t->from)
        check_side(t->from, "src", on_device.from, on_device.is_unstated, is_async, who);
    tr_unlock_watch();
}

bool tr_is_checked_memory(const void *address)
{
    tr_lock_watch();
    bool is_checked = tr_allocation_at(address);
    tr_unlock_watch();
    return is_checked;
}

void tr_explain_bounds(const void *data, tr_span span, const char *who, const char *name)
{
    tr_text why = tr_bounds_text(data, span);
    tr_site site;
    tr_take_site(&site, who, TR_STACK_DEPTH);
    tr_lock_watch();
    const tr_allocation *block = tr_allocation_at(data);
    if (block && block->is_freed)
        tr_report_finding((tr_finding){TR_FOUND_USE_AFTER_FREE, &site, name, .block = block},
                          "is in memory that was freed");
    else
        tr_report_finding((tr_finding){TR_FOUND_OUT_OF_BOUNDS, &site, name, .block = block}, "%s",
                          why.text);
    tr_unlock_watch();
}

void tr_check_free(const void *address, const char *who, const char *name)
{
    tr_lock_watch();
    tr_allocation *block = tr_allocation_at(address);
    tr_take_site(&block->freed, who, TR_STACK_DEPTH);
    tr_check_idle(block->begin, block->bytes, &block->freed, name);
    block->is_freed = true; // a captured model may keep its data yet
    tr_unlock_watch();
}

void tr_explain_free(const void *address, const char *maker, const char *who, const char *name)
{
    tr_site site;
    tr_take_site(&site, who, TR_STACK_DEPTH);
    tr_lock_watch();
    const tr_allocation *block = tr_allocation_at(address);
    if (block && block->is_freed)
        tr_report_finding((tr_finding){TR_FOUND_DOUBLE_FREE, &site, name, .block = block},
                          "was already freed");
    else
        tr_report_finding((tr_finding){TR_FOUND_BAD_FREE, &site, name, .block = block},
                          "is %p, where no live memory from %s begins", address, maker);
    tr_unlock_watch();
}
