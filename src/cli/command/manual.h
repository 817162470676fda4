#ifndef JITSCOPE_CLI_COMMAND_MANUAL_H
#define JITSCOPE_CLI_COMMAND_MANUAL_H

#include "cli/command/command.h"

/* Prints the man page of `command`, which is `root` or one of its subcommands. Those have a page each, and
 * their own subcommands a section of it. */
void jitscope_manual_print(const struct jitscope_command *root, const struct jitscope_command *command,
                           FILE *stream);

#endif
