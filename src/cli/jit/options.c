#include "cli/jit/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <jitscope/llvm.h>

#include "base/must.h"
#include "cli/commands.h"

#define HELP                                                                                                 \
    "usage: jitscope jit [OPTIONS] PROGRAM.bc|.ll [ARGUMENTS...]\n"                                          \
    "\n"                                                                                                     \
    "Compiles LLVM IR with LLVM %u, runs its main function, and passes on its exit status.\n"                \
    "Make the IR with: clang -O2 -g -c -emit-llvm -Xclang -disable-llvm-passes prog.c\n"                     \
    "\n"                                                                                                     \
    "  -O LEVEL                 optimise at level 0, 1, 2 (the default) or 3\n"                              \
    "  --engine orc|mcjit       the JIT to run in (default orc)\n"                                           \
    "  --load LIBRARY           let the program call this shared library; may be repeated\n"                 \
    "  --profile-generate FILE  count what the program does, and write a .profraw at exit\n"                 \
    "    --entry-only           note only which functions ran\n"                                             \
    "    --atomic-counters      lose no count between threads\n"                                             \
    "  --profile-use FILE       optimise with a raw, indexed or text profile\n"                              \
    "  --reoptimize             count, and recompile hot functions while the program runs\n"                 \
    "    --hot-count N          a function is hot once its counters add up to N (default 1000000)\n"         \
    "  --print-promotions       say which indirect calls were promoted, and what was recompiled\n"           \
    "  --print-events           list modules, sections, methods and unloads\n"                               \
    "  --warn-frame-size N      warn of each function whose stack frame is over N bytes\n"

enum {
    ENGINE = 256,
    LOAD,
    PROFILE_GENERATE,
    ENTRY_ONLY,
    ATOMIC_COUNTERS,
    PROFILE_USE,
    REOPTIMIZE,
    HOT_COUNT,
    PRINT_PROMOTIONS,
    PRINT_EVENTS,
    WARN_FRAME_SIZE,
};

static const struct option long_options[] = {
    {"engine", required_argument, NULL, ENGINE},
    {"load", required_argument, NULL, LOAD},
    {"profile-generate", required_argument, NULL, PROFILE_GENERATE},
    {"entry-only", no_argument, NULL, ENTRY_ONLY},
    {"atomic-counters", no_argument, NULL, ATOMIC_COUNTERS},
    {"profile-use", required_argument, NULL, PROFILE_USE},
    {"reoptimize", no_argument, NULL, REOPTIMIZE},
    {"hot-count", required_argument, NULL, HOT_COUNT},
    {"print-promotions", no_argument, NULL, PRINT_PROMOTIONS},
    {"print-events", no_argument, NULL, PRINT_EVENTS},
    {"warn-frame-size", required_argument, NULL, WARN_FRAME_SIZE},
    {"help", no_argument, NULL, 'h'},
    {0},
};

#define REFUSE(...) exit(jitscope_cli_fail(JITSCOPE_EXIT_USAGE, __VA_ARGS__))

static uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most) {
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || number < least || number > most)
        REFUSE("%s takes a number from %" PRIu64 " to %" PRIu64 ", not `%s`", option, least, most, text);
    return number;
}

static void set_level(struct jitscope_jit_options *options, const char *text) {
    enum { HIGHEST_LEVEL = 3 };
    snprintf(options->passes, sizeof options->passes, "default<O%c>",
             (char)('0' + parse_number("-O", text, 0, HIGHEST_LEVEL)));
}

static void take_option(struct jitscope_jit_options *options, int option, char **argv) {
    switch (option) {
    case 'O':
        set_level(options, optarg);
        break;
    case ENGINE:
        options->mcjit = strcmp(optarg, "mcjit") == 0;
        if (!options->mcjit && strcmp(optarg, "orc") != 0)
            REFUSE("there is no engine `%s`; choose orc or mcjit", optarg);
        break;
    case LOAD:
        JITSCOPE_MUST_APPEND(&options->libraries, optarg);
        break;
    case PROFILE_GENERATE:
        options->profile_generate = optarg;
        break;
    case ENTRY_ONLY:
        options->probe_flags |= JITSCOPE_LLVM_ENTRY_ONLY;
        break;
    case ATOMIC_COUNTERS:
        options->lower_flags |= JITSCOPE_LLVM_ATOMIC_COUNTERS;
        break;
    case PROFILE_USE:
        options->profile_use = optarg;
        break;
    case REOPTIMIZE:
        options->reoptimize = true;
        break;
    case HOT_COUNT:
        options->hot_count = parse_number("--hot-count", optarg, 1, UINT64_MAX);
        break;
    case PRINT_PROMOTIONS:
        options->print_promotions = true;
        break;
    case PRINT_EVENTS:
        options->print_events = true;
        break;
    case WARN_FRAME_SIZE:
        parse_number("--warn-frame-size", optarg, 0, INT32_MAX);
        options->frame_limit = optarg;
        break;
    case 'h':
        printf(HELP, jitscope_llvm_release());
        exit(EXIT_SUCCESS);
    default:
        exit(jitscope_cli_bad_option(option, argv));
    }
}

static void check_together(const struct jitscope_jit_options *options) {
    if (!!options->profile_generate + !!options->profile_use + options->reoptimize > 1)
        REFUSE("choose one of --profile-generate, --profile-use and --reoptimize");
    if ((options->probe_flags || options->lower_flags) && !options->profile_generate)
        REFUSE("--entry-only and --atomic-counters need --profile-generate FILE");
    if (options->hot_count && !options->reoptimize)
        REFUSE("--hot-count needs --reoptimize");
    if (options->print_promotions && !options->reoptimize && !options->profile_use)
        REFUSE("--print-promotions needs --reoptimize or --profile-use FILE");
    if (options->argc == 0)
        REFUSE("name the program to run, a .bc or .ll file; see `jitscope jit --help`");
}

void jitscope_jit_options_parse(int argc, char **argv, struct jitscope_jit_options *options_out) {
    *options_out = (struct jitscope_jit_options){.passes = "default<O2>"};
    for (int option; (option = getopt_long(argc, argv, "+:O:h", long_options, NULL)) != -1;)
        take_option(options_out, option, argv);
    options_out->argc = argc - optind;
    options_out->argv = argv + optind;
    check_together(options_out);
    /* The program may use getopt too, and only this makes it start afresh. */
    optind = 0;
}
