/* show --sample, in llvm-profdata's layouts. */
#ifndef JITSCOPE_CLI_PROFDATA_SAMPLE_SHOW_H
#define JITSCOPE_CLI_PROFDATA_SAMPLE_SHOW_H

#include "cli/profdata/sample/loading.h"

struct jitscope_sample_show {
    const char *function; /* NULL for all */
    bool json, symbols, summary, hot_list;
    uint64_t top_count; /* of the hot list; 0 for all */
};

/* These two return the exit status. */
int jitscope_sample_show_run(const struct jitscope_sample_show *show, struct jitscope_sample_loader *loader,
                             const char *path, const char *output);
int jitscope_sample_show_sections(const char *path, const char *output);

/* These print an arranged profile, or one of its outermost functions. */
void jitscope_sample_print_function(FILE *out, const struct jitscope_sample_names *names,
                                    const struct jitscope_sample_function *function);
void jitscope_sample_print_json(FILE *out, const struct jitscope_sample_profile *profile);

#endif
