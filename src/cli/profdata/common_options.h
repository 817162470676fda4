/* The rows of an option table that every subcommand has, as in llvm-profdata. */
#ifndef JITSCOPE_CLI_PROFDATA_COMMON_OPTIONS_H
#define JITSCOPE_CLI_PROFDATA_COMMON_OPTIONS_H

#include "cli/command/command.h"

/* The last two print nothing in llvm-profdata either. */
// clang-format off
#define JITSCOPE_COMMON_OPTIONS \
    {"version", .answer = jitscope_profdata_print_version}, \
    {"help-hidden", .means_help = true}, \
    {"help-list", .means_help = true}, \
    {"help-list-hidden", .means_help = true}, \
    {.name = "print-options"}, \
    {.name = "print-all-options"}
// clang-format on

int jitscope_profdata_print_version(void);

#endif
