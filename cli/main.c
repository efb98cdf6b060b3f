// The toprope command: picks the subcommand.
#include "command.h"

#include <stdio.h>
#include <string.h>

static tr_command *commands; // sorted by name

void tr_register_command(tr_command *command)
{
    tr_command **place = &commands;
    while (*place && strcmp((*place)->name, command->name) < 0)
        place = &(*place)->next;
    command->next = *place;
    *place = command;
}

static void print_commands(FILE *to)
{
    fputs("The AscendCL runtime and aclnn operators on ordinary processors.\n\n"
          "Usage: toprope COMMAND [ARGUMENT...]\n\n",
          to);
    for (const tr_command *command = commands; command; command = command->next)
        fprintf(to, "  %-8s %s\n", command->name, command->summary);
    fputs("\ntoprope COMMAND --help describes a command; toprope --version prints the version.\n"
          "Exit codes: 0 all held, 1 findings or a refused call, 2 bad usage or input.\n",
          to);
}

int main(int argc, char **argv)
{
    // The command prints every cause itself, and provokes many on purpose.
    tr_set_log_level(TR_LOG_OFF);
    if (argc < 2) {
        print_commands(stderr);
        return TR_EXIT_USAGE;
    }
    if (tr_is_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        print_commands(stdout);
        return TR_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("toprope " TOPROPE_VERSION);
        return TR_EXIT_OK;
    }
    for (const tr_command *command = commands; command; command = command->next)
        if (strcmp(command->name, argv[1]) == 0)
            return tr_run_command(command, argc - 1, argv + 1);
    return tr_complain("unknown command '%s'; see toprope --help", argv[1]);
}
