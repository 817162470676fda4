#ifndef JITSCOPE_CLI_COMMAND_COMPLETION_H
#define JITSCOPE_CLI_COMMAND_COMPLETION_H

#include "cli/command/command.h"

/* Prints what the last of the words, which follow the command's name, may become. The first line is for the
 * shell: `files`, `folders`, `commands`, or `words`, which then follow one to a line. */
void jitscope_completion_print(const struct jitscope_command *command, int count, char **words, FILE *stream);

#endif
