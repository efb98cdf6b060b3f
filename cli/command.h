// What subcommands share. Each is a file that registers itself with TR_COMMAND.
#pragma once

#include "core/diag.h"

#include <getopt.h>

enum { TR_EXIT_OK, TR_EXIT_FINDINGS, TR_EXIT_USAGE };

typedef struct tr_command {
    const char *name;
    const char *summary; // one line, for `toprope --help`
    const char *usage;   // for `toprope NAME --help`
    // argv[0] is the subcommand's name. Returns the exit code.
    int (*run)(int argc, char **argv);
    struct tr_command *next;
} tr_command;

void tr_register_command(tr_command *command);
// Runs it, or prints its usage if that is asked for. Returns the exit code.
int tr_run_command(const tr_command *command, int argc, char **argv);
bool tr_is_help(const char *argument);

#define TR_COMMAND(word, summary, usage, function)                           \
    __attribute__((constructor)) static void register_##word(void)           \
    {                                                                        \
        static tr_command command = {#word, summary, usage, function, NULL}; \
        tr_register_command(&command);                                       \
    }

// Prints "toprope NAME: text" on standard error and returns TR_EXIT_USAGE.
int tr_complain(const char *format, ...) TR_PRINTF(1, 2);
// The same, with the cause that tr_fail kept.
int tr_complain_of_cause(void);

// getopt_long over long options only. An argument such as -1 is a value, not an option. Answers
// --help and unknown options itself, and exits. Returns -1 at the end; the remaining arguments are
// then argv[optind] to argv[argc - 1].
int tr_next_option(int argc, char **argv, const struct option *options);
// The current option's value. Exits if it is not a number in the range.
int64_t tr_integer_option(const char *name, int64_t least, int64_t most);
double tr_real_option(const char *name, double least, double most);
// The current option's place among `choices`, which end with NULL. Exits if it is none of them.
int tr_choice_option(const char *name, const char *const *choices);

// The root of the SDK that holds this program.
const char *tr_own_sdk(void);
