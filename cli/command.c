#include "command.h"

#include "case/case.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const tr_command *current;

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

bool tr_is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static _Noreturn void print_usage(void)
{
    printf("%s\n\nUsage: toprope %s %s", current->summary, current->name, current->usage);
    exit(TR_EXIT_OK);
}

int tr_run_command(const tr_command *command, int argc, char **argv)
{
    current = command;
    if (argc > 1 && tr_is_help(argv[1]))
        print_usage();
    int code = command->run(argc, argv);
    return fflush(stdout) == 0 ? code : tr_complain("cannot write: %s", strerror(errno));
}

static void move_to_end(int argc, char **argv)
{
    char *argument = argv[optind];
    memmove(argv + optind, argv + optind + 1, (size_t)(argc - optind - 1) * sizeof *argv);
    argv[argc - 1] = argument;
}

int tr_next_option(int argc, char **argv, const struct option *options)
{
    // getopt_long would read -1 as an option, so arguments are moved to the end by hand.
    static int moved;
    for (; optind < argc - moved && strncmp(argv[optind], "--", 2) != 0; moved++) {
        if (tr_is_help(argv[optind]))
            print_usage();
        move_to_end(argc, argv);
    }
    if (optind >= argc - moved)
        return -1;
    const char *given = argv[optind];
    if (tr_is_help(given))
        print_usage();
    int option = getopt_long(argc - moved, argv, "+:", options, NULL);
    if (option == ':')
        exit(tr_complain("%s needs a value", given));
    if (option == '?')
        exit(tr_complain("unknown option %s; see toprope %s --help", given, current->name));
    for (; option == -1 && optind < argc - moved; moved++) // those after "--"
        move_to_end(argc, argv);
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
    tr_print_choices(&allowed, choices);
    tr_complain("--%s is '%s'; it must be %s", name, optarg, allowed.text);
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
