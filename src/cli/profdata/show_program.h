/* `show --debug-info=PROGRAM` with no profile: the counters that a program's debug information describes. */
#ifndef JITSCOPE_CLI_PROFDATA_SHOW_PROGRAM_H
#define JITSCOPE_CLI_PROFDATA_SHOW_PROGRAM_H

#include <stdio.h>

#include "pgo/profile/correlation_load.h"

struct jitscope_shown_program {
    const struct jitscope_correlation *program;
    bool as_yaml, lists_names, tells_size;
};

/* Takes a `struct jitscope_shown_program`. */
void jitscope_show_print_program(const void *context, FILE *out);

#endif
