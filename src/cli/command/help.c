#include "cli/command/help.h"

#include "base/buffer.h"
#include "base/must.h"

enum { WIDTH = 80, SUMMARY_COLUMN = 12, HELP_COLUMN = 28, LEAST_GAP = 2 };

char *jitscope_help_spell(const struct jitscope_option *option, enum jitscope_dialect dialect) {
    struct jitscope_buffer text = {0};
    if (option->letter)
        jitscope_buffer_printf(&text, "-%c%s", option->letter, option->name ? ", " : "");
    if (option->name)
        jitscope_buffer_printf(&text, "--%s", option->name);
    const char *joint = dialect == JITSCOPE_DIALECT_LLVM ? "=" : " ";
    if (option->value) {
        jitscope_buffer_printf(&text, "%s%s", joint, option->value);
        joint = "|";
    }
    for (const char *const *choice = option->choices; choice && *choice; choice++) {
        jitscope_buffer_printf(&text, "%s%s", joint, *choice);
        joint = "|";
    }
    return jitscope_must_have(text.data);
}

/* The stream is at `indent` already. */
static void print_wrapped(const char *text, int indent, FILE *stream) {
    for (int column = indent; *text;) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH)
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        text += *text != '\0';
    }
    fputc('\n', stream);
}

static void print_entry(int indent, const char *term, int column, const char *text, FILE *stream) {
    int used = fprintf(stream, "%*s%s", indent, "", term);
    if (used + LEAST_GAP > column)
        used = fprintf(stream, "\n") - 1;
    fprintf(stream, "%*s", column - used, "");
    print_wrapped(text, column, stream);
}

static void print_options(const struct jitscope_command *command, FILE *stream) {
    const struct jitscope_option *option;
    for (size_t i = 0; (option = jitscope_command_option(command, i)); i++) {
        if (option->heading)
            fprintf(stream, "\n%s:\n", option->heading);
        if (!option->help)
            continue;
        char *term = jitscope_help_spell(option, command->dialect);
        print_entry((int)strlen(option->letter ? "  " : "  -x, "), term, HELP_COLUMN, option->help, stream);
        free(term);
    }
}

void jitscope_help_print(const struct jitscope_command *command, FILE *stream) {
    fprintf(stream, "usage: %s %s\n\n", command->name, command->usage);
    print_wrapped(command->description, 0, stream);
    fputc('\n', stream);
    for (size_t i = 0; i < command->subcommand_count; i++)
        if (command->subcommands[i].command)
            print_entry(LEAST_GAP, command->subcommands[i].word, SUMMARY_COLUMN,
                        command->subcommands[i].command->summary, stream);
    if (!command->subcommands)
        print_options(command, stream);
    if (command->epilogue) {
        fputc('\n', stream);
        print_wrapped(command->epilogue, 0, stream);
    }
    if (command->print_table) {
        fputc('\n', stream);
        command->print_table(stream);
    }
}
