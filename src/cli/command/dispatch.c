#include "cli/command/dispatch.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "cli/command/completion.h"
#include "cli/command/help.h"
#include "cli/command/manual.h"
#include "cli/command/messages.h"
#include "cli/command/parse.h"
#include "cli/command/response_file.h"

/* A process runs one command. */
static char invocation[PATH_MAX];

const char *jitscope_command_invocation(void) {
    return invocation;
}

static void note_invoked(const char *word) {
    size_t length = strlen(invocation);
    snprintf(invocation + length, sizeof invocation - length, "%s%s", length ? " " : "", word);
}

static bool spells(const struct jitscope_command *command, const char *word, const char *option) {
    if (command->dialect == JITSCOPE_DIALECT_LLVM)
        return strcmp(word + strspn(word, "-"), option + strspn(option, "-")) == 0;
    return strcmp(word, option) == 0;
}

static int refuse_word(const struct jitscope_command *command, const char *word) {
    if (jitscope_command_find(command, word))
        return jitscope_cli_fail(EXIT_FAILURE, "this build leaves out `%s`; the build prints why", word);
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "there is no command `%s`; see `%s --help`", word,
                             command->name);
}

static int dispatch(const struct jitscope_command *command, int argc, char **argv) {
    note_invoked(jitscope_text_base_name(argv[0]));
    if (!command->subcommands) {
        int first, status = jitscope_command_parse(command, argc, argv, &first);
        return status == JITSCOPE_PARSED ? command->run(argc - first, argv + first) : status;
    }
    if (command->dialect == JITSCOPE_DIALECT_LLVM && jitscope_response_expand(&argc, &argv))
        return EXIT_FAILURE;
    if (argc < 2) {
        if (command->dialect == JITSCOPE_DIALECT_LLVM)
            jitscope_cli_say("No subcommand specified!");
        jitscope_help_print(command, stderr);
        return JITSCOPE_EXIT_USAGE;
    }
    const char *word = argv[1];
    const struct jitscope_subcommand *subcommand = jitscope_command_find(command, word);
    if (subcommand && subcommand->hand_over)
        return subcommand->hand_over(argv + 1);
    if (subcommand && subcommand->command)
        return dispatch(subcommand->command, argc - 1, argv + 1);
    if (spells(command, word, "--help") || spells(command, word, "-h") || spells(command, word, "help"))
        jitscope_help_print(command, stdout);
    else if (spells(command, word, "--version") && command->print_version)
        return command->print_version();
    else if (spells(command, word, "--version"))
        printf("%s " JITSCOPE_VERSION_TEXT "\n", command->name);
    else
        return refuse_word(command, word);
    return EXIT_SUCCESS;
}

static int print_manual(const struct jitscope_command *root, const char *word) {
    const struct jitscope_subcommand *subcommand = word ? jitscope_command_find(root, word) : NULL;
    if (word && !(subcommand && subcommand->command))
        return refuse_word(root, word);
    jitscope_manual_print(root, word ? subcommand->command : root, stdout);
    return EXIT_SUCCESS;
}

int jitscope_command_main(const struct jitscope_command *root, int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--manual") == 0)
        return print_manual(root, argv[2]);
    if (argc > 1 && strcmp(argv[1], "--complete") == 0) {
        jitscope_completion_print(root, argc - 2, argv + 2, stdout);
        return EXIT_SUCCESS;
    }
    return dispatch(root, argc, argv);
}
