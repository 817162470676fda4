#include "cli/command/scanner.h"

#include "base/must.h"
#include "base/text.h"

enum { OPERAND_CODE = 1, FIRST_LONG_CODE = 256 };

static bool is_llvms(const struct jitscope_scanner *scanner) {
    return scanner->command->dialect == JITSCOPE_DIALECT_LLVM;
}

/* In LLVM's dialect a letter is also a long option, for -o=FILE. */
static const char *letter_as_name(char letter) {
    static char names[FIRST_LONG_CODE][2];
    names[(unsigned char)letter][0] = letter;
    return names[(unsigned char)letter];
}

static struct option *describe_for_getopt(struct jitscope_scanner *scanner,
                                          const struct jitscope_option *option, int code,
                                          struct option *next) {
    bool takes_value = jitscope_option_takes_value(option);
    bool has_llvm_forms = is_llvms(scanner) && option != &jitscope_help_option;
    int argument = takes_value ? required_argument : has_llvm_forms ? optional_argument : no_argument;
    if (option->name)
        *next++ = (struct option){option->name, argument, NULL, code};
    if (option->letter && has_llvm_forms)
        *next++ = (struct option){letter_as_name(option->letter), argument, NULL, code};
    if (option->letter)
        jitscope_buffer_printf(&scanner->letters, "%c%s", option->letter, takes_value ? ":" : "");
    return next;
}

void jitscope_scanner_begin(struct jitscope_scanner *scanner, const struct jitscope_command *command,
                            int argc, char **argv) {
    *scanner = (struct jitscope_scanner){command, argc, .argv = argv};
    enum jitscope_operand_kind kind = command->operands.kind;
    bool stops_at_operand = kind == JITSCOPE_OPERANDS_COMMAND || kind == JITSCOPE_OPERANDS_PROGRAM_FILE;
    jitscope_buffer_printf(&scanner->letters, "%s:", stops_at_operand ? "+" : is_llvms(scanner) ? "-" : "");
    struct option *next = jitscope_must_allocate(2 * (command->option_count + 1), sizeof *next);
    scanner->long_options = next;
    const struct jitscope_option *option;
    for (int i = 0; (option = jitscope_command_option(command, i)); i++)
        next = describe_for_getopt(scanner, option, FIRST_LONG_CODE + i, next);
    jitscope_must_have(scanner->letters.failed ? NULL : scanner->letters.data);
}

static const struct jitscope_option *option_for(const struct jitscope_command *command, int code) {
    const struct jitscope_option *option;
    for (int i = 0; (option = jitscope_command_option(command, i)); i++)
        if (code == FIRST_LONG_CODE + i || code == option->letter)
            break;
    return option;
}

/* getopt would read an unknown -outptu=x as -o with the value "utptu=x". Only a number is so joined, in -j4.
 */
static bool is_misread(const struct jitscope_option *option, int code, const char *word) {
    return code < FIRST_LONG_CODE && word[2] && !option->whole;
}

/* Of a group of letters, only the one that is at fault. */
static const char *refused_gnu_word(struct jitscope_scanner *scanner) {
    const char *word = scanner->argv[optind - 1];
    if (!optopt || jitscope_text_starts_with(word, "--"))
        return word;
    snprintf(scanner->letter_text, sizeof scanner->letter_text, "-%c", optopt);
    return scanner->letter_text;
}

bool jitscope_scanner_next(struct jitscope_scanner *scanner, struct jitscope_scanned *scanned_out) {
    const char *word;
    int code;
    do {
        word = scanner->argv[optind];
        code = (is_llvms(scanner) ? getopt_long_only : getopt_long)(
            scanner->argc, scanner->argv, (const char *)scanner->letters.data, scanner->long_options, NULL);
        if (code == OPERAND_CODE)
            scanner->argv[++scanner->operand_count] = optarg;
    } while (code == OPERAND_CODE);
    if (code < 0)
        return false;
    const struct jitscope_option *option = option_for(scanner->command, code);
    if (option && !(is_llvms(scanner) && is_misread(option, code, word)))
        *scanned_out = (struct jitscope_scanned){option, .value = optarg};
    else
        *scanned_out =
            (struct jitscope_scanned){.mistake = code == ':' ? "a value must follow" : "unknown option",
                                      .word = is_llvms(scanner) ? word : refused_gnu_word(scanner)};
    return true;
}

int jitscope_scanner_end(struct jitscope_scanner *scanner) {
    int first = optind - scanner->operand_count;
    memmove(scanner->argv + first, scanner->argv + 1, scanner->operand_count * sizeof *scanner->argv);
    /* The program that `jit` runs may use getopt too, and only this makes it start afresh. */
    optind = 0;
    jitscope_buffer_free(&scanner->letters);
    free(scanner->long_options);
    return first;
}
