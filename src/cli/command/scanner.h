/* Tells the options on a command line from its operands. It uses getopt, so there is one at a time. */
#ifndef JITSCOPE_CLI_COMMAND_SCANNER_H
#define JITSCOPE_CLI_COMMAND_SCANNER_H

#include <getopt.h>

#include "base/buffer.h"
#include "cli/command/command.h"

struct jitscope_scanner {
    const struct jitscope_command *command;
    int argc;
    char **argv;
    struct option *long_options;
    struct jitscope_buffer letters;
    int operand_count; /* of those that came between options, which wait from argv[1] on */
    char letter_text[sizeof "-x"];
};

struct jitscope_scanned {
    const struct jitscope_option *option; /* NULL after a mistake */
    const char *value;                    /* NULL for a bare switch */
    const char *mistake, *word;           /* to be printed in this order */
};

/* argv[0] is the command's own word, and NULL follows the last. */
void jitscope_scanner_begin(struct jitscope_scanner *scanner, const struct jitscope_command *command,
                            int argc, char **argv);

/* Returns false when there are no more options. */
bool jitscope_scanner_next(struct jitscope_scanner *scanner, struct jitscope_scanned *scanned_out);

/* Gathers the operands at the end of argv, and returns the index of the first. */
int jitscope_scanner_end(struct jitscope_scanner *scanner);

#endif
