#include "cli/command/completion.h"

#include "base/must.h"
#include "base/text.h"
#include "cli/command/scanner.h"

/* What the words so far make of the next. */
struct position {
    const struct jitscope_option *value_of;
    bool takes_options;
    int operands_before;
};

static bool is_equals(const char *word) {
    return strcmp(word, "=") == 0;
}

/* Scans the line with --help in the next word's place, and sees what becomes of it. */
static struct position find_position(const struct jitscope_command *command, int count, char **words) {
    char probe[] = "--help";
    JITSCOPE_ARRAY(char *) argv = {0};
    JITSCOPE_MUST_APPEND(&argv, (char *)command->name);
    for (int i = 0; i < count; i++)
        if (!is_equals(words[i])) /* bash makes three words of --format=json */
            JITSCOPE_MUST_APPEND(&argv, words[i]);
    JITSCOPE_MUST_APPEND(&argv, probe);
    int argc = (int)argv.count;
    JITSCOPE_MUST_APPEND(&argv, NULL);

    struct position position = {0};
    struct jitscope_scanner scanner;
    jitscope_scanner_begin(&scanner, command, argc, argv.items);
    for (struct jitscope_scanned scanned; jitscope_scanner_next(&scanner, &scanned);)
        if (scanned.value == probe)
            position.value_of = scanned.option;
    int first_operand = jitscope_scanner_end(&scanner);
    position.takes_options = first_operand == argc || argv.items[argc - 1] != probe;
    position.operands_before = argc - first_operand - !position.takes_options;
    free(argv.items);
    return position;
}

static void offer(const char *dashes, const char *name, const char *start, FILE *stream) {
    char *word = jitscope_must_format("%s%s", dashes, name);
    if (jitscope_text_starts_with(word, start))
        fprintf(stream, "%s\n", word);
    free(word);
}

static void offer_options(const struct jitscope_command *command, const char *start, FILE *stream) {
    fputs("words\n", stream);
    const struct jitscope_option *option;
    for (size_t i = 0; (option = jitscope_command_option(command, i)); i++) {
        if (option->help && option->name)
            offer("--", option->name, start, stream);
        else if (option->help)
            offer("-", (const char[]){option->letter, '\0'}, start, stream);
    }
}

static void offer_values(const struct jitscope_option *option, const char *start, FILE *stream) {
    const char *value = option->value ? option->value : "";
    fputs(strcmp(value, JITSCOPE_FILE) == 0     ? "files\n"
          : strcmp(value, JITSCOPE_FOLDER) == 0 ? "folders\n"
                                                : "words\n",
          stream);
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        offer("", *choice, is_equals(start) ? "" : start, stream);
}

static const char *kind_of_operand(const struct jitscope_operands *operands, int index) {
    if (operands->kind == JITSCOPE_OPERANDS_NUMBERS || index == operands->most)
        return "words";
    return operands->kind == JITSCOPE_OPERANDS_COMMAND && index == 0 ? "commands" : "files";
}

static void complete_argument(const struct jitscope_command *command, int count, char **words, FILE *stream) {
    const char *start = words[count - 1];
    struct position position = find_position(command, count - 1, words);
    if (position.value_of)
        offer_values(position.value_of, start, stream);
    else if (position.takes_options && *start == '-')
        offer_options(command, start, stream);
    else
        fprintf(stream, "%s\n", kind_of_operand(&command->operands, position.operands_before));
}

static void complete_subcommand(const struct jitscope_command *command, const char *start, FILE *stream) {
    if (*start == '-') {
        offer_options(command, start, stream);
        offer("--", "version", start, stream);
        return;
    }
    fputs("words\n", stream);
    for (size_t i = 0; i < command->subcommand_count; i++)
        if (command->subcommands[i].command)
            offer("", command->subcommands[i].word, start, stream);
}

void jitscope_completion_print(const struct jitscope_command *command, int count, char **words,
                               FILE *stream) {
    for (; command && command->subcommands && count > 1; count--) {
        const struct jitscope_subcommand *subcommand = jitscope_command_find(command, *words++);
        command = subcommand ? subcommand->command : NULL;
    }
    if (!command || count == 0)
        fputs("words\n", stream);
    else if (command->subcommands)
        complete_subcommand(command, words[0], stream);
    else
        complete_argument(command, count, words, stream);
}
