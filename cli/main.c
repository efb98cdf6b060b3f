// The toprope command: picks the subcommand and holds what all of them share.
#include "command.h"

#include "case/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tr_command *commands; // sorted by name
static const tr_command *current;

void tr_register_command(tr_command *command)
{
    tr_command **place = &commands;
    while (*place && strcmp((*place)->name, command->name) < 0)
        place = &(*place)->next;
    command->next = *place;
    *place = command;
}

int tr_complain(const char *format, ...)
{
    fflush(stdout);
    fprintf(stderr, "toprope%s%s: ", current ? " " : "", current ? current->name : "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return TR_EXIT_USAGE;
}

int tr_complain_of_cause(void)
{
    return tr_complain("%s", tr_last_cause());
}

static bool is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static _Noreturn void print_usage(void)
{
    printf("%s\n\nUsage: toprope %s %s", current->summary, current->name, current->usage);
    exit(TR_EXIT_OK);
}

int tr_next_option(int argc, char **argv, const struct option *options)
{
    // getopt_long would read -1 as an option, so arguments are moved to the end by hand.
    static int moved;
    while (optind < argc - moved && strncmp(argv[optind], "--", 2) != 0) {
        char *argument = argv[optind];
        if (is_help(argument))
            print_usage();
        memmove(argv + optind, argv + optind + 1, (size_t)(argc - optind - 1) * sizeof *argv);
        argv[argc - 1] = argument;
        moved++;
    }
    if (optind >= argc - moved)
        return -1;
    const char *given = argv[optind];
    if (is_help(given))
        print_usage();
    int option = getopt_long(argc - moved, argv, "+:", options, NULL);
    if (option == ':')
        exit(tr_complain("%s needs a value", given));
    if (option == '?')
        exit(tr_complain("unknown option %s; see toprope %s --help", given, current->name));
    return option;
}

int64_t tr_integer_option(const char *name, int64_t least, int64_t most)
{
    char *end;
    errno = 0;
    int64_t value = strtoll(optarg, &end, 10);
    if (errno || end == optarg || *end || value < least || value > most)
        exit(tr_complain("--%s is '%s'; it must be a whole number from %" PRId64 " to %" PRId64,
                         name, optarg, least, most));
    return value;
}

double tr_real_option(const char *name, double least, double most)
{
    char *end;
    double value = strtod(optarg, &end);
    if (end == optarg || *end || !(value >= least && value <= most))
        exit(tr_complain("--%s is '%s'; it must be a number from %g to %g", name, optarg, least,
                         most));
    return value;
}

int tr_choice_option(const char *name, const char *const *choices)
{
    tr_buffer allowed = {0};
    for (int i = 0; choices[i]; i++)
        if (strcmp(optarg, choices[i]) == 0)
            return i;
    for (int i = 0; choices[i]; i++)
        tr_append(&allowed, "%s%s", i ? ", " : "", choices[i]);
    tr_complain("--%s is '%s'; it must be one of %s", name, optarg, allowed.text);
    tr_buffer_release(&allowed);
    exit(TR_EXIT_USAGE);
}

const char *tr_own_sdk(void)
{
    static char *root;
    if (!root) {
        char *program = realpath("/proc/self/exe", NULL);
        if (!program)
            exit(tr_complain("cannot find this program: /proc/self/exe: %s", strerror(errno)));
        root = dirname(dirname(program));
    }
    return root;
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
    if (is_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        print_commands(stdout);
        return TR_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("toprope " TOPROPE_VERSION);
        return TR_EXIT_OK;
    }
    for (current = commands; current; current = current->next)
        if (strcmp(current->name, argv[1]) == 0)
            break;
    if (!current)
        return tr_complain("unknown command '%s'; see toprope --help", argv[1]);
    if (argc > 2 && is_help(argv[2]))
        print_usage();
    int code = current->run(argc - 1, argv + 1);
    return fflush(stdout) == 0 ? code : tr_complain("cannot write: %s", strerror(errno));
}
