#ifndef JITSCOPE_CLI_JIT_OPTIONS_H
#define JITSCOPE_CLI_JIT_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* The exit status when the program could not be started, as with env(1). */
enum { JITSCOPE_JIT_FAILED = 125 };

struct jitscope_jit_options {
    bool mcjit;
    char passes[sizeof "default<O2>"];
    JITSCOPE_ARRAY(const char *) libraries;

    const char *profile_generate;
    uint64_t probe_flags;
    uint64_t lower_flags;
    const char *profile_use;
    bool reoptimize;
    uint64_t hot_count;

    bool print_promotions;
    bool print_events;
    const char *frame_limit; /* in decimal */

    /* The program's own, starting with its path. */
    int argc;
    char **argv;
};

/* Ends the process after --help or a mistake. */
void jitscope_jit_options_parse(int argc, char **argv, struct jitscope_jit_options *options_out);

#endif
