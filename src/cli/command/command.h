/* A command, declared as a table. Parsing, --help, the man page and bash's completion all come from that
 * table, so a new flag is one row.
 *
 * A row points at the setting that it fills in. Settings are static, beside their table: a process has one
 * command line. dispatch.c finds the command that was named. scanner.c tells options from operands with
 * getopt, both for parse.c, which checks and stores values, and for completion.c. help.c and manual.c
 * describe a command. */
#ifndef JITSCOPE_CLI_COMMAND_COMMAND_H
#define JITSCOPE_CLI_COMMAND_COMMAND_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/array.h"

typedef JITSCOPE_ARRAY(const char *) jitscope_words;

/* Values that are called so are completed as paths. One of the second kind must exist. */
#define JITSCOPE_FILE "FILE"
#define JITSCOPE_FOLDER "FOLDER"

#define JITSCOPE_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An option, or with `heading` alone the start of a section. One with no `value` and no `choices` is a
 * switch. */
struct jitscope_option {
    const char *name;           /* NULL if it has only a letter */
    const char *value;          /* what the help calls its value */
    const char *help;           /* NULL hides the option from all but the parser */
    const char *const *choices; /* ending with NULL */
    char letter;

    /* Where it goes: one of these at most. An option with none is accepted and has no effect. */
    bool *on;         /* a switch, or whether the second of two choices was made */
    unsigned *choice; /* its index; this may point to an enum */
    const char **text;
    jitscope_words *list; /* every time that it is given */
    uint64_t *whole;
    double *real; /* from 0 up */
    int (*take)(
        const char *value); /* checks the value itself; returns 0, or an exit status after a message */
    int (*answer)(void);    /* for a switch that is the whole job, as --help is; returns the exit status */
    const char *refusal;    /* why it is known but not served; follows its name in the message */

    uint64_t least, most; /* for `whole`; with a `most` of 0, any */
    bool *given;          /* set too, if it is there */
    bool means_help;
    const char *heading;
};

enum jitscope_operand_kind {
    JITSCOPE_OPERANDS_FILES,
    JITSCOPE_OPERANDS_NUMBERS,
    /* These two are followed by arguments of their own, so our options end there. */
    JITSCOPE_OPERANDS_COMMAND,
    JITSCOPE_OPERANDS_PROGRAM_FILE,
};

enum { JITSCOPE_ANY_NUMBER = -1 };

struct jitscope_operands {
    enum jitscope_operand_kind kind;
    int least, most;
    const char *hint; /* for too few or too many; NULL for the usage */
};

enum jitscope_dialect {
    /* As getopt_long has it, with choices in any letter case. */
    JITSCOPE_DIALECT_GNU,
    /* As LLVM's tools have it: one dash or two, -x=v, =true and =false on switches, hexadecimal numbers,
     * and @FILE. */
    JITSCOPE_DIALECT_LLVM,
};

struct jitscope_subcommand {
    const char *word;
    const struct jitscope_command *command; /* NULL if this build leaves it out */
    /* For a command that is another program, which gets the words unparsed. */
    int (*hand_over)(char **argv);
};

/* Its prose is wrapped to fit, and each line of it is a paragraph. */
struct jitscope_command {
    const char *name;  /* in full, as "jitscope profdata show" */
    const char *usage; /* what follows the name */
    const char *summary;
    const char *description;
    const char *epilogue;              /* may be NULL */
    void (*print_table)(FILE *stream); /* follows the epilogue; may be NULL */
    int (*print_version)(void);        /* NULL for its name and our version */
    enum jitscope_dialect dialect;

    /* It has either these, */
    const struct jitscope_subcommand *subcommands;
    size_t subcommand_count;

    /* or these. */
    const struct jitscope_option *options;
    size_t option_count;
    struct jitscope_operands operands;
    int (*run)(int operand_count, char **operands); /* returns the exit status; NULL follows the operands */
};

#define JITSCOPE_OPTIONS(table) .options = (table), .option_count = JITSCOPE_COUNT_OF(table)
#define JITSCOPE_SUBCOMMANDS(table) .subcommands = (table), .subcommand_count = JITSCOPE_COUNT_OF(table)

static inline bool jitscope_option_takes_value(const struct jitscope_option *option) {
    return option->value || option->choices;
}

/* NULL if there is none of that name. */
const struct jitscope_subcommand *jitscope_command_find(const struct jitscope_command *command,
                                                        const char *word);

/* Every command has this one, after those of its table. */
extern const struct jitscope_option jitscope_help_option;

/* The rows in turn, from 0, and then NULL. */
const struct jitscope_option *jitscope_command_option(const struct jitscope_command *command, size_t index);

#endif
