#ifndef JITSCOPE_CLI_COMMAND_PARSE_H
#define JITSCOPE_CLI_COMMAND_PARSE_H

#include "cli/command/command.h"

enum { JITSCOPE_PARSED = -1 };

/* Stores the options. argv[0] is the command's own word, and the operands end up from `first_operand_out` on.
 * Returns JITSCOPE_PARSED, or the status to exit with after the help or a message. */
int jitscope_command_parse(const struct jitscope_command *command, int argc, char **argv,
                           int *first_operand_out);

#endif
