#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "cli/commands.h"
#include "cli/profdata/heap.h"
#include "cli/profdata/profdata.h"

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} subcommands[] = {
    {"merge", "add profiles up into an indexed or a text profile", jitscope_profdata_merge},
    {"show", "print a profile's functions, counts and values", jitscope_profdata_show},
    {"overlap", "measure how alike two profiles are", jitscope_profdata_overlap},
};

static void print_help(FILE *stream) {
    fputs("usage: jitscope profdata COMMAND [ARGUMENTS]\n\n"
          "Does llvm-profdata's work on the instrumentation profiles of every LLVM release from 9.\n\n",
          stream);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(subcommands); i++)
        fprintf(stream, "  %-9s %s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\nStart with `jitscope profdata merge -o app.profdata *.profraw`. Each command has its own "
          "--help.\n",
          stream);
}

int jitscope_command_profdata(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return JITSCOPE_EXIT_USAGE;
    }
    jitscope_heap_prefer_huge_pages();
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return subcommands[i].run(argc - 1, argv + 1);
    const char *word = argv[1] + strspn(argv[1], "-");
    if (strcmp(word, "help") == 0 || strcmp(word, "h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "version") == 0) {
        puts("jitscope profdata " JITSCOPE_VERSION_TEXT);
        return EXIT_SUCCESS;
    }
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                             "profdata has no command `%s`; it has merge, show and overlap", argv[1]);
}
