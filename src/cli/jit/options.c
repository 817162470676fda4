#include "cli/jit/options.h"

#include "cli/command/parse.h"
#include "cli/commands.h"

enum { USUAL_LEVEL = 2, HIGHEST_LEVEL = 3 };

static struct jitscope_jit_options settings = {.level = USUAL_LEVEL};

static const struct jitscope_option options[] = {
    {NULL, "LEVEL", "optimise at level 0, 1, 2 (the default) or 3", .letter = 'O', .whole = &settings.level,
     .most = HIGHEST_LEVEL},
    {"engine", NULL, "the JIT to run in (default orc)", JITSCOPE_CHOICES("orc", "mcjit"),
     .on = &settings.mcjit},
    {"load", JITSCOPE_FILE, "let the program call this shared library; may be repeated",
     .list = &settings.libraries},
    {.heading = "Profiles"},
    {"profile-generate", JITSCOPE_FILE, "count what the program does, and write a .profraw at exit",
     .text = &settings.profile_generate},
    {"entry-only", NULL, "with it, note only which functions ran", .on = &settings.entry_only},
    {"atomic-counters", NULL, "with it, lose no count between threads", .on = &settings.atomic_counters},
    {"profile-use", JITSCOPE_FILE, "optimise with a raw, indexed, text or sample profile",
     .text = &settings.profile_use},
    {"reoptimize", NULL, "count, and recompile hot functions while the program runs",
     .on = &settings.reoptimize},
    {"hot-count", "N", "with it, a function is hot once its counters add up to N (default 1000000)",
     .whole = &settings.hot_count, .least = 1},
    {.heading = "Messages"},
    {"print-promotions", NULL, "say which indirect calls were promoted, and what was recompiled",
     .on = &settings.print_promotions},
    {"print-events", NULL, "list modules, sections, methods and unloads", .on = &settings.print_events},
    {"warn-frame-size", "N", "warn of each function whose stack frame is over N bytes",
     .whole = &settings.frame_limit, .most = INT32_MAX, .given = &settings.has_frame_limit},
};

const struct jitscope_command jitscope_jit_command = {
    .name = "jitscope jit",
    .usage = "[OPTIONS] PROGRAM.bc|.ll [ARGUMENTS...]",
    .summary = "run LLVM IR in a JIT, with profile-guided optimisation",
    .description = "Compiles LLVM IR with " JITSCOPE_JIT_LLVM
                   ", runs its main function, and passes on its exit status. Make the IR with:\n"
                   "clang -O2 -g -c -emit-llvm -Xclang -disable-llvm-passes prog.c",
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_PROGRAM_FILE, 1, JITSCOPE_ANY_NUMBER,
                 "name the program to run, a .bc or .ll file; see `jitscope jit --help`"},
};

static const char *find_conflict(void) {
    if (!!settings.profile_generate + !!settings.profile_use + settings.reoptimize > 1)
        return "choose one of --profile-generate, --profile-use and --reoptimize";
    if ((settings.entry_only || settings.atomic_counters) && !settings.profile_generate)
        return "--entry-only and --atomic-counters need --profile-generate FILE";
    if (settings.hot_count && !settings.reoptimize)
        return "--hot-count needs --reoptimize";
    if (settings.print_promotions && !settings.reoptimize && !settings.profile_use)
        return "--print-promotions needs --reoptimize or --profile-use FILE";
    return NULL;
}

void jitscope_jit_options_parse(int argc, char **argv, struct jitscope_jit_options *options_out) {
    int first, status = jitscope_command_parse(&jitscope_jit_command, argc, argv, &first);
    if (status != JITSCOPE_PARSED)
        exit(status);
    const char *conflict = find_conflict();
    if (conflict)
        exit(jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s", conflict));
    snprintf(settings.passes, sizeof settings.passes, "default<O%c>", (char)('0' + settings.level));
    settings.argc = argc - first;
    settings.argv = argv + first;
    *options_out = settings;
}
