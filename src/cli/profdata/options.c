#include "cli/profdata/options.h"

#include <getopt.h>
#include <stdio.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/must.h"
#include "cli/commands.h"
#include "format/pgo/proflines.h"

enum { INPUT_CODE = 1, FIRST_OPTION_CODE = 256, HELP_COLUMN = 30 };

static void print_help(const struct jitscope_syntax *syntax) {
    printf("usage: jitscope profdata %s\n\n", syntax->usage);
    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct jitscope_option *option = &syntax->options[i];
        if (!option->help)
            continue;
        int width = option->alias ? printf("  -%s, ", option->alias) : printf("  ");
        width +=
            printf("--%s%s%s", option->name, option->value ? "=" : "", option->value ? option->value : "");
        if (width >= HELP_COLUMN)
            width = printf("\n") - 1;
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

static int apply(const struct jitscope_option *option, const char *value) {
    bool on = !value || strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
    if (!option->value && !on && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--%s takes true or false, not `%s`", option->name,
                                 value);
    if (option->refuses && (on || option->value))
        return jitscope_cli_fail(EXIT_FAILURE, "--%s is for %s profiles; use llvm-profdata for those",
                                 option->name, option->refuses);
    if (option->on)
        *option->on = on;
    else if (option->text)
        *option->text = value;
    else if (option->list)
        JITSCOPE_MUST_APPEND(option->list, value);
    else if (option->number && value &&
             !jitscope_profspan_number((struct jitscope_profspan){value, strlen(value)}, option->number))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--%s takes a whole number, not `%s`", option->name,
                                 value);
    return JITSCOPE_OPTIONS_PARSED;
}

/* An alias is both a long option, for -o=FILE, and a short one, for -j4. */
static struct option *describe_for_getopt(const struct jitscope_syntax *syntax,
                                          struct jitscope_buffer *letters) {
    struct option *table = jitscope_must_allocate(2 * syntax->option_count + 2, sizeof *table), *next = table;
    *next++ = (struct option){"help", no_argument, NULL, 'h'};
    jitscope_buffer_printf(letters, "-:h");
    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct jitscope_option *option = &syntax->options[i];
        int argument = option->value ? required_argument : optional_argument,
            code = FIRST_OPTION_CODE + (int)i;
        *next++ = (struct option){option->name, argument, NULL, code};
        if (!option->alias)
            continue;
        *next++ = (struct option){option->alias, argument, NULL, code};
        jitscope_buffer_printf(letters, "%s:", option->alias);
    }
    jitscope_must_have(letters->failed ? NULL : letters->data);
    return table;
}

static const struct jitscope_option *option_for(const struct jitscope_syntax *syntax, int code) {
    for (size_t i = 0; i < syntax->option_count; i++)
        if (code == FIRST_OPTION_CODE + (int)i ||
            (syntax->options[i].alias && syntax->options[i].alias[0] == code))
            return &syntax->options[i];
    return NULL;
}

int jitscope_options_parse(const struct jitscope_syntax *syntax, int argc, char **argv,
                           jitscope_words *inputs) {
    struct jitscope_buffer letters = {0};
    struct option *table = describe_for_getopt(syntax, &letters);
    int status = JITSCOPE_OPTIONS_PARSED;
    while (status == JITSCOPE_OPTIONS_PARSED) {
        const char *word = argv[optind];
        int code = getopt_long_only(argc, argv, (const char *)letters.data, table, NULL);
        const struct jitscope_option *option = option_for(syntax, code);
        if (code < 0)
            break;
        /* getopt would read an unknown -outptu=x as -o with the value "utptu=x". */
        bool glued = code < FIRST_OPTION_CODE && option && !option->number && word[2];
        if (code == INPUT_CODE) {
            JITSCOPE_MUST_APPEND(inputs, optarg);
        } else if (option && !glued) {
            status = apply(option, optarg);
        } else if (code == 'h' && (!word[2] || strstr(word, "-help"))) {
            print_help(syntax);
            status = EXIT_SUCCESS;
        } else {
            status = jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s %s; see `jitscope profdata %s --help`",
                                       code == ':' ? "a value must follow" : "unknown option", word, argv[0]);
        }
    }
    for (; status == JITSCOPE_OPTIONS_PARSED && optind < argc; optind++)
        JITSCOPE_MUST_APPEND(inputs, argv[optind]);
    jitscope_buffer_free(&letters);
    free(table);
    return status;
}
