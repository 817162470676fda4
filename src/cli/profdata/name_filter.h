/* The functions that a merge keeps: --function and --no-function. */
#ifndef JITSCOPE_CLI_PROFDATA_NAME_FILTER_H
#define JITSCOPE_CLI_PROFDATA_NAME_FILTER_H

#include <regex.h>
#include <stdbool.h>

struct jitscope_name_pattern {
    const char *text; /* NULL if it was not given */
    bool compiled;
    regex_t regex;
};

/* Zero it, set the texts, and compile it. */
struct jitscope_name_filter {
    struct jitscope_name_pattern wanted, unwanted;
};

/* Returns 0, or an exit status after a message. */
int jitscope_name_filter_compile(struct jitscope_name_filter *filter);
void jitscope_name_filter_free(struct jitscope_name_filter *filter);

bool jitscope_name_filter_keeps(const struct jitscope_name_filter *filter, const char *name);

static inline bool jitscope_name_filter_keeps_all(const struct jitscope_name_filter *filter) {
    return !filter->wanted.text && !filter->unwanted.text;
}

#endif
