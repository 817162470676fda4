#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "cli/commands.h"

/* A command that this build leaves out is NULL. */
#define DECLARE_WEAK(name, summary) __attribute__((weak)) JITSCOPE_DECLARE_COMMAND(name, summary)
JITSCOPE_COMMANDS(DECLARE_WEAK) // NOLINT(readability-redundant-declaration)

#define COMMAND_ROW(name, summary) {#name, summary, jitscope_command_##name},
static const struct command {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv);
} commands[] = {JITSCOPE_COMMANDS(COMMAND_ROW)};

enum { OWN_MAPPING_SIZE = 1 << 20 };

static void print_help(FILE *stream) {
    fputs("usage: jitscope COMMAND [ARGUMENTS]\n\n"
          "Shows where a program's time goes when its code is generated at run time.\n\n",
          stream);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(commands); i++)
        if (commands[i].run)
            fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nStart with `jitscope run -- node app.js`. Each command has its own --help.\n", stream);
}

int main(int argc, char **argv) {
    /* Left to itself, malloc raises this limit after the first large free, and growing arrays then leave
     * holes. */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
    if (argc < 2) {
        print_help(stderr);
        return JITSCOPE_EXIT_USAGE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(name, "--version") == 0) {
        puts("jitscope " JITSCOPE_VERSION_TEXT);
        return 0;
    }
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (!commands[i].run)
            return jitscope_cli_fail(EXIT_FAILURE, "this build leaves out `%s`; the build prints why", name);
        return commands[i].run(argc - 1, argv + 1);
    }
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "there is no command `%s`; see `jitscope --help`", name);
}
