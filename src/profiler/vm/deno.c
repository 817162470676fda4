/* Deno. Its names and its jitdump are V8's, which v8/ takes apart. Its builds export nothing for a reader. */
#include <fnmatch.h>
#include <stdlib.h>

#include "profiler/vm/binary_text.h"
#include "profiler/vm/module.h"

#define SUBCOMMANDS "@(run|test|bench|eval|serve)"
#define SCRIPTS "[!-]*.?([cm])[jt]s?(x)"

/* V8 opens a log with its map, in the working folder or else on stdout. "+" makes that a file with no name.
 */
#define V8_FLAGS "--perf-basic-prof,--interpreted-frames-native-stack,--logfile=+,--no-logfile-per-isolate"

static bool matches(const char *pattern, const char *word) {
    return word && fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static size_t place_argument(char *const *command) {
    /* A wrapper of that name exports no Node-API, and would give the flags to a process of its own. */
    if (!matches("?(*/)deno", command[0]) || getenv("DENO_V8_FLAGS") ||
        !jitscope_binary_text_in_command(command[0], "napi_create_object"))
        return 0;
    for (char *const *word = command; *word; word++)
        if (matches("--v8-flags*", *word))
            return 0;
    if (matches(SUBCOMMANDS, command[1]))
        return command[2] || matches("@(test|bench)", command[1]) ? 2 : 0;
    return matches(SCRIPTS, command[1]) || (matches("-A", command[1]) && matches(SCRIPTS, command[2])) ? 1
                                                                                                       : 0;
}

static const struct jitscope_vm_setting settings[] = {
    {.name = "Deno",
     .files = "deno",
     .argument = "--v8-flags=" V8_FLAGS,
     .place_argument = place_argument,
     .advice = "Deno names its code if it is started with DENO_V8_FLAGS=" V8_FLAGS "."},
    {0},
};

const struct jitscope_vm jitscope_vm_deno = {.settings = settings};
