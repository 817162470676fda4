#include <malloc.h>

#include "cli/command/dispatch.h"
#include "cli/commands.h"
#include "cli/jit/hand_over.h"

enum { OWN_MAPPING_SIZE = 1 << 20 };

static const struct jitscope_subcommand subcommands[] = {
    {"run", .command = &jitscope_run_command},
    {"attach", .command = &jitscope_attach_command},
    {"import", .command = &jitscope_import_command},
    {"report", .command = &jitscope_report_command},
    {"annotate", .command = &jitscope_annotate_command},
    {"diff", .command = &jitscope_diff_command},
    {"events", .command = &jitscope_events_command},
    {"profdata", .command = &jitscope_profdata_command},
    {"jit", .command = &jitscope_jit_command, .hand_over = jitscope_jit_hand_over},
};

static const struct jitscope_command jitscope = {
    .name = "jitscope",
    .usage = "COMMAND [ARGUMENTS]",
    .summary = "profile programs whose code is generated at run time",
    .description = "Shows where a program's time goes when its code is generated at run time.",
    .epilogue = "Start with `jitscope run -- node app.js`. Each command has its own --help.",
    JITSCOPE_SUBCOMMANDS(subcommands),
};

int main(int argc, char **argv) {
    /* Left to itself, malloc raises this limit after the first large free, and growing arrays then leave
     * holes. */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
    return jitscope_command_main(&jitscope, argc, argv);
}
