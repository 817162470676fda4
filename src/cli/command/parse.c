#include "cli/command/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/must.h"
#include "cli/command/help.h"
#include "cli/command/messages.h"
#include "cli/command/scanner.h"
#include "format/pgo/proflines.h"

/* Above any real time in seconds or count of rows, and small enough to be held in nanoseconds. */
#define LARGEST_REAL 1e10

static int refuse(const struct jitscope_option *option, const char *wanted, const char *value) {
    if (!option->name)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "-%c takes %s, not `%s`", option->letter, wanted,
                                 value);
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--%s takes %s, not `%s`", option->name, wanted, value);
}

static int take_switch(const struct jitscope_option *option, const char *value) {
    bool on = !value || strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
    if (!on && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0)
        return refuse(option, "true or false", value);
    if (on && option->refusal)
        return jitscope_cli_fail(EXIT_FAILURE, "--%s %s", option->name, option->refusal);
    if (option->on)
        *option->on = on;
    return 0;
}

static int take_choice(const struct jitscope_option *option, enum jitscope_dialect dialect,
                       const char *value) {
    for (unsigned i = 0; option->choices[i]; i++) {
        if ((dialect == JITSCOPE_DIALECT_LLVM ? strcmp : strcasecmp)(value, option->choices[i]) != 0)
            continue;
        if (option->on)
            *option->on = i;
        else if (option->choice)
            *option->choice = i;
        return 0;
    }
    struct jitscope_buffer list = {0};
    for (const char *const *word = option->choices; *word; word++)
        jitscope_buffer_printf(&list, "%s%s", word == option->choices ? "" : word[1] ? ", " : " or ", *word);
    int status = refuse(option, jitscope_must_have(list.data), value);
    jitscope_buffer_free(&list);
    return status;
}

static bool read_whole(enum jitscope_dialect dialect, const char *text, uint64_t *number_out) {
    if (dialect == JITSCOPE_DIALECT_LLVM)
        return jitscope_profspan_number((struct jitscope_profspan){text, strlen(text)}, number_out);
    char *end;
    errno = 0;
    *number_out = strtoull(text, &end, 10);
    return end != text && !*end && !errno && !strchr(text, '-');
}

static int take_whole(const struct jitscope_option *option, enum jitscope_dialect dialect,
                      const char *value) {
    uint64_t number;
    if (read_whole(dialect, value, &number) && number >= option->least &&
        (!option->most || number <= option->most)) {
        *option->whole = number;
        return 0;
    }
    char *wanted = option->most ? jitscope_must_format("a whole number from %" PRIu64 " to %" PRIu64,
                                                       option->least, option->most)
                                : jitscope_must_format("a whole number from %" PRIu64 " up", option->least);
    int status = refuse(option, wanted, value);
    free(wanted);
    return status;
}

static int take_real(const struct jitscope_option *option, const char *value) {
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !(number >= 0 && number <= LARGEST_REAL))
        return refuse(option, "a plain number from 0 up", value);
    *option->real = number;
    return 0;
}

static int take_text(const struct jitscope_option *option, const char *value) {
    struct stat status;
    if (strcmp(option->value, JITSCOPE_FOLDER) == 0 && (stat(value, &status) < 0 || !S_ISDIR(status.st_mode)))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--%s takes a folder, and there is none at `%s`",
                                 option->name, value);
    if (option->text)
        *option->text = value;
    else if (option->list)
        JITSCOPE_MUST_APPEND(option->list, value);
    return 0;
}

static int take(const struct jitscope_option *option, enum jitscope_dialect dialect, const char *value) {
    if (option->given)
        *option->given = true;
    if (!jitscope_option_takes_value(option))
        return take_switch(option, value);
    if (option->refusal)
        return jitscope_cli_fail(EXIT_FAILURE, "--%s %s", option->name, option->refusal);
    if (option->take)
        return option->take(value);
    if (option->choices)
        return take_choice(option, dialect, value);
    if (option->whole)
        return take_whole(option, dialect, value);
    return option->real ? take_real(option, value) : take_text(option, value);
}

static int take_options(struct jitscope_scanner *scanner) {
    const struct jitscope_command *command = scanner->command;
    for (struct jitscope_scanned scanned; jitscope_scanner_next(scanner, &scanned);) {
        if (!scanned.option)
            return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s %s; see `%s --help`", scanned.mistake,
                                     scanned.word, command->name);
        if (scanned.option->answer)
            return scanned.option->answer();
        if (scanned.option->means_help) {
            jitscope_help_print(command, stdout);
            return EXIT_SUCCESS;
        }
        int status = take(scanned.option, command->dialect, scanned.value);
        if (status)
            return status;
    }
    return JITSCOPE_PARSED;
}

static int check_operands(const struct jitscope_command *command, int count) {
    const struct jitscope_operands *operands = &command->operands;
    if (count >= operands->least && (operands->most == JITSCOPE_ANY_NUMBER || count <= operands->most))
        return JITSCOPE_PARSED;
    if (operands->hint)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s", operands->hint);
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "usage: %s %s; see `%s --help`", command->name,
                             command->usage, command->name);
}

int jitscope_command_parse(const struct jitscope_command *command, int argc, char **argv,
                           int *first_operand_out) {
    struct jitscope_scanner scanner;
    jitscope_scanner_begin(&scanner, command, argc, argv);
    int status = take_options(&scanner);
    *first_operand_out = jitscope_scanner_end(&scanner);
    return status == JITSCOPE_PARSED ? check_operands(command, argc - *first_operand_out) : status;
}
