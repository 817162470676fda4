/* The commands of `jitscope`. Each is a table (command/command.h) in the file that does its work.
 *
 * record/ has the commands that make a recording, and views/ those that read one. profdata/ is also a program
 * of its own, and jit/ is nothing else: `jitscope` only starts it. */
#ifndef JITSCOPE_CLI_COMMANDS_H
#define JITSCOPE_CLI_COMMANDS_H

#include "cli/command/command.h"
#include "cli/command/messages.h"

#define JITSCOPE_DEFAULT_RECORDING "jitscope.rec"

/* Weak, so that the address of one that this build leaves out is NULL. */
extern __attribute__((weak)) const struct jitscope_command jitscope_run_command, jitscope_attach_command,
    jitscope_import_command, jitscope_report_command, jitscope_annotate_command, jitscope_diff_command,
    jitscope_events_command, jitscope_profdata_command, jitscope_jit_command;

#endif
