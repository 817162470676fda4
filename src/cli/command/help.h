#ifndef JITSCOPE_CLI_COMMAND_HELP_H
#define JITSCOPE_CLI_COMMAND_HELP_H

#include "cli/command/command.h"

void jitscope_help_print(const struct jitscope_command *command, FILE *stream);

/* An option's names and its value, as "-o, --output FILE". Free it. */
char *jitscope_help_spell(const struct jitscope_option *option, enum jitscope_dialect dialect);

#endif
