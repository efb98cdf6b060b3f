// toprope info: what a program would run on, with the present environment.
#include "command.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "ops/schema.h"
#include "runtime/device.h"

#include <stdio.h>

static void print_choice(const char *label, const char *chosen, const char *(*name_at)(int))
{
    printf("%-16s %s (of", label, chosen);
    for (int i = 0; name_at(i); i++)
        printf("%s %s", i ? "," : "", name_at(i));
    puts(")");
}

static int info(int argc, char **argv)
{
    tr_next_option(argc, argv, (const struct option[]){{0}});
    if (optind < argc)
        return tr_complain("it takes no arguments");
    const tr_backend *backend;
    int devices;
    if (tr_device_backend(&backend) != TR_OK || tr_device_count(&devices) != TR_OK ||
        tr_cpu_init() != TR_OK)
        return tr_complain_of_cause();
    printf("%-16s %s\n%-16s %s\n", "Version", TOPROPE_VERSION, "SDK", tr_own_sdk());
    print_choice("Back end", backend->name, tr_backend_name);
    for (int device = 0; device < devices; device++) {
        size_t available, total;
        if (backend->memory_info(device, &available, &total) != TR_OK)
            return tr_complain_of_cause();
        printf("Device %-9d %s, %zu of %zu MiB free\n", device, tr_soc_name(), available >> 20,
               total >> 20);
    }
    print_choice("Instruction set", tr_cpu_isa(), tr_cpu_isa_name);
    printf("%-16s %d\n%-16s %d\n", "Threads", tr_pool_threads(), "Operators", tr_op_count);
    return TR_EXIT_OK;
}

TR_COMMAND(
    info, "Show the devices, instruction set and threads",
    "\n\nTOPROPE_DEVICE, TOPROPE_DEVICES, TOPROPE_SOC, TOPROPE_ISA and TOPROPE_THREADS change "
    "them.\n",
    info)
