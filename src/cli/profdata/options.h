/* Options as LLVM's tools take them: one dash or two, -x=v or -x v, =true and =false on switches, and
 * anywhere among the inputs. One table gives both the parser and the help. */
#ifndef JITSCOPE_CLI_PROFDATA_OPTIONS_H
#define JITSCOPE_CLI_PROFDATA_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

typedef JITSCOPE_ARRAY(const char *) jitscope_words;

/* At most one target is set. An option with none is accepted and has no effect. */
struct jitscope_option {
    const char *name;
    const char *value; /* what the help calls its value; NULL for a switch */
    const char *help;  /* NULL to leave it out of the help */
    const char *alias;
    bool *on;
    uint64_t *number;
    const char **text;
    jitscope_words *list;
    const char *refuses; /* the sort of profile that it is for, which jitscope does not handle */
};

struct jitscope_syntax {
    const char *usage; /* what follows "jitscope profdata", then a description */
    const struct jitscope_option *options;
    size_t option_count;
};

enum { JITSCOPE_OPTIONS_PARSED = -1 };

/* Returns JITSCOPE_OPTIONS_PARSED, or the status to exit with after the help or a message. */
int jitscope_options_parse(const struct jitscope_syntax *syntax, int argc, char **argv,
                           jitscope_words *inputs);

#endif
