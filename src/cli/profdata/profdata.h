/* `jitscope profdata`, which is also the program jitscope-profdata: llvm-profdata's commands and options, on
 * libjitscope-profile.
 *
 * Each subcommand reads its profiles through loading.h, and asks replacing.h before it writes over a file.
 * Only merge uses threads (workers.h), one file to a thread at a time, all adding to one profile. */
#ifndef JITSCOPE_CLI_PROFDATA_PROFDATA_H
#define JITSCOPE_CLI_PROFDATA_PROFDATA_H

#include "cli/command/command.h"

extern const struct jitscope_command jitscope_merge_command, jitscope_show_command, jitscope_overlap_command,
    jitscope_order_command;

#endif
