#include "check/stack.h"

#include <backtrace.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fnmatch.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_FRAMES = 4 };

typedef char *demangler(const char *name, char *buffer, size_t *length, int *status);
static demangler *_Atomic demangle;

void tr_prepare_stacks(void)
{
    void *frame;
    backtrace(&frame, 1); // loads the unwinder
    // A program with mangled names has the C++ library that decodes them.
    void *cxx = dlopen("libstdc++.so.6", RTLD_NOW | RTLD_NOLOAD);
    if (cxx)
        demangle = (demangler *)dlsym(cxx, "__cxa_demangle");
}

void tr_take_site(tr_site *site, const char *who, int depth)
{
    size_t length = strnlen(who, sizeof site->who - 1);
    memcpy(site->who, who, length);
    site->who[length] = '\0';
    site->depth = backtrace(site->frame, depth);
}

typedef struct {
    uintptr_t address, offset;
    const char *module;
    unsigned long long loads; // how many libraries the process has ever loaded
} place;

static int match_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    place *at = context;
    at->loads = info->dlpi_adds;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[i];
        if (part->p_type != PT_LOAD ||
            at->address - info->dlpi_addr - part->p_vaddr >= part->p_memsz)
            continue;
        at->module = *info->dlpi_name ? basename(info->dlpi_name) : program_invocation_short_name;
        at->offset = at->address - info->dlpi_addr;
        return 1;
    }
    return 0;
}

// A frame holds the address after its call.
static place place_of(const void *frame)
{
    place at = {.address = (uintptr_t)frame - 1, .module = "unloaded"};
    dl_iterate_phdr(match_module, &at);
    return at;
}

static bool is_ours(const void *frame)
{
    const char *ours = "lib@(toprope*|ascendcl|nnopbase|opapi|acl_op_compiler|graph|ge_runner).so";
    return fnmatch(ours, place_of(frame).module, FNM_EXTMATCH) == 0;
}

// A sanitizer puts a frame of its own above ours.
static int first_client_frame(const tr_site *site)
{
    int first = site->depth > 1 && is_ours(site->frame[1]);
    while (first < site->depth && is_ours(site->frame[first]))
        first++;
    return first;
}

void tr_take_fault_site(tr_site *site, const char *who)
{
    tr_take_site(site, who, TR_STACK_DEPTH);
    int trampoline = first_client_frame(site);
    if (trampoline + 1 >= site->depth)
        return;
    site->frame[trampoline] = site->frame[trampoline - 1];
    site->frame[trampoline + 1] = (char *)site->frame[trampoline + 1] + 1; // no call precedes it
}

uint64_t tr_hash_place(uint64_t hash, const tr_site *site)
{
    int first = first_client_frame(site);
    for (int i = first; i < site->depth && i < first + KEY_FRAMES; i++) {
        place at = place_of(site->frame[i]);
        hash = tr_hash(hash ^ at.offset, at.module, strlen(at.module));
    }
    return hash;
}

typedef struct {
    tr_buffer *to;
    place at;
    int lines;
    bool has_reached_main;
} printer;

static void print_frame(printer *out, const char *function, const char *file, int line)
{
    bool is_mangled = function && strncmp(function, "_Z", 2) == 0;
    char *readable = demangle && is_mangled ? demangle(function, NULL, NULL, &(int){0}) : NULL;
    tr_append(out->to, "    #%d %.160s", out->lines++,
              readable   ? readable
              : function ? function
                         : "?");
    if (file)
        tr_append(out->to, " %s:%d", file, line);
    tr_append(out->to, " (%s+%#lx)\n", out->at.module, (unsigned long)out->at.offset);
    free(readable);
    out->has_reached_main = function && strcmp(function, "main") == 0;
}

static int print_source(void *out, uintptr_t address, const char *file, int line,
                        const char *function)
{
    (void)address;
    if (function)
        print_frame(out, function, file, line);
    return 0;
}

static void print_symbol(void *out, uintptr_t address, const char *name, uintptr_t value,
                         uintptr_t size)
{
    (void)address, (void)value, (void)size;
    if (name)
        print_frame(out, name, NULL, 0);
}

static void go_without(void *out, const char *message, int number)
{
    (void)out, (void)message, (void)number;
}

// libbacktrace reads the libraries that are loaded when it is first asked. NULL if the process can
// map no more memory.
static struct backtrace_state *symbols(unsigned long long loads)
{
    static struct backtrace_state *state;
    static unsigned long long known_loads;
    if (!state || loads != known_loads)
        state = backtrace_create_state(NULL, false, go_without, NULL);
    known_loads = loads;
    return state;
}

void tr_print_stack(tr_buffer *to, const tr_site *site)
{
    printer out = {.to = to};
    for (int i = first_client_frame(site); i < site->depth && !out.has_reached_main; i++) {
        int before = out.lines;
        out.at = place_of(site->frame[i]);
        struct backtrace_state *state = symbols(out.at.loads);
        if (state)
            backtrace_pcinfo(state, out.at.address, print_source, go_without, &out);
        if (state && out.lines == before)
            backtrace_syminfo(state, out.at.address, print_symbol, go_without, &out);
        if (out.lines == before)
            print_frame(&out, NULL, NULL, 0);
    }
}
