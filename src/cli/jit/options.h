#ifndef JITSCOPE_CLI_JIT_OPTIONS_H
#define JITSCOPE_CLI_JIT_OPTIONS_H

#include "cli/command/command.h"

/* The exit status when the program could not be started, as with env(1). */
enum { JITSCOPE_JIT_FAILED = 125 };

struct jitscope_jit_options {
    bool mcjit;
    uint64_t level;
    char passes[sizeof "default<O2>"]; /* for that level */
    jitscope_words libraries;

    const char *profile_generate;
    bool entry_only;
    bool atomic_counters;
    const char *profile_use;
    bool reoptimize;
    uint64_t hot_count;

    bool print_promotions;
    bool print_events;
    bool has_frame_limit;
    uint64_t frame_limit;

    /* The program's own, starting with its path. */
    int argc;
    char **argv;
};

/* Ends the process after --help or a mistake. */
void jitscope_jit_options_parse(int argc, char **argv, struct jitscope_jit_options *options_out);

#endif
