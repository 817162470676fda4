#ifndef JITSCOPE_CLI_COMMAND_DISPATCH_H
#define JITSCOPE_CLI_COMMAND_DISPATCH_H

#include "cli/command/command.h"

/* All of a program's main(), for a command that has subcommands. Besides them it serves packaging/, with
 * `--manual [SUBCOMMAND]` and `--complete WORDS...`. */
int jitscope_command_main(const struct jitscope_command *root, int argc, char **argv);

/* The running command as the user named it, which may have been through a link: "llvm-profdata merge". */
const char *jitscope_command_invocation(void);

#endif
