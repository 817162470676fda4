#include "cli/commands.h"
#include "cli/profdata/common_options.h"
#include "cli/profdata/profdata.h"

static const struct jitscope_subcommand subcommands[] = {
    {"merge", .command = &jitscope_merge_command},
    {"show", .command = &jitscope_show_command},
    {"overlap", .command = &jitscope_overlap_command},
    {"order", .command = &jitscope_order_command},
};

const struct jitscope_command jitscope_profdata_command = {
    .name = "jitscope profdata",
    .usage = "COMMAND [ARGUMENTS]",
    .summary = "merge, show and compare LLVM profiles, and order functions by them",
    .description = "Does llvm-profdata's work on the profiles of every LLVM release from 9.",
    .epilogue = "Start with `jitscope profdata merge -o app.profdata *.profraw`. Each command has its own "
                "--help. An argument @FILE stands for the words in that file.",
    .print_version = jitscope_profdata_print_version,
    .dialect = JITSCOPE_DIALECT_LLVM,
    JITSCOPE_SUBCOMMANDS(subcommands),
};
