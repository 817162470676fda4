#include "cli/command/manual.h"

#include <ctype.h>

#include "base/must.h"
#include "cli/command/help.h"

/* `line_break` is what a newline becomes. */
static void print_roff(const char *text, const char *line_break, FILE *stream) {
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && (*at == '.' || *at == '\''))
            fputs("\\&", stream);
        if (*at == '\n')
            fputs(line_break, stream);
        else if (*at == '\\')
            fputs("\\e", stream);
        else if (*at == '-')
            fputs("\\-", stream);
        else if (*at == '`')
            fputs("\\(ga", stream);
        else
            fputc(*at, stream);
    }
}

static void print_line(const char *before, const char *text, const char *after, FILE *stream) {
    fputs(before, stream);
    print_roff(text, "\n.PP\n", stream);
    fprintf(stream, "%s\n", after);
}

static void print_page_name(const struct jitscope_command *command, bool in_capitals, FILE *stream) {
    for (const char *at = command->name; *at; at++) {
        if (*at == ' ')
            fputs("\\-", stream);
        else
            fputc(in_capitals ? toupper(*at) : *at, stream);
    }
}

static void print_usage(const struct jitscope_command *command, FILE *stream) {
    print_line("\\fB", command->name, "\\fR", stream);
    print_line("", command->usage, "", stream);
}

static void print_entry(const char *term, const char *text, FILE *stream) {
    print_line(".TP\n\\fB", term, "\\fR", stream);
    print_line("", text, "", stream);
}

static void print_options(const struct jitscope_command *command, FILE *stream) {
    const struct jitscope_option *option;
    for (size_t i = 0; (option = jitscope_command_option(command, i)); i++) {
        if (option->heading)
            print_line(".SS ", option->heading, "", stream);
        if (!option->help)
            continue;
        char *term = jitscope_help_spell(option, command->dialect);
        print_entry(term, option->help, stream);
        free(term);
    }
}

static void print_table(const struct jitscope_command *command, FILE *stream) {
    char *text;
    size_t size;
    FILE *table = jitscope_must_have(open_memstream(&text, &size));
    command->print_table(table);
    jitscope_must_succeed(fclose(table));
    fputs(".PP\n.nf\n", stream);
    print_roff(text, "\n", stream);
    fputs(".fi\n", stream);
    free(text);
}

static void print_details(const struct jitscope_command *command, FILE *stream) {
    for (size_t i = 0; i < command->subcommand_count; i++)
        if (command->subcommands[i].command)
            print_entry(command->subcommands[i].word, command->subcommands[i].command->summary, stream);
    if (!command->subcommands)
        print_options(command, stream);
    if (command->epilogue)
        print_line(".PP\n", command->epilogue, "", stream);
    if (command->print_table)
        print_table(command, stream);
}

static void print_section(const struct jitscope_subcommand *subcommand, FILE *stream) {
    fputs(".SH ", stream);
    for (const char *at = subcommand->word; *at; at++)
        fputc(toupper(*at), stream);
    fputc('\n', stream);
    print_usage(subcommand->command, stream);
    print_line(".PP\n", subcommand->command->description, "", stream);
    print_details(subcommand->command, stream);
}

static void print_reference(const struct jitscope_command *command, FILE *stream) {
    fputs(".BR ", stream);
    print_page_name(command, false, stream);
    fputs(" (1),\n", stream);
}

void jitscope_manual_print(const struct jitscope_command *root, const struct jitscope_command *command,
                           FILE *stream) {
    fputs(".TH ", stream);
    print_page_name(command, true, stream);
    fputs(" 1 \"\" \"jitscope " JITSCOPE_VERSION_TEXT "\" \"jitscope manual\"\n.nh\n.ad l\n.SH NAME\n",
          stream);
    print_page_name(command, false, stream);
    print_line(" \\- ", command->summary, "\n.SH SYNOPSIS", stream);
    print_usage(command, stream);
    print_line(".SH DESCRIPTION\n", command->description,
               command->subcommands ? "\n.SH COMMANDS" : "\n.SH OPTIONS", stream);
    print_details(command, stream);
    for (size_t i = 0; command != root && i < command->subcommand_count; i++)
        if (command->subcommands[i].command)
            print_section(&command->subcommands[i], stream);

    fputs(".SH SEE ALSO\n", stream);
    if (command != root)
        print_reference(root, stream);
    for (size_t i = 0; command == root && i < root->subcommand_count; i++)
        if (root->subcommands[i].command)
            print_reference(root->subcommands[i].command, stream);
    fputs("and the full manual in share/doc/jitscope/docs under the installation's prefix.\n", stream);
}
